"""Git commands in a shared checkout: refused only when they would drop or take another actor's work."""

import os
import shlex
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from dibs.git import landing, status
from dibs.git.status import INDEX, Entry
from dibs.rules.authorship import Author, Life, may_commit, may_discard
from dibs.rules.identity import Actor
from dibs.rules.text import clip, listing
from dibs.services.work import changes, stashes, tracking
from dibs.services.workspace import Place, Workspace
from dibs.shell.effects import GitAction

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


class Review:
    """The git commands of one shell command in one worktree, judged in order, before any of them has run."""

    def __init__(self, workspace: Workspace, writer: Life, written: Collection[str]) -> None:
        self._workspace, self._writer = workspace, writer
        self._written = written  # what the rest of the command writes, as normalised absolute paths
        self._restaged: set[str] = set()  # files whose entry in the index an earlier part replaces
        self._pushed = 0

    def judge(self, action: GitAction) -> Finding:
        settled = action.settled(bool(action.ambiguous and status.commit_of(action.cwd, action.ambiguous)))
        if settled is None:
            return Finding()
        match settled.kind:
            case "unstage":
                self._restaged |= {entry.path for entry in status.uncommitted(settled.cwd, settled.pathspecs)}
                return Finding()
            case "unstash":
                return self._unstash(settled)
            case "add" | "commit":
                return self._sweep(settled)
            case _:
                return self._discard(settled)

    def _unstash(self, action: GitAction) -> Finding:
        if self._pushed and action.revision in ("", "stash@{0}") and "clear" not in action.options:
            self._pushed -= 1
            return Finding()
        return Finding(stashes.judge(self._workspace, self._writer, action))

    def _discard(self, action: GitAction) -> Finding:
        kept_in = ["HEAD"]
        if action.kind == "restore" or "keep-index" in action.options:
            kept_in.append(action.revision or INDEX)
        source = INDEX if action.kind == "stash" and "staged" in action.options else changes.WORKTREE
        paths = _discarded(self._workspace, action)
        self._pushed += action.kind == "stash" and bool(paths or self._written)
        found = changes.authors(self._workspace, paths, of=source, missing_from=kept_in)
        theirs = self._protected(found, may_discard)
        own = [path for path in found if not theirs[path]]
        return _refusal(self._workspace, action, "discard", theirs, own)

    def _sweep(self, action: GitAction) -> Finding:
        taken = [entry.path for entry in _swept(action) if not entry.unmerged]
        landing_work = landing.in_progress(self._workspace.repo)
        kept_in = ["HEAD", INDEX] if action.kind == "add" or landing_work else ["HEAD"]
        found = changes.authors(self._workspace, taken, missing_from=kept_in)
        named = {os.path.normpath(os.path.join(action.cwd, spec)) for spec in action.pathspecs}
        joint = {path for path in found if self._file(path) in named and self._has_changed(path, found[path])}
        self._restaged.update(taken)
        if action.kind == "commit" and not landing_work and _takes_the_index(action):
            staged = {entry.path for entry in status.uncommitted(action.cwd) if entry.staged}
            in_index = changes.authors(self._workspace, staged - self._restaged, of=INDEX)
            found |= in_index
            # Whoever staged a file with its own work in it has been through this check.
            joint |= {path for path in in_index if self._has_changed(path, in_index[path])}
        others = self._protected(found, may_commit)
        own = [path for path in found if others[path] != found[path]]
        theirs = {path: others[path] for path in found if path not in joint}
        shared = [(author.actor, path) for path in sorted(joint) for author in others[path]]
        return _refusal(self._workspace, action, "take", theirs, own)._replace(shared=shared)

    def _protected(self, found: Authors, may: Callable[[Life, Author], bool]) -> Authors:
        return {path: [each for each in found[path] if not may(self._writer, each)] for path in found}

    def _has_changed(self, path: str, authors: list[Author]) -> bool:
        tracked = tracking.load(self._workspace.local.snapshot(), Place(self._workspace, path))
        keys = [*(each.actor.key for each in authors), *(tracked.touched if tracked else ())]
        return self._writer.actor.key in keys or self._file(path) in self._written

    def _file(self, path: str) -> str:
        return os.path.normpath(self._workspace.repo.file(path))


def _takes_the_index(commit: GitAction) -> bool:
    return "include" in commit.options or not (commit.pathspecs or "only" in commit.options)


def _discarded(workspace: Workspace, action: GitAction) -> list[str]:
    entries = status.uncommitted(action.cwd, () if action.kind == "clean" else action.pathspecs)
    if action.kind == "clean":
        doomed = tuple(os.path.join(path, "") for path in status.would_clean(action.cwd, action.arguments))
        files = ((entry, os.path.normpath(workspace.repo.file(entry.path))) for entry in entries)
        return [
            entry.path
            for entry, file in files
            if entry.untracked and os.path.join(file, "").startswith(doomed)
        ]
    untracked_too = action.kind == "remove_worktree" or {"include-untracked", "all"} & action.options
    return [entry.path for entry in entries if untracked_too or not entry.untracked]


def _swept(action: GitAction) -> list[Entry]:
    """The files that the command takes from the working tree."""
    if not action.pathspecs and not {"all", "update"} & action.options:
        return []
    entries = status.uncommitted(action.cwd, action.pathspecs)
    if action.kind == "commit":
        return [entry for entry in entries if not entry.untracked]
    return [
        entry for entry in entries if entry.unstaged and not (entry.untracked and "update" in action.options)
    ]


def _refusal(workspace: Workspace, action: GitAction, verb: str, theirs: Authors, own: list[str]) -> Finding:
    by_author: dict[str, list[str]] = {}
    for path, authors in theirs.items():
        for author in authors:
            by_author.setdefault(author.actor.shown, []).append(path)
    if not by_author:
        return Finding()
    relative = [os.path.relpath(workspace.repo.file(path), action.cwd).replace(os.sep, "/") for path in own]
    files = " ".join(shlex.quote(clip(path, 300)) for path in relative[:30]) + " ..." * (len(own) > 30)
    lines = [
        f"This git command would {verb} uncommitted work that is not yours:",
        *(f"  {name}: {listing(paths)}" for name, paths in list(by_author.items())[:5]),
        _NARROWER[action.kind].format(files or "YOUR_FILES"),
        "Repeating the command will not help. `dibs changes` shows whose each file is.",
    ]
    if verb == "discard":
        lines[-1] += " In a file that you share, undo your own lines by editing them."
    return Finding("\n".join(lines), [path for path, authors in theirs.items() if authors])
