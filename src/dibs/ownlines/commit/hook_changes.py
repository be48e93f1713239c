"""What the hooks did in a private tree: which of it the commit may hold, and how the checkout follows."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from dibs.agents import calls
from dibs.git import blobs, conversion, index
from dibs.git.ancestry import commit_of
from dibs.git.blobs import Blobs, Difference
from dibs.git.index import Index
from dibs.ownlines.commit.staging import Staging
from dibs.ownlines.selection import Part
from dibs.ownlines.work import Work
from dibs.textdiff import three_way
from dibs.textdiff.content import Content
from dibs.worklog.blame.line_history import Kind
from dibs.worklog.storage.revisions import PERSON, Cause
from dibs.workspace import Place


@dataclass(frozen=True)
class HookChanges:
    """What the user's hooks have changed, compared with the snapshot that was to be committed."""

    staged: Mapping[str, Difference] = field(default_factory=dict)  # to the commit
    in_files: Mapping[str, Difference] = field(default_factory=dict)  # to the tree's tracked files
    # The untracked files that the hooks wrote, each with its absolute path in the private tree.
    untracked: Mapping[str, str] = field(default_factory=dict)


class HookWatch:
    """Finds what the hooks change in a private tree. Create it before they run."""

    def __init__(self, staging: Staging) -> None:
        self._staging, self._repo = staging, staging.hooks.repo
        self._snapshot_tree = staging.index.write_tree() if staging.tree else ""
        self._untracked = self._untracked_now()

    def changes(self, commit: str = "") -> HookChanges:
        """Without a ``commit``, as after a veto, nothing counts as staged."""
        staging, base = self._staging, self._snapshot_tree
        if not staging.tree:
            return HookChanges()
        copy = shutil.copy2(staging.index.env["GIT_INDEX_FILE"], os.path.join(staging.scratch, "index"))
        of_files = Index(staging.index.folder, {**staging.index.env, "GIT_INDEX_FILE": copy})
        of_files.git("update-index", "--remove", "-z", "--stdin", stdin=index.joined(of_files.unstaged()))
        untracked = self._untracked_now()
        in_files = {
            path: each
            for path, each in of_files.differences_from(base).items()
            if each.new or not os.path.lexists(self._in_tree(path))  # `git rm --cached` leaves the file
        }
        written = {
            path: self._in_tree(path)
            for path, time in untracked.items()
            # The checkout has no such file, or still has the one that the tree's is a copy of.
            if time != self._untracked.get(path) == _modified_at(self._repo.file(path))
        }
        return HookChanges(blobs.between(self._repo, base, commit) if commit else {}, in_files, written)

    def forbidden(self, changes: HookChanges, work: Work, gather_again: Callable[[], Work]) -> Blobs:
        """The paths at which the hooks have staged someone's uncommitted work, each with its entry from before."""
        later = cache(gather_again)
        found = {}
        for path, staged in changes.staged.items():
            others = work.others_in(path)
            if staged.new.is_submodule:  # the tree's is at the checkout's commit, whoever moved that
                is_allowed = staged.new.id != commit_of(self._repo.file(path), "HEAD")
            elif not staged.old and staged.new and self._is_borrowed(path):
                is_allowed = not others and path in work.blames_by_path  # the caller's own, if git lists it
            elif path not in changes.in_files:
                # The hook staged the checkout's file, and not the private tree's.
                is_allowed = not others and not _is_a_neighbours(later(), path)
            else:
                is_allowed = not (others and self._has_lines_of(others, path, staged))
            if not is_allowed:
                found[path] = staged.old
        return found

    def _is_borrowed(self, path: str) -> bool:
        """Whether the tree got this file from the checkout. Of the ignored files, a hook may make one anew."""
        in_checkout = _modified_at(self._repo.file(path))
        return path in self._untracked or in_checkout == _modified_at(self._in_tree(path)) is not None

    def _has_lines_of(self, others: Part, path: str, staged: Difference) -> bool:
        """Whether the hooks staged all of others' lines in the file.

        In a file that is not own, only typed lines count.
        """
        before, after = (conversion.content_of(self._repo, path, each) for each in (staged.old, staged.new))
        written = Counter(_written_lines(others, by_hand_only=path not in self._staging.snapshot.entries))
        return bool(written) and written <= _lines(after) - _lines(before)

    def _untracked_now(self) -> dict[str, int | None]:
        if not self._staging.tree:
            return {}
        return {path: _modified_at(self._in_tree(path)) for path in self._staging.index.untracked_files()}

    def _in_tree(self, path: str) -> str:
        return os.path.join(self._staging.index.folder, path)


def _is_a_neighbours(work: Work, path: str) -> bool:
    """Whether another agent has changed this file since the hooks began, or is writing it now."""
    others, workspace = work.others_in(path), work.checkout.workspace
    target = calls.target_at(Place(workspace, path)).key
    in_flight = calls.in_flight(workspace.local.snapshot())
    writers = [call.actor for call in in_flight if any(each.key == target for each in call.locks.targets)]
    authors = [*(others.authors if others else ()), *writers]
    return any(each.key != PERSON.key and not work.is_own(each) for each in authors)


def _written_lines(part: Part, *, by_hand_only: bool) -> Iterator[str]:
    for line in filter(part.touches, part.blame.lines):
        additions = part.blame.history.origins[line.index].additions
        is_text = line.present and additions and additions[0].kind == Kind.TEXT and line.text.strip()
        if is_text and (not by_hand_only or line.revisions[0].cause == Cause.TOOL):
            yield line.text


def _lines(content: Content | None) -> Counter[str]:
    return Counter(three_way.text_lines(content) or ())


def _modified_at(file: str) -> int | None:
    """A file's modification time, which a private tree's copy shares with the original. None if there is no file."""
    for look in (os.stat, os.lstat):
        try:
            return look(file).st_mtime_ns
        except OSError:
            continue
    return None
