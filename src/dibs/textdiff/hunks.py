"""Finding the hunks between two versions, each where its author most likely made it."""

from collections.abc import Callable, Sequence
from functools import partial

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
        joined = gathered(old, new, diff.hunks(old, new, part), partial(_indents_anew, old, new))
        found += slid(old, new, joined, part.old, lambda hunk: (cost(hunk.old),))
    return found


def gathered(
    old: Sequence[str],
    new: Sequence[str],
    hunks: Sequence[Hunk],
    belong_together: Callable[[Hunk, Hunk], bool] = lambda *_: True,
) -> list[Hunk]:
    """Join the hunks that can slide together. A diff likes to match a blank line or a comma amid new text."""
    found: list[Hunk] = []
    for hunk in hunks:
        joined = hunk
        while found:
            last = found[-1]
            apart = joined.old.start - last.old.stop
            up, down = diff.slack(old, new, joined, apart)[0], diff.slack(old, new, last, apart)[1]
            if up + down < apart or not belong_together(last, joined):
                break
            last, joined = found.pop().shifted(apart - up), joined.shifted(-up)
            joined = Hunk(range(last.old.start, joined.old.stop), range(last.new.start, joined.new.stop))
        found.append(joined)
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


def _indents_anew(old: Sequence[str], new: Sequence[str], first: Hunk, second: Hunk) -> bool:
    """Whether one hunk writes a line that the other deletes, with another indent, and only blank lines part them."""
    if any(line.strip() for line in old[first.old.stop : second.old.start]):
        return False
    for deleting, writing in ((first, second), (second, first)):
        deleted = {old[at].strip(): old[at] for at in deleting.old if old[at].strip()}
        if any(deleted.get(new[at].strip(), new[at]) != new[at] for at in writing.new):
            return True
    return False


def _parts_named(old: Sequence[str], new: Sequence[str], spans: Sequence[Span]) -> list[Hunk]:
    parts, shift, done = [], 0, 0
    for span in spans:
        start, stop = span.line, span.line + span.old_lines
        if not done <= start <= stop <= len(old) or old[done:start] != new[done + shift : start + shift]:
            return []
        parts.append(Hunk(range(start, stop), range(start + shift, start + shift + span.new_lines)))
        shift, done = shift + span.new_lines - span.old_lines, stop
    return parts if len(old) + shift == len(new) and old[done:] == new[done + shift :] else []
