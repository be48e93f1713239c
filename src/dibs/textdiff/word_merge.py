"""Merging two changes to the same lines, if they are to different words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from dibs.textdiff import lines, separators, words
from dibs.textdiff.diff import Hunk
from dibs.textdiff.separators import Candidate

_PAIRS_COMPARED = 1_000_000  # with more changes on both sides, the lines clash


@dataclass(frozen=True)
class _WordChange:
    old: range
    new: Sequence[str]
    place: range  # like ``old``, but separators are not counted
    written: tuple[str, ...]  # the new words, but for separators
    is_indent: bool

    @property
    def is_spacing(self) -> bool:
        return not self.place and not self.written

    @property
    def is_items(self) -> bool:
        """Whether it inserts whole items or lines, and so is no part of what stands beside it."""
        visible = [each for each in self.new if not words.is_space(each)]
        return not self.place and ("," in (visible[0], visible[-1]) or self.has_line_end)

    @property
    def has_line_end(self) -> bool:
        return any(each.endswith("\n") for each in self.new)


def merged(base: str, ours: str, theirs: str) -> str | None:
    """None if the two change the same words, or insert different ones at one place."""
    every = [lines.split(each) for each in (base, ours, theirs)]
    split = iter(words.split_versions([line for each in every for line in each]))
    old, *sides = ([word for _ in each for word in next(split)] for each in every)
    mine, others = (_changes(old, side) for side in sides)
    made = {(each.place.start, each.place.stop, each.written): each for each in mine if not each.is_spacing}
    again = [
        each for each in others if each in mine or (each.place.start, each.place.stop, each.written) in made
    ]
    others = [each for each in others if each not in again]
    if len(mine) * len(others) > _PAIRS_COMPARED or any(
        _clash(one, other) for one in mine for other in others
    ):
        return None
    inserted: dict[int, list[Candidate]] = defaultdict(list)
    both = [*((True, each) for each in mine), *((False, each) for each in others)]
    # What is inserted before a word comes before what replaces that word, whichever side did which.
    for is_ours, change in sorted(both, key=lambda each: each[1].old.stop):
        inserted[change.old.start] += [Candidate(word, is_ours, not is_ours) for word in change.new]
    our_gone, their_gone = ({at for change in side for at in change.old} for side in (mine, others))
    candidates = []
    for at, word in enumerate(old):
        stays = at not in our_gone, at not in their_gone
        candidates += [*inserted.get(at, ()), Candidate(word, *stays, all(stays))]
    return separators.joined([*candidates, *inserted[len(old)]])


def _changes(old: Sequence[str], new: Sequence[str]) -> list[_WordChange]:
    counts = list(accumulate((not words.is_separator(each) for each in old), initial=0))
    found = []
    for hunk in words.differences(old, new, [Hunk(range(len(old)), range(len(new)))], [0] * len(old)):
        added, place = (
            new[hunk.new.start : hunk.new.stop],
            range(counts[hunk.old.start], counts[hunk.old.stop]),
        )
        written = tuple(each for each in added if not words.is_separator(each))
        is_indent = _indent_at(old, hunk.old.stop) != _indent_at(new, hunk.new.stop) and _starts_a_line(
            old, hunk.old.stop
        )
        found.append(_WordChange(hunk.old, added, place, written, is_indent))
    return found


def _starts_a_line(text: Sequence[str], at: int) -> bool:
    at -= at > 0 and not text[at - 1].strip(" \t")
    return not at or text[at - 1].endswith("\n")


def _indent_at(text: Sequence[str], at: int) -> str:
    return text[at - 1] if at and not text[at - 1].strip(" \t") else ""


def _clash(one: _WordChange, other: _WordChange) -> bool:
    for first, second in ((one, other), (other, one)):
        if first.is_indent and second.written and second.has_line_end:
            return True  # nobody has said how deep the new line is to be
    if one.is_spacing or other.is_spacing:
        return one.is_spacing and other.is_spacing and one.place.start == other.place.start
    if one.place.start < other.place.stop and other.place.start < one.place.stop:
        return True
    insertions = [each for each in (one, other) if not each.place]
    if one.place.start > other.place.stop or other.place.start > one.place.stop:
        # The same new name in two places is most likely one change, which someone has sorted.
        return len(insertions) == 2 and one.written == other.written and any(map(words.is_name, one.written))
    return len(insertions) == 2 or not all(each.is_items for each in insertions)
