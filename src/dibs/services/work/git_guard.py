"""Git commands in a shared checkout: refused only when they would drop or take another actor's work."""

import os
import shlex
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from dibs.git import ignore, landing, status
from dibs.git.outlook import WORKTREE, Outlook
from dibs.git.status import INDEX, Entry
from dibs.rules.authorship import Author, Life, may_commit, may_discard
from dibs.rules.identity import Actor
from dibs.rules.text import clip, listing
from dibs.services.work import changes, stashes, tracking
from dibs.services.workspace import Place, Workspace
from dibs.shell.effects import GitAction
from dibs.system.paths import relative

Authors = dict[str, list[Author]]  # by path

_NARROWER = {
    "reset_hard": "To drop only your own changes: git restore --staged --worktree -- {}",
    "restore": "To drop only your own changes: git restore -- {}",
    "force_switch": "Switch without forcing, or take a checkout of your own with `git worktree add`. "
    "To drop only your own changes first: git restore --staged --worktree -- {}",
    "clean": "To delete only your own files: git clean -f -- {}",
    "stash": "To stash only your own changes: git stash push -u -- {}",
    "remove_worktree": "Leave that worktree until they have committed, or ask them with `dibs note`.",
    "add": "Stage your own files by name: git add -- {}",
    "commit": "Commit your own files by name (`git add` new ones first): git commit -m MESSAGE -- {}",
}


class Finding(NamedTuple):
    """What a git command would do to other actors' work."""

    refusal: str = ""
    paths: Sequence[str] = ()  # their files, for which it is refused
    shared: Sequence[tuple[Actor, str]] = ()  # co-authors whose work goes along, with the file
    dropped: Sequence[str] = ()  # all the files whose changes it drops


