"""Which lines of a file a commit would take back, judged by content alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dibs.textdiff.diff import Hunk, hunks

Lines = Sequence[str]


@dataclass(frozen=True)
class LineBalance:
    """Lines that go and lines that come, wherever in the file."""

    removed: Counter[str]
    added: Counter[str]

    @classmethod
    def of(cls, old: Lines, new: Lines, found: Sequence[Hunk] | None = None) -> "LineBalance":
        found = hunks(old, new) if found is None else found
        return cls(
            Counter(old[at] for hunk in found for at in hunk.old),
            Counter(new[at] for hunk in found for at in hunk.new),
        )

    def __bool__(self) -> bool:
        return bool(self.removed or self.added)


def only_in_the_index(head: Lines, staged: Lines, working: Lines) -> list[LineBalance]:
    """The staged changes at places where the working file is as HEAD has it, which a stale index gives."""
    edited = hunks(head, working)
    return [
        LineBalance.of(head, staged, [hunk])
        for hunk in hunks(head, staged)
        if not any(_overlap(hunk.old, each.old) for each in edited)
    ]


def left_behind(head: Lines, staged: Lines, earlier: Lines, base: Lines) -> list[LineBalance]:
    """The staged changes that are there only because HEAD has moved on from ``earlier`` without the files.

    ``base`` is where the two histories part, so whatever differs between it and HEAD is what HEAD has gained.
    """
    gained = hunks(head, base)
    as_earlier = {(hunk.old, *earlier[hunk.new.start : hunk.new.stop]) for hunk in hunks(head, earlier)}
    found = []
    for hunk in hunks(head, staged):
        if (hunk.old, *staged[hunk.new.start : hunk.new.stop]) in as_earlier:
            # The committer's own changes may be in the same hunk, so only HEAD's part of it counts.
            undone = LineBalance.of(head, base, [each for each in gained if _overlap(hunk.old, each.old)])
            edit = LineBalance.of(head, staged, [hunk])
            found.append(LineBalance(edit.removed & undone.removed, edit.added & undone.added))
    return list(filter(None, found))


def undone_by(edit: LineBalance, history: Sequence[LineBalance]) -> list[int]:
    """Which of a file's latest changes, newest first, the edit takes back. None if it does anything more."""
    removed, added, found = edit.removed, edit.added, []
    for at, change in enumerate(history):
        if removed & change.added or added & change.removed:
            removed, added = removed - change.added, added - change.removed
            found.append(at)
    return [] if removed or added else found


def _overlap(first: range, second: range) -> bool:
    """Whether two ranges of lines overlap.

    An empty range is an insertion, and also overlaps a range that it borders.
    """
    if first and second:
        return first.start < second.stop and second.start < first.stop
    return first.start <= second.stop and second.start <= first.stop
