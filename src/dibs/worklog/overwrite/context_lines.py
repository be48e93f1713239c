"""Whether a new content has a changed place as it is now or as it was, going by the lines around it.

A diff pairs up equal lines as it likes. This asks a plainer question: does the content hold a stretch of lines,
running across the place, that only one of the two versions has?
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence, Set
from functools import partial
from itertools import accumulate, compress, groupby, islice

from dibs.textdiff import diff
from dibs.textdiff.diff import Hunk
from dibs.worklog.blame.line_history import LineHistory

_CONTEXT = 20  # the most lines that are compared on each side
_OCCURRENCES = 100
_EDGE = "\0\n"  # stands for the start and the end of the file


def reverted_or_kept(
    history: LineHistory,
    written: Set[int],
    deleted: Set[int],
    proposed: Sequence[str],
    window_of: Callable[[range], Hunk | None],
) -> dict[int, bool]:
    """For each changed line where it is plain, whether the new content takes that change back.

    ``written`` and ``deleted`` are indexes in the history. ``window_of`` gives the part of the file and of the
    new content in which a diff has some present lines, if it changes anything there.
    """
    was = [at not in written and (present or at in deleted) for at, present in enumerate(history.present)]
    before = list(compress(range(len(was)), was))
    earlier_lines = [history.texts[at] for at in before]
    now, then, new = SearchableLines(history.lines), SearchableLines(earlier_lines), SearchableLines(proposed)
    is_stale = diff.distance(earlier_lines, proposed) < diff.distance(history.lines, proposed)
    carried = diff.matches(earlier_lines, proposed) if is_stale else {}

    def is_reverted(earlier: range, place: range) -> bool | None:
        above = carried.get(earlier.start - 1)
        around = range(earlier.start - 1, earlier.stop + 1)
        if above is not None and all(carried.get(at) == above + offset for offset, at in enumerate(around)):
            return True  # it was made from the earlier version, and has this place just as that had
        window = window_of(place)
        as_it_was = new.count(earlier, then, window.new) if window else 0
        if window and as_it_was:
            has_gained = as_it_was > now.count(earlier, then, window.old)
            if has_gained or not new.count(place, now, window.new):
                return True
        reverted, kept = new.evidence_for(earlier, then, now), new.evidence_for(place, now, then)
        return reverted >= kept if reverted or kept else None

    verdicts: dict[int, bool] = {}
    unchanged = [at for at in history.positions if at not in written]
    # Changed lines with no unchanged one between them make one place.
    for _, group in groupby(sorted(written | deleted), partial(bisect_left, unchanged)):
        indexes = list(group)
        verdict = is_reverted(_place(before, indexes), _place(history.positions, indexes))
        verdicts |= {} if verdict is None else dict.fromkeys(indexes, verdict)
    return verdicts


def _place(positions: Sequence[int], indexes: Sequence[int]) -> range:
    """Where a version of the file has, or would have, these lines of the history."""
    return range(bisect_left(positions, indexes[0]), bisect_left(positions, indexes[-1] + 1))


class SearchableLines:
    """A file's lines, ready for searching."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [_EDGE, *(line if line.endswith("\n") else f"{line}\0\n" for line in lines), _EDGE]
        self._text = "\n" + "".join(self._lines)
        self._starts = [0, *accumulate(map(len, self._lines))]

    def evidence_for(self, place: range, version: "SearchableLines", other: "SearchableLines") -> int:
        """How much text around a place in ``version`` these lines share, in a stretch that ``other`` lacks."""
        core = version._lines[place.start : place.stop + 2]  # with a line either side
        stretches = [self._extended(at, len(core), version, place.start) for at in self._occurrences(core)]
        for stretch in sorted(stretches, key=len, reverse=True)[:5]:
            if f"\n{stretch}" not in other._text:
                return len(stretch) - sum(map(len, core[1:-1]))
        return 0

    def count(self, place: range, version: "SearchableLines", within: range) -> int:
        """How often a place in ``version``, with one line on either side, occurs ``within`` these lines."""
        core = version._lines[place.start : place.stop + 2]
        return sum(
            within.start <= at <= within.stop + 2 - len(core) for at in self._occurrences(core, within.start)
        )

    def _occurrences(self, lines: Sequence[str], start: int = 0) -> list[int]:
        def offsets(wanted: str) -> Iterator[int]:
            found = self._starts[start] - 1
            while (found := self._text.find(wanted, found + 1)) >= 0:
                yield found

        return [
            bisect_left(self._starts, each) for each in islice(offsets("\n" + "".join(lines)), _OCCURRENCES)
        ]

    def _extended(self, at: int, length: int, version: "SearchableLines", there: int) -> str:
        """The ``length`` lines from ``at`` on, with the lines around them that match ``version`` at ``there``."""
        ours, theirs = self._lines, version._lines
        up = down = 0
        while up < min(_CONTEXT, at, there) and ours[at - up - 1] == theirs[there - up - 1]:
            up += 1
        room = min(_CONTEXT, len(ours) - at - length, len(theirs) - there - length)
        while down < room and ours[at + length + down] == theirs[there + length + down]:
            down += 1
        return "".join(ours[at - up : at + length + down])
