"""A short text in which some lines parse as they do in their whole file."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_SMALL = 1000  # bytes; a node of this size is kept whole
_KEPT = 3  # children on each side of the place


def around(source: bytes, root: "Node", place: range) -> tuple[bytes, bytes]:
    """What comes before the place and what comes after it, without most of the statements and items far from it."""
    cuts: list[range] = []
    pending = [root]
    while pending:
        nodes = pending.pop().children
        first = bisect_right(nodes, place.start, key=lambda each: each.end_byte)
        stop = bisect_left(nodes, place.stop, key=lambda each: each.start_byte)
        above = _repeating(nodes, range(max(first - _KEPT, 0)))
        below = _repeating(nodes, range(stop + _KEPT, len(nodes)))
        cuts += [
            range(nodes[run.start - 1].end_byte, nodes[run[-1]].end_byte) for run in (above, below) if run
        ]
        kept = [*nodes[: above.start], *nodes[above.stop : below.start], *nodes[below.stop :]]
        pending += [each for each in kept if each.end_byte - each.start_byte > _SMALL]
    return _without(source, range(place.start), cuts), _without(source, range(place.stop, len(source)), cuts)


def _repeating(nodes: Sequence["Node"], among: range) -> range:
    """Children that can be left out, since the last of them is of the same kind as the one before the first."""
    ends = [at for at in among[-_KEPT:] if not nodes[at].is_extra]
    for at in among:
        for end in ends:
            if at < end and nodes[at].type == nodes[end].type:
                return range(at + 1, end + 1)
    return range(among.stop, among.stop)


def _without(source: bytes, span: range, cuts: list[range]) -> bytes:
    inside = sorted((each for each in cuts if each.start in span), key=lambda each: each.start)
    starts, stops = (
        [span.start, *(each.stop for each in inside)],
        [*(each.start for each in inside), span.stop],
    )
    return b"".join(source[start:stop] for start, stop in zip(starts, stops, strict=True))
