"""Merging what two runs of a generator made of one file. Lines that both add at one place all stay."""

from collections.abc import Sequence

from dibs.textdiff import diff


def merge(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str] | None:
    """None if the two have replaced the same line."""
    if not base:  # what two new files share is their frame, such as a header
        base = _common_ends(ours, theirs)
    in_ours, in_theirs = diff.matches(base, ours), diff.matches(base, theirs)
    merged: list[str] = []
    start = our_start = their_start = 0
    for at in [*sorted(in_ours.keys() & in_theirs.keys()), len(base)]:
        our_stop, their_stop = in_ours.get(at, len(ours)), in_theirs.get(at, len(theirs))
        between = range(start, at)
        kept_by_us, kept_by_them = (
            {side[each] for each in between if each in side} for side in (in_ours, in_theirs)
        )
        our_new = [ours[each] for each in range(our_start, our_stop) if each not in kept_by_us]
        their_new = [theirs[each] for each in range(their_start, their_stop) if each not in kept_by_them]
        both = _interleaved(our_new, their_new)
        if len(kept_by_us) + len(kept_by_them) < len(between) and both not in (our_new, their_new):
            return None
        merged += [*both, *base[at : at + 1]]
        start, our_start, their_start = at + 1, our_stop + 1, their_stop + 1
    return merged


def _common_ends(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    found = diff.hunks(ours, theirs)
    return [*ours[: found[0].old.start], *ours[found[-1].old.stop :]] if found else list(ours)


def _interleaved(ours: list[str], theirs: list[str]) -> list[str]:
    """One of the two if it holds the other. Otherwise one after the other."""
    for shorter, longer in ((theirs, ours), (ours, theirs)):
        rest = iter(longer)
        if all(line in rest for line in shorter):
            return longer
    return ours + theirs
