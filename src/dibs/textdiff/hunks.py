"""Finding the hunks between two versions, each where its author most likely made it."""

from collections.abc import Callable, Sequence

from dibs.textdiff import diff
from dibs.textdiff.diff import Hunk
from dibs.textdiff.spans import Span

_FURTHEST_SLIDE = 50


def find(
    old: Sequence[str], new: Sequence[str], spans: Sequence[Span], cost: Callable[[range], int]
) -> list[Hunk]:
    """The hunks, within the ``spans`` that an editing tool gave if those explain the whole difference.

    Where equal lines leave a choice, a hunk goes where its old lines have the least ``cost``.
    """
    found: list[Hunk] = []
    for part in _parts_named(old, new, spans) or [Hunk(range(len(old)), range(len(new)))]:
        found += slid(old, new, diff.hunks(old, new, part), part.old, lambda hunk: (cost(hunk.old),))
    return found


def slid(
    old: Sequence[str],
    new: Sequence[str],
    hunks: Sequence[Hunk],
    within: range,
    cost: Callable[[Hunk], tuple[int, ...]],
) -> list[Hunk]:
    """Each hunk where it has the least cost, among the places that equal items ``within`` the old ones allow."""
    found: list[Hunk] = []
    for at, hunk in enumerate(hunks):
        floor = found[-1].old.stop + 1 if at else within.start
        ceiling = hunks[at + 1].old.start - 1 if at + 1 < len(hunks) else within.stop
        up, down = diff.slack(old, new, hunk, _FURTHEST_SLIDE)
        shifts = range(
            -max(0, min(up, hunk.old.start - floor)), max(0, min(down, ceiling - hunk.old.stop)) + 1
        )
        choices = (hunk.shifted(shift) for shift in sorted(shifts, key=abs))
        found.append(min(choices, key=cost) if len(shifts) > 1 else hunk)
    return found


def _parts_named(old: Sequence[str], new: Sequence[str], spans: Sequence[Span]) -> list[Hunk]:
    parts, shift, done = [], 0, 0
    for span in spans:
        start, stop = span.line, span.line + span.old_lines
        if not done <= start <= stop <= len(old) or old[done:start] != new[done + shift : start + shift]:
            return []
        parts.append(Hunk(range(start, stop), range(start + shift, start + shift + span.new_lines)))
        shift, done = shift + span.new_lines - span.old_lines, stop
    return parts if len(old) + shift == len(new) and old[done:] == new[done + shift :] else []
