"""Which uncommitted files a git command would drop or take, whoever's they are."""

import os
from collections.abc import Collection

from dibs.git import blobs, ignore, status
from dibs.git.blobs import INDEX
from dibs.git.index_flags import IndexFlag
from dibs.git.repo import Repo
from dibs.git.status import StatusEntry
from dibs.git.status_forecast import StatusForecast
from dibs.shell.effects import GitAction
from dibs.system import paths


def discarded(
    repo: Repo, forecast: StatusForecast, action: GitAction, unlisted: Collection[str]
) -> list[str]:
    """``unlisted`` has the files with a log that ``git status`` does not show, among them the ignored ones."""
    if action.kind == "clean":
        return _cleaned(repo, forecast, action, unlisted)
    entries = forecast.uncommitted(action.cwd, action.pathspecs)
    tracked = [entry.path for entry in entries if not entry.untracked and _reaches(action, entry, entries)]
    untracked = [entry.path for entry in entries if entry.untracked]
    if action.kind == "remove_worktree" or ("all" in action.options and not action.pathspecs):
        return [*tracked, *untracked, *ignore.among(repo, unlisted)]
    if _stashes_untracked(action):
        return tracked + untracked
    in_the_way = blobs.listed(repo, action.revision, untracked) if action.revision else {}
    return tracked + [path for path, blob in in_the_way.items() if blob.id]


def swept(forecast: StatusForecast, action: GitAction) -> list[str]:
    """The files that ``add`` or ``commit`` takes from the working tree. Resolving a conflict takes nobody's."""
    if not action.pathspecs and not {"all", "update"} & action.options:
        return []
    entries = [entry for entry in forecast.uncommitted(action.cwd, action.pathspecs) if not entry.unmerged]
    if action.kind == "commit" or "update" in action.options:
        entries = [entry for entry in entries if not entry.untracked]
    named_to_commit = IndexFlag.ASSUME_UNCHANGED if action.kind == "commit" and action.pathspecs else None
    entries = [entry for entry in entries if entry.flag in (None, named_to_commit)]
    return [entry.path for entry in entries if entry.unstaged or action.kind == "commit"]


def from_the_index(forecast: StatusForecast, commit: GitAction) -> list[StatusEntry]:
    only_named = "include" not in commit.options and (commit.pathspecs or "only" in commit.options)
    return [] if only_named else [entry for entry in forecast.uncommitted(commit.cwd) if entry.staged]


def would_stash(repo: Repo, action: GitAction, written: Collection[str]) -> bool:
    """Whether writing these real paths gives a stash something to take."""
    inside = [path for file in written if (path := paths.relative(file, repo.root))]
    if _stashes_untracked(action):
        return bool(set(inside) - ignore.among(repo, inside))
    return any(blob.id for blob in blobs.listed(repo, INDEX, inside).values())


def _cleaned(repo: Repo, forecast: StatusForecast, action: GitAction, unlisted: Collection[str]) -> list[str]:
    doomed = tuple(os.path.join(path, "") for path in status.would_clean(action.cwd, action.arguments))

    def is_doomed(path: str) -> bool:
        return os.path.join(os.path.normpath(repo.file(path)), "").startswith(doomed)

    untracked = (
        entry.path for entry in forecast.uncommitted(action.cwd, action.pathspecs or ["."]) if entry.untracked
    )
    # Git's dry run cannot know of the files that will have left the index by then.
    taken = [path for path in untracked if forecast.staged_version(path) == "HEAD" or is_doomed(path)]
    return [*taken, *filter(is_doomed, unlisted)]


def _reaches(action: GitAction, entry: StatusEntry, entries: Collection[StatusEntry]) -> bool:
    """Whether a discard overwrites a tracked file. A whole stash that has anything to take ends with a reset."""
    if entry.flag is None or entry.staged or action.kind == "remove_worktree":
        return True
    if entry.flag == IndexFlag.SKIP_WORKTREE:
        return False
    takes_any = any(not each.flag and (_stashes_untracked(action) or not each.untracked) for each in entries)
    return action.kind != "stash" or (takes_any and not action.pathspecs)


def _stashes_untracked(action: GitAction) -> bool:
    return bool({"include-untracked", "all"} & action.options)
