"""Which of the changes in a file a new content would undo. Each is judged in its place."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from dibs.system import approximations
from dibs.textdiff import diff
from dibs.textdiff.diff import Hunk
from dibs.textdiff.syntax.layout import Tokenizers, is_spacing
from dibs.worklog.blame.line_history import Change, Kind, LineHistory
from dibs.worklog.overwrite import context_lines
from dibs.worklog.storage.revisions import Cause, Revision

_MARGIN = 2  # lines; a diff may take two lines that were swapped either way round
_CHANGES_FOLLOWED = 2000  # with more, a change counts as undone if the diff touches its place at all

Undone = dict[Change, set[int]]  # the indexes in the history of the lines that are lost, or that come back


@dataclass
class Footprint:
    """Where one change is in a line history, by index."""

    removed: list[int] = field(default_factory=list)  # the lines that it deleted, and that are still gone
    added: list[int] = field(default_factory=list)  # those that it wrote, whether or not they are still there
    # The present lines that the change wrote, or that were made from those.
    remaining: list[int] = field(default_factory=list)


def footprints(history: LineHistory, wanted: Callable[[Change], bool]) -> dict[Change, Footprint]:
    """Where each wanted change is in the history. A change that has left no trace in the file is omitted."""
    found: dict[Change, Footprint] = defaultdict(Footprint)
    for origin, span in history.runs:
        for change in filter(wanted, origin.additions):
            found[change].added += span
        if origin.present:
            for change in filter(wanted, {*origin.additions, *origin.inherited}):
                found[change].remaining += span
        elif (removal := origin.removal) and wanted(removal):
            found[removal].removed += span
    return {change: each for change, each in found.items() if each.remaining or each.removed}


def is_meant(change: Change, revision: Revision) -> bool:
    """Whether a change is defended. A change of layout is only if someone made it with a file tool."""
    return change.kind == Kind.TEXT or revision.cause == Cause.TOOL


def undone(
    history: LineHistory, changes: Mapping[Change, Footprint], proposed: Sequence[str] | None, path: str
) -> Undone:
    """``proposed`` is None where nothing is known of the new content, which then keeps nothing."""
    if proposed is None:
        return {change: {*each.remaining, *each.removed} for change, each in changes.items()}
    if not proposed:
        return {change: {*each.remaining} for change, each in changes.items() if each.remaining}
    comparison = _Comparison(history, proposed, path)
    if len(changes) > _CHANGES_FOLLOWED:
        approximations.note(f"{path} has so many changes that touching one counted as undoing it")
        touched = ((change, each) for change, each in changes.items() if comparison.touches(each))
        return {change: {*each.remaining, *each.removed} for change, each in touched}
    is_reverted = context_lines.reverted_or_kept(
        history, *_written_and_deleted(changes), proposed, comparison.window
    )
    found = {}
    for change, each in sorted(changes.items(), key=lambda item: min(item[1].remaining or item[1].removed)):
        lines = {*each.remaining, *each.removed}
        verdicts = set(map(is_reverted.get, lines))
        if verdicts != {False}:
            found[change] = lines if verdicts == {True} else comparison.undone(change, each)
    return {change: lost for change, lost in found.items() if lost}


def _written_and_deleted(changes: Mapping[Change, Footprint]) -> tuple[set[int], set[int]]:
    written = {at for each in changes.values() for at in (*each.added, *each.remaining)}
    return written, {at for each in changes.values() for at in each.removed}


class _Comparison:
    """The file as it is beside the content that is proposed for it."""

    def __init__(self, history: LineHistory, proposed: Sequence[str], path: str) -> None:
        self._history, self._current, self._proposed = history, history.lines, proposed
        self._hunks = diff.hunks(self._current, proposed)
        self._reaches = [_reach(self._current, proposed, hunk) for hunk in self._hunks]
        self._reach_ends = list(accumulate((each.stop for each in self._reaches), max))
        self._tokenizers = Tokenizers(self._current, proposed, path)
        self._inserted = "".join(
            f"\0{''.join(proposed[each.new.start : each.new.stop])}" for each in self._hunks
        )

    def undone(self, change: Change, footprint: Footprint) -> set[int]:
        place = self._place_of(footprint)
        if not (window := self.window(place)) or self._is_moved_whole(place):
            return set()
        lost = {at for at in footprint.remaining if self._is_dropped(self._number(at))}
        # The rest of a change that a later one has replaced may only be put back.
        if (footprint.remaining or not footprint.added) and self._is_reverted(footprint, place, window):
            return {*footprint.remaining, *footprint.removed}
        if change.kind == Kind.LAYOUT:
            return lost if self._brings_back_a_line(footprint, window) else set()
        return self._undone_tokens(footprint, place, window, lost)

    def touches(self, footprint: Footprint) -> bool:
        place = self._place_of(footprint)
        first = bisect_left(self._reach_ends, place.start)
        return first < len(self._hunks) and self._reaches[first].start <= place.stop

    def _number(self, index: int) -> int:
        """The line of the present file at which a line of the history is, or would be."""
        return bisect_left(self._history.positions, index)

    def _place_of(self, footprint: Footprint) -> range:
        if footprint.remaining:
            return range(self._number(footprint.remaining[0]), self._number(footprint.remaining[-1]) + 1)
        return range(self._number(footprint.removed[0]), self._number(footprint.removed[-1]))

    def window(self, place: range) -> Hunk | None:
        """The lines to compare in both versions: the place, its margins and the hunks near it.

        None if no hunk is near.
        """
        first = last = bisect_left(self._reach_ends, place.start - _MARGIN)
        while last < len(self._hunks) and self._reaches[last].start <= place.stop + _MARGIN:
            last += 1
        if first == last:
            return None
        start = min(place.start, *(each.start for each in self._reaches[first:last])) - _MARGIN
        stop = max(place.stop, *(each.stop for each in self._reaches[first:last])) + _MARGIN
        while first and self._hunks[first - 1].old.stop > start:
            first -= 1
            start = min(start, self._hunks[first].old.start)
        while last < len(self._hunks) and self._hunks[last].old.start < stop:
            stop = max(stop, self._hunks[last].old.stop)
            last += 1
        start, stop = max(start, 0), min(stop, len(self._current))
        top, bottom = self._hunks[first], self._hunks[last - 1]
        new = range(start + top.new.start - top.old.start, stop + bottom.new.stop - bottom.old.stop)
        return Hunk(range(start, stop), new)

    def _is_dropped(self, line: int) -> bool:
        at = bisect_left(self._hunks, line + 1, key=lambda hunk: hunk.old.stop)
        return at < len(self._hunks) and line in self._hunks[at].old

    def _is_moved_whole(self, place: range) -> bool:
        """Whether the place has gone elsewhere together with the lines around it."""
        around = range(max(place.start - 1, 0), min(place.stop + 1, len(self._current)))
        if len(around) < len(place) + 2 or not all(map(self._is_dropped, around)):
            return False
        return "".join(self._current[around.start : around.stop]) in self._inserted

    def _is_reverted(self, footprint: Footprint, place: range, window: Hunk) -> bool:
        """Whether the place reads as it did before the change, however a diff would pair up equal lines.

        That is so if taking the change back is a step on a shortest way from the file to the new content.
        """
        own = set(map(self._number, footprint.remaining))
        inside = [*self._texts(footprint.removed), *(self._current[at] for at in place if at not in own)]
        ours, theirs = self._sides(window)
        without = [
            *self._current[window.old.start : place.start],
            *inside,
            *self._current[place.stop : window.old.stop],
        ]
        step = diff.distance(ours, without)
        if not step or step + diff.distance(without, theirs) != diff.distance(ours, theirs):
            return False
        # A line that is only reformatted or reworded is on that way too, but its tokens are not.
        current, proposed = self._tokenizers.at(window)
        now, then = _flat(current.tokens(window.old)), _flat(proposed.tokens(window.new))
        before = _flat(current.tokens_in_place_of(window.old, without))
        return before == now or diff.distance(before, then) < diff.distance(now, then)

    def _brings_back_a_line(self, footprint: Footprint, window: Hunk) -> bool:
        ours, theirs = self._sides(window)
        return any(theirs.count(text) > ours.count(text) for text in set(self._texts(footprint.removed)))

    def _undone_tokens(self, footprint: Footprint, place: range, window: Hunk, dropped: set[int]) -> set[int]:
        """Follow the tokens that the change added and deleted, so that its lines may be reworded or reformatted."""
        current, proposed = self._tokenizers.at(window)
        by_line = current.tokens(window.old)
        ours, theirs = _flat(by_line), _flat(proposed.tokens(window.new))
        starts = [0, *accumulate(map(len, by_line))]
        lines = {at: self._number(at) - window.old.start for at in footprint.remaining}
        owned = [(at, each) for at, line in lines.items() for each in range(starts[line], starts[line + 1])]
        was = _flat(current.tokens_in_place_of(place, self._texts(footprint.removed)))
        remaining = [ours[each] for _, each in owned]
        became = _flat(current.tokens_in_place_of(place, self._texts(footprint.added))) or remaining
        carried, kept = diff.matches(became, remaining), diff.matches(ours, theirs)
        insertions = [(each, _reach(ours, theirs, each)) for each in diff.hunks(ours, theirs) if each.new]
        lost = set()
        for hunk in diff.hunks(was, became):
            tokens = [owned[carried[each]] for each in hunk.new if each in carried]
            # Text that is only respaced is kept, unless the spacing was the whole of the change.
            written = [(at, each) for at, each in tokens if not is_spacing(ours[each])] or tokens
            lost |= {at for at, each in written if each not in kept and at in dropped}
            if hunk.old and (not hunk.new or tokens):
                above = [
                    owned[carried[each]][1] + 1 for each in range(hunk.new.start)[-5:] if each in carried
                ]
                gap = above[-1] if above else starts[place.start - window.old.start]
                near = (
                    each
                    for each, reach in insertions
                    if reach.start <= gap + len(tokens) and gap <= reach.stop
                )
                inserted = _flat(theirs[each.new.start : each.new.stop] for each in near)
                if 2 * len(diff.matches(was[hunk.old.start : hunk.old.stop], inserted)) > len(hunk.old):
                    lost |= {*footprint.removed, *(at for at, _ in tokens)}
        return lost

    def _sides(self, window: Hunk) -> tuple[Sequence[str], Sequence[str]]:
        old, new = window.old, window.new
        return self._current[old.start : old.stop], self._proposed[new.start : new.stop]

    def _texts(self, indexes: Iterable[int]) -> list[str]:
        return [self._history.texts[at] for at in indexes]


def _reach(old: Sequence[str], new: Sequence[str], hunk: Hunk) -> range:
    up, down = diff.slack(old, new, hunk)
    return range(hunk.old.start - up, hunk.old.stop + down)


def _flat(lists: Iterable[Sequence[str]]) -> list[str]:
    return [token for each in lists for token in each]
