"""Where two sequences of lines differ: patience diff, with its work bounded."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

# Real files need two or three rounds. Past this, a region counts as replaced whole.
_ROUNDS = 8


@dataclass(frozen=True)
class Hunk:
    old: range
    new: range


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    regions = [_trimmed(old, new, Hunk(range(len(old)), range(len(new))))]
    for _ in range(_ROUNDS):
        finer = [part for region in regions for part in _split(old, new, region)]
        if finer == regions:
            break
        regions = finer
    return [region for region in regions if region.old or region.new]


def _trimmed(old: Sequence[str], new: Sequence[str], region: Hunk) -> Hunk:
    i, old_end, j, new_end = region.old.start, region.old.stop, region.new.start, region.new.stop
    while i < old_end and j < new_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    return Hunk(range(i, old_end), range(j, new_end))


def _split(old: Sequence[str], new: Sequence[str], region: Hunk) -> list[Hunk]:
    """Cut the region at lines that occur once on each side, in the same order."""
    in_old, in_new = _unique(old, region.old), _unique(new, region.new)
    anchors = _longest_rising([(i, in_new[line]) for line, i in in_old.items() if line in in_new])
    parts = []
    i, j = region.old.start, region.new.start
    for next_i, next_j in [*anchors, (region.old.stop, region.new.stop)]:
        if i < next_i or j < next_j:
            parts.append(_trimmed(old, new, Hunk(range(i, next_i), range(j, next_j))))
        i, j = next_i + 1, next_j + 1
    return parts


def _unique(lines: Sequence[str], span: range) -> dict[str, int]:
    counts = Counter(lines[span.start : span.stop])
    return {lines[at]: at for at in span if counts[lines[at]] == 1}


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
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
