"""Dividing hunks into edits: lines that were reformatted, lines that were reworded, and the rest."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, islice, pairwise
from operator import ne

from dibs.system import approximations
from dibs.textdiff import diff
from dibs.textdiff.diff import Hunk
from dibs.textdiff.syntax.layout import Tokenizers, Tokens, is_word

_LINES_TOKENIZED = 20_000  # of one revision; more would take a hook too long
_LINES_APART = 3  # hunks with no more between them are read together
_PARTS_REJOINED = 50


@dataclass(frozen=True)
class Edit:
    hunk: Hunk
    layout: bool = False  # its two sides have the same tokens
    rewords: bool = False  # its new lines are its old ones, changed in part


def divide(old: Sequence[str], new: Sequence[str], hunks: Sequence[Hunk], path: str) -> Iterator[Edit]:
    """Split the hunks so that lines which were reformatted or reworded stand with what they were made from."""
    if sum(len(hunk.old) + len(hunk.new) for hunk in hunks if hunk.old and hunk.new) > _LINES_TOKENIZED:
        approximations.note(f"so much of {path} was rewritten at once that only spacing counted as layout")
        yield from (_judged_by_spacing(old, new, hunk) for hunk in hunks)
        return
    tokenizers = Tokenizers(old, new, path)
    for cluster in _clusters(hunks):
        if all(not each.old and _has_word(new, each.new) for each in cluster) or all(
            not each.new and _has_word(old, each.old) for each in cluster
        ):
            yield from map(Edit, cluster)
        else:
            yield from _Cluster(old, new, cluster, tokenizers).edits()


class _Cluster:
    """Hunks that are close together. A diff may have paired the wrong lines of a statement that was reformatted."""

    def __init__(
        self, old: Sequence[str], new: Sequence[str], hunks: list[Hunk], tokenizers: Tokenizers
    ) -> None:
        self._old, self._new, self._hunks = old, new, hunks
        self._whole = self._with_neighbours(_spanning(hunks[0], hunks[-1]))
        before, after = tokenizers.at(self._whole)
        self._was, self._became = before.tokens(self._whole.old), after.tokens(self._whole.new)
        self._are_same = before.are_same

    def edits(self) -> Iterator[Edit]:
        pending = deque(part for hunk in self._hunks for part in _parts(hunk, *self._sides(hunk)))
        while pending:
            count = self._count_reformatted(islice(pending, _PARTS_REJOINED))
            taken = [pending.popleft() for _ in range(max(count, 1))]
            if count > 1:
                yield from self._realigned(_spanning(taken[0].hunk, taken[-1].hunk))
            else:
                yield replace(taken[0], layout=count == 1)

    def _count_reformatted(self, parts: Iterator[Edit]) -> int:
        """How many of the first parts it takes for both sides to have the same tokens. 0 if they never do."""
        first = next(parts)
        for count, last in enumerate(chain([first], parts), 1):
            hunk = _spanning(first.hunk, last.hunk)
            was, became = self._sides(hunk)
            # The same tokens may still give the next line another meaning, as by ending its block.
            if self._are_same(was, became) and self._are_same(*self._sides(self._with_neighbours(hunk))):
                return count
            if any(map(ne, chain(*was), chain(*became))):
                break
        return 0

    def _realigned(self, hunk: Hunk) -> Iterator[Edit]:
        """Cut a reformatted hunk wherever both sides start a line with the same token."""
        was, became = (
            {done: at for at, done in enumerate(accumulate(map(len, side), initial=0))}
            for side in self._sides(hunk)
        )
        cuts = [(0, 0), *((at, became[done]) for done, at in was.items() if done in became)]
        for (i, j), (old_stop, new_stop) in pairwise(cuts):
            part = Hunk(hunk.old[i:old_stop], hunk.new[j:new_stop])
            if [self._old[at] for at in part.old] != [self._new[at] for at in part.new]:
                yield Edit(part, layout=True, rewords=True)

    def _sides(self, hunk: Hunk) -> tuple[Tokens, Tokens]:
        return _part(self._was, hunk.old, self._whole.old), _part(self._became, hunk.new, self._whole.new)

    def _with_neighbours(self, hunk: Hunk) -> Hunk:
        """The hunk with the unchanged lines above and below it, up to the first that is not blank."""
        up = self._reach(range(hunk.old.start)[::-1], range(hunk.new.start)[::-1])
        down = self._reach(range(hunk.old.stop, len(self._old)), range(hunk.new.stop, len(self._new)))
        return _spanning(hunk.shifted(-up), hunk.shifted(down))

    def _reach(self, in_old: range, in_new: range) -> int:
        for count, (i, j) in enumerate(zip(in_old, in_new, strict=False)):
            if self._old[i] != self._new[j]:
                return count
            if self._old[i].strip():
                return count + 1
        return 0


def _judged_by_spacing(old: Sequence[str], new: Sequence[str], hunk: Hunk) -> Edit:
    """Only line ends and trailing spaces count as layout, and a replaced line keeps its authors besides."""
    was, became = ([side[at].rstrip() for at in span] for side, span in ((old, hunk.old), (new, hunk.new)))
    return Edit(hunk, layout=was == became, rewords=True)


def _clusters(hunks: Sequence[Hunk]) -> list[list[Hunk]]:
    clusters: list[list[Hunk]] = []
    for hunk in hunks:
        if clusters and hunk.old.start - clusters[-1][-1].old.stop <= _LINES_APART:
            clusters[-1].append(hunk)
        else:
            clusters.append([hunk])
    return clusters


def _has_word(lines: Sequence[str], span: range) -> bool:
    return any(map(str.isalnum, chain(*lines[span.start : span.stop])))


def _spanning(first: Hunk, last: Hunk) -> Hunk:
    return Hunk(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))


def _part(tokens: Tokens, span: range, of: range) -> Tokens:
    return tokens[max(span.start - of.start, 0) : span.stop - of.start]


def _parts(hunk: Hunk, was: Tokens, became: Tokens) -> Iterator[Edit]:
    i = j = 0
    for old, new in [
        *_related_lines(was, became),
        (range(len(was), len(was)), range(len(became), len(became))),
    ]:
        for ours, theirs, related in ((range(i, old.start), range(j, new.start), False), (old, new, True)):
            if ours or theirs:
                yield Edit(
                    Hunk(hunk.old[ours.start : ours.stop], hunk.new[theirs.start : theirs.stop]),
                    rewords=related,
                )
        i, j = old.stop, new.stop


def _related_lines(was: Tokens, became: Tokens) -> list[tuple[range, range]]:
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
