"""What git, or a dibs command such as ``undo``, has done to a file since an actor last had a copy of it. No I/O.

A line history gives git's changes no hunks. Here they get negative ones, so that they can be defended like any other.
"""

from bisect import bisect_left
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, groupby

from dibs.textdiff import diff
from dibs.worklog.blame.line_history import Change, Kind, LineHistory, Mask, Origin
from dibs.worklog.overwrite.reverts import Footprint
from dibs.worklog.storage.revisions import Cause, FileLog, Revision


@dataclass(frozen=True)
class OldCopy:
    """The version of a file from which an actor may be writing."""

    revision: int  # 0 if it is older than the file's log
    lines: Mask
    was_read: bool = True  # otherwise it is only what the file held when the actor started
    is_alone: bool = (
        False  # no other agent works in the checkout, so a git that nobody saw was likely its own
    )


class GitChanges:
    def __init__(self, log: FileLog, history: LineHistory, reader: str, copy: OldCopy) -> None:
        self._history, self._reader, self._copy = history, reader, copy
        self._revisions, self._first = log.by_number(), log.revisions[0].number
        self.remembered = self._as_last_shown()
        differing = (at for at, present in enumerate(history.present) if present != self.remembered[at])
        self.lines = {at for at in differing if self._is_brought(history.origins[at])}

    def footprints(self, proposed: Sequence[str] | None, besides: Container[int]) -> dict[Change, Footprint]:
        """The changes to defend against ``proposed``, less the lines that are defended as their authors'.

        What the reader's own git brought, or what it may never have read, is defended only against a content that
        was plainly made from the old copy. Even that may resolve a conflict.
        """
        changed = sorted(at for at in self.lines if at not in besides)
        unchanged = [at for at in self._history.positions if at not in self.lines]
        is_stale = bool(changed) and self.is_source_of(proposed)
        conflicts = _conflicts(self._history) if is_stale else []
        found = {}
        for hunk, (_, group) in enumerate(groupby(changed, partial(bisect_left, unchanged)), 1):
            indexes = list(group)
            revision = max(self._revision_of(self._history.origins[at]) for at in indexes)
            is_conflict = any(indexes[0] <= end and start <= indexes[-1] for start, end in conflicts)
            if self._is_anothers(revision) or (is_stale and not is_conflict):
                added = [at for at in indexes if self._history.present[at]]
                removed = [at for at in indexes if not self._history.present[at]]
                found[Change(revision, -hunk, Kind.TEXT)] = Footprint(removed, added, added)
        return found

    def is_source_of(self, proposed: Sequence[str] | None) -> bool:
        """Whether a new content has more than half of the old copy's lines."""
        old = list(compress(self._history.texts, self.remembered))
        return bool(proposed) and 2 * len(diff.matches(old, proposed or [])) > len(old)

    def _as_last_shown(self) -> Mask:
        """The old copy, with each line that the reader has read or written since as it was then."""
        remembered, runs = list(self._copy.lines), self._history.runs
        for at, (origin, span) in enumerate(runs):
            own = (each.revision for each in origin.changes if each.kind and self._is_own(each.revision))
            latest = max([origin.last_read(self._reader), *own])
            # A line that only the old copy has is seen to be gone once the lines around it have been read.
            if not origin.changes:
                around = (each for each, _ in (*runs[max(at - 1, 0) : at], *runs[at + 1 : at + 2]))
                latest = min((each.last_read(self._reader) for each in around), default=0)
            if latest > self._copy.revision:
                remembered[span.start : span.stop] = [origin.present_at(latest)] * len(span)
        return remembered

    def _is_brought(self, origin: Origin) -> bool:
        """Whether git made the last change to a line.

        The reader may write its own work again after taking it out itself, or after another has merely discarded it.
        """
        if origin.changes and origin.changes[-1].kind:
            return False
        written = [each.revision for each in origin.changes if each.kind]
        if not written or not self._is_own(written[-1]):
            return True
        own, by_git = self._revisions[written[-1]], self._revisions[self._revision_of(origin)]
        return not self._is_own(by_git.number) and (own.undone or not self._discards(by_git, own))

    def _discards(self, by_git: Revision, own: Revision) -> bool:
        """Whether git's first change after ``own`` went back to a content from before that, as a reset does."""
        every = self._revisions.values()
        is_first = not any(
            own.number < each.number < by_git.number for each in every if each.cause == Cause.GIT
        )
        return is_first and any(each.content == by_git.content for each in every if each.number < own.number)

    def _revision_of(self, origin: Origin) -> int:
        return origin.changes[-1].revision if origin.changes else self._first

    def _is_own(self, revision: int) -> bool:
        return self._revisions[revision].authors == (self._reader,)

    def _is_anothers(self, revision: int) -> bool:
        """Whether someone else ran git, after the reader had read the file."""
        runners = self._revisions[revision].authors
        return self._copy.was_read and (self._reader not in runners if runners else not self._copy.is_alone)


def _conflicts(history: LineHistory) -> list[tuple[int, int]]:
    """The indexes of each pair of conflict markers in the file."""
    starts, ends = (
        [at for at in history.positions if history.texts[at].startswith(marker)]
        for marker in ("<<<<<<<", ">>>>>>>")
    )
    return list(zip(starts, ends, strict=False))
