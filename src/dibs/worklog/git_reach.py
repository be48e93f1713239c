"""Which uncommitted files a git command would drop or take, whoever's they are."""

import os
from collections.abc import Collection

from dibs.git import ignore, status
from dibs.git.outlook import Outlook
from dibs.git.repo import Repo
from dibs.git.status import INDEX, Entry
from dibs.shell.effects import GitAction
from dibs.system import paths
from dibs.workspace import Workspace


def discarded(repo: Repo, outlook: Outlook, action: GitAction) -> list[str]:
    if action.kind == "clean":
        return _cleaned(repo, outlook, action)
    entries = outlook.uncommitted(action.cwd, action.pathspecs)
    tracked = [entry.path for entry in entries if not entry.untracked]
    untracked = [entry.path for entry in entries if entry.untracked]
    if action.kind == "remove_worktree" or _stashes_untracked(action):
        return tracked + untracked
    in_the_way = status.contents(repo, action.revision, untracked) if action.revision else {}
    return tracked + [path for path, data in in_the_way.items() if data is not None]


def swept(outlook: Outlook, action: GitAction) -> list[str]:
    """The files that ``add`` or ``commit`` takes from the working tree. Resolving a conflict takes nobody's."""
    if not action.pathspecs and not {"all", "update"} & action.options:
        return []
    entries = [entry for entry in outlook.uncommitted(action.cwd, action.pathspecs) if not entry.unmerged]
    if action.kind == "commit" or "update" in action.options:
        entries = [entry for entry in entries if not entry.untracked]
    return [entry.path for entry in entries if entry.unstaged or action.kind == "commit"]


def from_the_index(outlook: Outlook, commit: GitAction) -> list[Entry]:
    only_named = "include" not in commit.options and (commit.pathspecs or "only" in commit.options)
    return [] if only_named else [entry for entry in outlook.uncommitted(commit.cwd) if entry.staged]


def would_stash(workspace: Workspace, action: GitAction, written: Collection[str]) -> bool:
    """Whether writing these real paths gives a stash something to take."""
    repo = workspace.repo
    inside = [path for file in written if (path := paths.relative(file, repo.root))]
    if _stashes_untracked(action):
        return bool(set(inside) - ignore.among(repo, workspace.state, inside))
    return any(data is not None for data in status.contents(repo, INDEX, inside).values())


def _cleaned(repo: Repo, outlook: Outlook, action: GitAction) -> list[str]:
    doomed = tuple(os.path.join(path, "") for path in status.would_clean(action.cwd, action.arguments))

    def is_doomed(path: str) -> bool:
        # Git's dry run cannot know of the files that will have left the index by then.
        unstaged_first = outlook.staged_version(path) == "HEAD"
        return unstaged_first or os.path.join(os.path.normpath(repo.file(path)), "").startswith(doomed)

    entries = outlook.uncommitted(action.cwd, action.pathspecs or ["."])
    return [entry.path for entry in entries if entry.untracked and is_doomed(entry.path)]


def _stashes_untracked(action: GitAction) -> bool:
    return bool({"include-untracked", "all"} & action.options)