class Review:
    """The git commands of one shell command in one worktree, judged in order, before any of them has run."""

    def __init__(self, workspace: Workspace, writer: Life) -> None:
        self._workspace, self._writer = workspace, writer
        self._outlook = Outlook()
        self._pushed = 0

    def judge(self, action: GitAction, written: Collection[str]) -> Finding:
        """``written`` are the real paths that the shell command has written by then."""
        settled = action.settled(bool(action.ambiguous and status.commit_of(action.cwd, action.ambiguous)))
        if settled is None or settled.kind == "run_hooks":
            return Finding()
        match settled.kind:
            case "unstage":
                entries = self._outlook.uncommitted(settled.cwd, settled.pathspecs)
                self._outlook.unstage([entry.path for entry in entries])
                return Finding()
            case "unstash":
                return self._unstash(settled)
            case "add" | "commit":
                return self._sweep(settled, written)
            case _:
                return self._discard(settled, written)

    def _unstash(self, action: GitAction) -> Finding:
        if self._pushed and action.revision in ("", "stash@{0}") and "clear" not in action.options:
            self._pushed -= 1
            return Finding()
        return Finding(stashes.judge(self._workspace, self._writer, action))

    def _discard(self, action: GitAction, written: Collection[str]) -> Finding:
        paths = self._discarded(action)
        if action.kind == "stash":
            self._pushed += bool(paths) or self._would_stash(action, written)
        source = INDEX if action.kind == "stash" and "staged" in action.options else WORKTREE
        if not action.revision and (action.kind == "restore" or "keep-index" in action.options):
            found = self._unstaged_authors(paths)
        else:
            kept_in = ["HEAD", action.revision or "HEAD"]
            found = changes.authors(self._workspace, paths, of=source, missing_from=kept_in)
        theirs = self._protected(found, may_discard)
        own = [path for path in found if not theirs[path]]
        return _refusal(self._workspace, action, "discard", theirs, own)._replace(dropped=paths)

    def _discarded(self, action: GitAction) -> list[str]:
        entries = self._outlook.uncommitted(action.cwd, () if action.kind == "clean" else action.pathspecs)
        untracked = [entry.path for entry in entries if entry.untracked]
        if action.kind == "clean":
            doomed = tuple(
                os.path.join(path, "") for path in status.would_clean(action.cwd, action.arguments)
            )
            # Git's dry run cannot know of the files that will have left the index by then.
            chosen = {
                entry.path for entry in self._outlook.uncommitted(action.cwd, action.pathspecs or ["."])
            }
            left = {path for path in chosen if self._outlook.staged_version(path) == "HEAD"}
            return [
                each
                for each in untracked
                if each in left or os.path.join(self._file(each), "").startswith(doomed)
            ]
        if action.kind != "remove_worktree" and not _stashes_untracked(action):
            in_the_way = status.contents(
                self._workspace.repo, action.revision, untracked if action.revision else []
            )
            untracked = [path for path, data in in_the_way.items() if data is not None]
        return [*(entry.path for entry in entries if not entry.untracked), *untracked]

    def _would_stash(self, action: GitAction, written: Collection[str]) -> bool:
        """Whether what the shell command has written gives the stash something to take."""
        repo = self._workspace.repo
        inside = list(filter(None, (relative(file, repo.root) for file in written)))
        if _stashes_untracked(action):
            return any(not ignore.is_ignored(repo, self._workspace.state, path) for path in inside)
        return any(data is not None for data in status.contents(repo, INDEX, inside).values())

    def _sweep(self, action: GitAction, written: Collection[str]) -> Finding:
        taken = [entry.path for entry in self._swept(action) if not entry.unmerged]
        landing_work = landing.in_progress(self._workspace.repo)
        if action.kind == "add" or landing_work:
            found = self._unstaged_authors(taken)
        else:
            found = changes.authors(self._workspace, taken)
        named = {os.path.normpath(os.path.join(action.cwd, spec)) for spec in action.pathspecs}
        joint = {
            path for path in found if self._file(path) in named and self._has_changed(path, found, written)
        }
        self._outlook.stage(taken)
        if action.kind == "commit":
            staged = (
                [entry for entry in self._outlook.uncommitted(action.cwd) if entry.staged]
                if _takes_the_index(action)
                else []
            )
            self._outlook.commit([*taken, *(entry.path for entry in staged if not entry.unstaged)])
            earlier = [entry.path for entry in staged if self._outlook.staged_version(entry.path) == INDEX]
            in_index = {} if landing_work else changes.authors(self._workspace, earlier, of=INDEX)
            found |= in_index
            # Whoever staged a file with its own work in it has been through this check.
            joint |= {path for path in in_index if self._has_changed(path, in_index, written)}
        others = self._protected(found, may_commit)
        own = [path for path in found if others[path] != found[path]]
        theirs = {path: others[path] for path in found if path not in joint}
        shared = [(author.actor, path) for path in sorted(joint) for author in others[path]]
        return _refusal(self._workspace, action, "take", theirs, own)._replace(shared=shared)

    def _swept(self, action: GitAction) -> list[Entry]:
        """The files that the command takes from the working tree."""
        if not action.pathspecs and not {"all", "update"} & action.options:
            return []
        entries = self._outlook.uncommitted(action.cwd, action.pathspecs)
        if action.kind == "commit" or "update" in action.options:
            entries = [entry for entry in entries if not entry.untracked]
        return [entry for entry in entries if entry.unstaged or action.kind == "commit"]

    def _unstaged_authors(self, paths: Sequence[str]) -> Authors:
        """Who has work in these files that will be neither committed nor in the index."""
        found: Authors = {}
        for version in (INDEX, "HEAD"):
            some = [path for path in paths if self._outlook.staged_version(path) == version]
            found |= changes.authors(self._workspace, some, missing_from=["HEAD", version])
        return found

    def _protected(self, found: Authors, may: Callable[[Life, Author], bool]) -> Authors:
        return {path: [each for each in found[path] if not may(self._writer, each)] for path in found}

    def _has_changed(self, path: str, authors: Authors, written: Collection[str]) -> bool:
        tracked = tracking.load(self._workspace.local.snapshot(), Place(self._workspace, path))
        keys = [*(each.actor.key for each in authors[path]), *(tracked.touched if tracked else ())]
        return self._writer.actor.key in keys or self._file(path) in written

    def _file(self, path: str) -> str:
        return os.path.normpath(self._workspace.repo.file(path))


def _takes_the_index(commit: GitAction) -> bool:
    return "include" in commit.options or not (commit.pathspecs or "only" in commit.options)


def _stashes_untracked(action: GitAction) -> bool:
    return bool({"include-untracked", "all"} & action.options)


def _refusal(workspace: Workspace, action: GitAction, verb: str, theirs: Authors, own: list[str]) -> Finding:
    by_author: dict[str, list[str]] = {}
    for path, authors in theirs.items():
        for author in authors:
            by_author.setdefault(author.actor.shown, []).append(path)
    if not by_author:
        return Finding()
    from_here = [os.path.relpath(workspace.repo.file(path), action.cwd).replace(os.sep, "/") for path in own]
    files = " ".join(shlex.quote(clip(path, 300)) for path in from_here[:30]) + " ..." * (len(own) > 30)
    lines = [
        f"This git command would {verb} uncommitted work that is not yours:",
        *(f"  {name}: {listing(paths)}" for name, paths in list(by_author.items())[:5]),
        _NARROWER[action.kind].format(files or "YOUR_FILES"),
        "Repeating the command will not help. `dibs changes` shows whose each file is.",
    ]
    if verb == "discard":
        lines[-1] += " In a file that you share, undo your own lines by editing them."
    return Finding("\n".join(lines), [path for path, authors in theirs.items() if authors])
