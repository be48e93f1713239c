"""Dividing the difference between two versions into hunks, each of which is one thing that its author did."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from dibs.textdiff import diff
from dibs.textdiff.diff import Hunk
from dibs.textdiff.spans import Span
from dibs.textdiff.tokens import Syntax, Tokenizer, is_word

_FURTHEST_SLIDE = 50
_LINES_TOKENIZED = 20_000  # of one revision; more would take a hook too long


@dataclass(frozen=True)
class Edit:
    hunk: Hunk
    layout: bool = False  # its two sides have the same tokens
    rewords: bool = False  # its new lines are its old ones, changed in part


def find(
    old: Sequence[str], new: Sequence[str], spans: Sequence[Span], cost: Callable[[range], int]
) -> list[Hunk]:
    """The hunks, within the ``spans`` that an editing tool gave if those explain the whole difference.

    Where equal lines leave a choice, a hunk goes where its old lines have the least ``cost``.
    """
    found: list[Hunk] = []
    for part in _parts_named(old, new, spans) or [Hunk(range(len(old)), range(len(new)))]:
        hunks = diff.hunks(old, new, part)
        for at, hunk in enumerate(hunks):
            floor = found[-1].old.stop + 1 if at else part.old.start
            ceiling = hunks[at + 1].old.start - 1 if at + 1 < len(hunks) else part.old.stop
            up, down = (min(each, _FURTHEST_SLIDE) for each in diff.slack(old, new, hunk))
            shifts = range(
                -max(0, min(up, hunk.old.start - floor)), max(0, min(down, ceiling - hunk.old.stop)) + 1
            )
            choices = (_shifted(hunk, shift) for shift in sorted(shifts, key=abs))
            found.append(min(choices, key=lambda each: cost(each.old)) if len(shifts) > 1 else hunk)
    return found


def divide(old: Sequence[str], new: Sequence[str], hunks: Sequence[Hunk], syntax: Syntax) -> Iterator[Edit]:
    """Split the hunks so that lines which were reformatted or reworded stand with what they were made from."""
    if sum(len(hunk.old) + len(hunk.new) for hunk in hunks if hunk.old and hunk.new) > _LINES_TOKENIZED:
        yield from (_judged_by_spacing(old, new, hunk) for hunk in hunks)
        return
    before, after = Tokenizer(old, syntax), Tokenizer(new, syntax)
    for cluster in _clusters(old, hunks):
        whole = Hunk(
            range(cluster[0].old.start, cluster[-1].old.stop),
            range(cluster[0].new.start, cluster[-1].new.stop),
        )
        if not whole.old or not whole.new:
            lines = [*old[whole.old.start : whole.old.stop], *new[whole.new.start : whole.new.stop]]
            yield Edit(whole, layout=not "".join(lines).strip())
            continue
        was, became = before.tokens(whole.old), after.tokens(whole.new)
        sides = [
            (hunk, _part(was, hunk.old, whole.old), _part(became, hunk.new, whole.new)) for hunk in cluster
        ]
        # A bracket alone on its line may have been matched with another, across a reformatted statement.
        if _same(was, became) and not all(_same(ours, theirs) for _, ours, theirs in sides):
            sides = [(whole, was, became)]
        for hunk, ours, theirs in sides:
            yield from _edits(hunk, ours, theirs)


def _judged_by_spacing(old: Sequence[str], new: Sequence[str], hunk: Hunk) -> Edit:
    """Only line ends and trailing spaces count as layout, and a replaced line keeps its authors besides."""
    was, became = ([side[at].rstrip() for at in span] for side, span in ((old, hunk.old), (new, hunk.new)))
    return Edit(hunk, layout=was == became, rewords=True)


def _parts_named(old: Sequence[str], new: Sequence[str], spans: Sequence[Span]) -> list[Hunk]:
    parts, shift, done = [], 0, 0
    for span in spans:
        start, stop = span.line, span.line + span.old_lines
        if not done <= start <= stop <= len(old) or old[done:start] != new[done + shift : start + shift]:
            return []
        parts.append(Hunk(range(start, stop), range(start + shift, start + shift + span.new_lines)))
        shift, done = shift + span.new_lines - span.old_lines, stop
    return parts if len(old) + shift == len(new) and old[done:] == new[done + shift :] else []


def _shifted(hunk: Hunk, shift: int) -> Hunk:
    old, new = hunk.old, hunk.new
    return Hunk(range(old.start + shift, old.stop + shift), range(new.start + shift, new.stop + shift))


def _clusters(old: Sequence[str], hunks: Sequence[Hunk]) -> list[list[Hunk]]:
    """The hunks in groups that only a line or two without any word hold apart."""
    clusters: list[list[Hunk]] = []
    for hunk in hunks:
        start = clusters[-1][-1].old.stop if clusters else -3
        if hunk.old.start - start < 3 and not any(map(str.isalnum, "".join(old[start : hunk.old.start]))):
            clusters[-1].append(hunk)
        else:
            clusters.append([hunk])
    return clusters


def _part(tokens: list[list[str]], span: range, of: range) -> list[list[str]]:
    return tokens[span.start - of.start : span.stop - of.start]


def _same(ours: Sequence[list[str]], theirs: Sequence[list[str]]) -> bool:
    return list(chain(*ours)) == list(chain(*theirs))


def _edits(hunk: Hunk, was: list[list[str]], became: list[list[str]]) -> Iterator[Edit]:
    i = j = 0
    for old, new in [
        *_related_lines(was, became),
        (range(len(was), len(was)), range(len(became), len(became))),
    ]:
        for ours, theirs, related in ((range(i, old.start), range(j, new.start), False), (old, new, True)):
            if ours or theirs:
                part = Hunk(hunk.old[ours.start : ours.stop], hunk.new[theirs.start : theirs.stop])
                same = _same(was[ours.start : ours.stop], became[theirs.start : theirs.stop])
                yield Edit(part, layout=same, rewords=related)
        i, j = old.stop, new.stop


def _related_lines(was: list[list[str]], became: list[list[str]]) -> list[tuple[range, range]]:
    """The groups of old and new lines in which at least half of some line's words carry over."""
    ours, theirs = ([(at, token) for at, line in enumerate(side) for token in line] for side in (was, became))
    matched = diff.matches([token for _, token in ours], [token for _, token in theirs])
    words = Counter((ours[i][0], theirs[j][0]) for i, j in matched.items() if is_word(ours[i][1]))
    counts = [[sum(map(is_word, line)) for line in side] for side in (was, became)]
    groups: list[tuple[range, range]] = []
    for (i, j), shared in sorted(words.items()):
        if 2 * shared < min(counts[0][i], counts[1][j]):
            continue
        old, new = _with_bare_lines_below(i, counts[0]), _with_bare_lines_below(j, counts[1])
        if groups and (i in groups[-1][0] or j in groups[-1][1]):
            first_old, first_new = groups.pop()
            old, new = range(first_old.start, old.stop), range(first_new.start, new.stop)
        groups.append((old, new))
    return groups


def _with_bare_lines_below(at: int, word_counts: list[int]) -> range:
    """A closing bracket on a line of its own goes with the line above it."""
    stop = at + 1
    while stop < len(word_counts) and not word_counts[stop]:
        stop += 1
    return range(at, stop)
