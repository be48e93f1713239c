"""Where two sequences differ, be they lines or tokens.

RapidFuzz finds the longest common subsequence. Its work grows with the product of the two lengths, so long
sequences are first cut into parts, which keeps the whole linear.
"""

import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs.system.interpreter import load_site_packages

_PART = 4000  # the most items of each side that are compared at once


@dataclass(frozen=True)
class Hunk:
    """The items in ``old`` gave way to those in ``new``. Either range may be empty."""

    old: range
    new: range

    def shifted(self, by: int) -> "Hunk":
        return Hunk(*(range(side.start + by, side.stop + by) for side in (self.old, self.new)))


def hunks(old: Sequence[str], new: Sequence[str], within: Hunk | None = None) -> list[Hunk]:
    """The differences, in order, in the whole of both sequences or only ``within`` one part of them."""
    whole = _without_common_ends(old, new, within or Hunk(range(len(old)), range(len(new))))
    if not whole.old or not whole.new:
        return _joined([whole])
    parts = list(_cut_at_unique_items(old, new, whole))
    anchored = _joined([hunk for part in parts for hunk in _compare(old, new, part)])
    if parts == [whole] or not _fits(whole):
        return anchored
    # Keeping the unique items in place is what was meant, unless it takes far more: then one of them has moved.
    shortest = _joined(list(_compare(old, new, whole)))
    return anchored if _size(anchored) <= 2 * _size(shortest) else shortest


def distance(old: Sequence[str], new: Sequence[str]) -> int:
    """How many items must be deleted and inserted to make one sequence the other."""
    return _size(hunks(old, new))


def matches(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each item of ``old`` that is kept, its index in ``new``."""
    return matches_between(hunks(old, new), len(old), len(new))


def matches_between(differences: Sequence[Hunk], old_length: int, new_length: int) -> dict[int, int]:
    found: dict[int, int] = {}
    i = j = 0
    for hunk in [*differences, Hunk(range(old_length, old_length), range(new_length, new_length))]:
        found.update(zip(range(i, hunk.old.start), range(j, hunk.new.start), strict=True))
        i, j = hunk.old.stop, hunk.new.stop
    return found


def slack(old: Sequence[str], new: Sequence[str], hunk: Hunk, most: int = sys.maxsize) -> tuple[int, int]:
    """How far up and down an insertion or a deletion could slide among equal items, with the same result."""
    if hunk.old and hunk.new:
        return 0, 0
    items, span = (old, hunk.old) if hunk.old else (new, hunk.new)
    up = down = 0
    while (
        up < min(hunk.old.start, hunk.new.start, most)
        and items[span.start - up - 1] == items[span.stop - up - 1]
    ):
        up += 1
    room = min(len(old) - hunk.old.stop, len(new) - hunk.new.stop, most)
    while down < room and items[span.start + down] == items[span.stop + down]:
        down += 1
    return up, down


def _size(found: list[Hunk]) -> int:
    return sum(len(hunk.old) + len(hunk.new) for hunk in found)


def _fits(part: Hunk) -> bool:
    return len(part.old) * len(part.new) <= _PART**2


def _without_common_ends(old: Sequence[str], new: Sequence[str], part: Hunk) -> Hunk:
    i, old_end, j, new_end = part.old.start, part.old.stop, part.new.start, part.new.stop
    while i < old_end and j < new_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    return Hunk(range(i, old_end), range(j, new_end))


def _cut_at_unique_items(old: Sequence[str], new: Sequence[str], part: Hunk) -> Iterator[Hunk]:
    """The parts between the items that occur once on each side and in the same order."""
    in_old, in_new = _unique(old, part.old), _unique(new, part.new)
    anchors = _longest_rising([(i, in_new[item]) for item, i in in_old.items() if item in in_new])
    i, j = part.old.start, part.new.start
    for next_i, next_j in [*anchors, (part.old.stop, part.new.stop)]:
        if i < next_i or j < next_j:
            yield _without_common_ends(old, new, Hunk(range(i, next_i), range(j, next_j)))
        i, j = next_i + 1, next_j + 1


def _compare(old: Sequence[str], new: Sequence[str], part: Hunk) -> Iterator[Hunk]:
    """A part that is still too long is compared a window at a time, trusting the first half of each."""
    i, j = part.old.start, part.new.start
    while i < part.old.stop and j < part.new.stop:
        rest = Hunk(range(i, part.old.stop), range(j, part.new.stop))
        window = rest if _fits(rest) else Hunk(rest.old[:_PART], rest.new[:_PART])
        blocks = _common_blocks(old[i : window.old.stop], new[j : window.new.stop])
        if window != rest:
            blocks = [block for block in blocks if max(block[:2]) < _PART // 2] or blocks[:1]
        for in_old, in_new, length in blocks:
            yield Hunk(range(i, window.old.start + in_old), range(j, window.new.start + in_new))
            i, j = window.old.start + in_old + length, window.new.start + in_new + length
        if window == rest:
            break
        if not blocks:
            yield window
            i, j = window.old.stop, window.new.stop
    yield Hunk(range(i, part.old.stop), range(j, part.new.stop))


def _common_blocks(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int]]:
    if set(old).isdisjoint(new):
        return []
    load_site_packages()
    from rapidfuzz.distance import Indel

    numbers = {item: number for number, item in enumerate({*old, *new})}  # it would compare their hashes
    found = Indel.opcodes([numbers[item] for item in old], [numbers[item] for item in new])
    return [(block.a, block.b, block.size) for block in found.as_matching_blocks() if block.size]


def _joined(found: list[Hunk]) -> list[Hunk]:
    joined: list[Hunk] = []
    for hunk in (hunk for hunk in found if hunk.old or hunk.new):
        if joined and joined[-1].old.stop == hunk.old.start:
            last = joined.pop()
            hunk = Hunk(range(last.old.start, hunk.old.stop), range(last.new.start, hunk.new.stop))
        joined.append(hunk)
    return joined


def _unique(items: Sequence[str], span: range) -> dict[str, int]:
    """The items of a span that occur nowhere else in the whole sequence, each with its index."""
    counts = Counter(items)
    return {items[at]: at for at in span if counts[items[at]] == 1}


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs whose second items rise, found by patience sorting."""
    tops: list[int] = []  # of each pile: the second item, and where its pair is
    top_at: list[int] = []
    below = []
    for at, (_, value) in enumerate(pairs):
        pile = bisect_left(tops, value)
        below.append(top_at[pile - 1] if pile else -1)
        tops[pile : pile + 1], top_at[pile : pile + 1] = [value], [at]
    chain = []
    at = top_at[-1] if top_at else -1
    while at >= 0:
        chain.append(pairs[at])
        at = below[at]
    return chain[::-1]
