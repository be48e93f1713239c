"""Making a change in another version of its file, where the two versions differ by other features' lines.

This is a three-way merge that settles three cases which are usual between features of one checkout:

- one side has the other's change already, and more;
- one side inserts between lines that the other deletes, as a changelog's entries are;
- both insert at one place, and a version that has both gives their order.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dibs.textdiff import diff, edits, lines, three_way
from dibs.textdiff.content import Content
from dibs.textdiff.diff import Hunk
from dibs.textdiff.syntax import trees
from dibs.textdiff.three_way import Merged

Items = list[str]  # lines, or words

_WORD = re.compile(r"\w+|\s+|[^\w\s]")


@dataclass(frozen=True)
class _Replacement:
    """What one side has in place of some items of the base."""

    old: range
    new: Items
    is_ours: bool


def transplant(
    path: str,
    before: Content | None,
    after: Content | None,
    onto: Content | None,
    *,
    order: Content | None = None,
    joins: bool = False,
) -> Merged:
    """``onto`` with the change from ``before`` to ``after``. Wherever they clash, the result has ``onto``'s lines.

    Insertions at one place stand as they do in ``order``. If that lacks one, they clash, unless ``joins`` is set.
    """
    base, ours, theirs = map(three_way.text_lines, (before, onto, after))
    if not onto or not after or base is None or ours is None or theirs is None or base in (ours, theirs):
        return three_way.merge(before, onto, after)
    encoding, shown = lines.encoding_of(onto.data), three_way.text_lines(order) or []
    versions = [base, ours, theirs]
    for finer in ("", path):
        if versions[1] != versions[2]:
            versions = _Weave(shown, joins).settled(versions, finer)
    modes = (before or onto, onto, after)
    settled = (
        replace(each, data=lines.join(text, encoding)) for each, text in zip(modes, versions, strict=True)
    )
    merged = three_way.merge(*settled)
    if merged.clashes and merged.content:
        _, words, other = _Weave(_words(shown), joins, by_words=True).settled(list(map(_words, versions)))
        if words == other:
            merged = Merged(replace(merged.content, data=lines.join(["".join(words)], encoding)))
    if not merged.clashes and _is_broken(path, merged.content, (ours, theirs)):
        return Merged(onto, (three_way.Clash(),))
    return merged


def word_counts(content: Content | None) -> Counter[str]:
    """Versions that differ only in order, layout and separators have the same counts."""
    return Counter(re.findall(r"\w+", "".join(three_way.text_lines(content) or ())))


def _is_broken(path: str, merged: Content | None, sides: Sequence[Items]) -> bool:
    text = "".join(three_way.text_lines(merged) or ())
    return not trees.parses(path, text) and all(trees.parses(path, "".join(each)) for each in sides)


def _words(text: Items) -> Items:
    return _WORD.findall("".join(text))


@dataclass(frozen=True)
class _Weave:
    order: Items
    joins: bool
    by_words: bool = False

    def settled(self, versions: Sequence[Items], path: str = "") -> list[Items]:
        """The base, ours and theirs, made equal wherever they can be merged. A ``path`` divides hunks finely."""
        base, ours, theirs = versions
        changes = [*_changes(base, ours, path, is_ours=True), *_changes(base, theirs, path, is_ours=False)]
        results: list[Items] = [[], [], []]
        done = 0
        for span, group in _groups(changes):
            sides = [
                _with(base, span, [each for each in group if each.is_ours == side]) for side in (True, False)
            ]
            was, merged = base[span.start : span.stop], self._merged(base, span, group, *sides)
            for result, items in zip(results, (was, *sides), strict=True):
                result += base[done : span.start] + (items if merged is None else merged)
            done = span.stop
        return [result + base[done:] for result in results]

    def _merged(
        self, base: Items, span: range, group: list[_Replacement], ours: Items, theirs: Items
    ) -> Items | None:
        was = base[span.start : span.stop]
        if ours in (was, theirs) or theirs == was:
            return theirs if ours == was else ours
        for part, whole in ((ours, theirs), (theirs, ours)):
            if not self.by_words and _is_on_the_way(was, part, whole):
                return whole
        if not span:
            return self._joined(ours, theirs)
        insertions = [each for each in group if not each.old]
        others = [each for each in group if each.old]
        if (
            self.by_words
            or any(each.new for each in others)
            or len({each.old.start for each in insertions}) < len(insertions)
        ):
            return None
        if any(_is_nested(base, each, around.old) for each in insertions for around in others):
            return None
        return [item for each in insertions for item in each.new]

    def _joined(self, ours: Items, theirs: Items) -> Items | None:
        if self.by_words and not any(
            all(_edge(each, at) == "," for each in (ours, theirs)) for at in (0, -1)
        ):
            return None
        for joined in (ours + theirs, theirs + ours):
            if _is_subsequence(list(filter(_has_word, joined)), self.order):
                return joined
        interleaved = None if self.by_words else _interleaved(ours, theirs, self.order)
        return interleaved or (ours + theirs if self.joins else None)


def _changes(base: Items, side: Items, path: str, *, is_ours: bool) -> Iterator[_Replacement]:
    found = diff.hunks(base, side)
    if path:
        found = [
            piece for edit in edits.divide(base, side, found, path) for piece in _line_by_line(edit.hunk)
        ]
    return (_Replacement(hunk.old, side[hunk.new.start : hunk.new.stop], is_ours) for hunk in found)


def _line_by_line(hunk: Hunk) -> list[Hunk]:
    if len(hunk.old) != len(hunk.new):
        return [hunk]
    return [Hunk(hunk.old[at : at + 1], hunk.new[at : at + 1]) for at in range(len(hunk.old))]


def _groups(changes: list[_Replacement]) -> list[tuple[range, list[_Replacement]]]:
    """Changes belong together if they overlap, insert at one place, or touch and write the same line."""
    groups: list[tuple[range, list[_Replacement]]] = []
    for change in sorted(changes, key=lambda each: (each.old.start, each.old.stop)):
        span, group = groups[-1] if groups else (range(-1, -1), [])
        others = {item for each in group if each.is_ours != change.is_ours for item in each.new}
        is_repeated = change.old.start == span.stop and any(map(_has_word, others.intersection(change.new)))
        if change.old.start < span.stop or span.start == change.old.stop or is_repeated:
            groups[-1] = range(span.start, max(span.stop, change.old.stop)), [*group, change]
        else:
            groups.append((change.old, [change]))
    return groups


def _with(base: Items, span: range, changes: list[_Replacement]) -> Items:
    result: Items = []
    done = span.start
    for change in changes:
        result += base[done : change.old.start] + change.new
        done = change.old.stop
    return result + base[done : span.stop]


def _is_on_the_way(was: Items, part: Items, whole: Items) -> bool:
    """Whether ``whole`` has every change of ``part``. To rewrite a line is not to delete it and more."""
    if diff.distance(was, part) + diff.distance(part, whole) != diff.distance(was, whole):
        return False
    return any(map(_has_word, Counter(part) - Counter(was))) or _is_subsequence(whole, was)


def _is_nested(base: Items, insertion: _Replacement, deleted: range) -> bool:
    """Whether an insertion lies within a block that is deleted, as its indentation or the next line's shows."""
    at = insertion.old.start
    if not deleted.start < at < deleted.stop:
        return False
    outermost = min(_indents(base[deleted.start : deleted.stop]), default=0)
    first = (next(_indents(each), 0) for each in (insertion.new, base[at : deleted.stop]))
    return max(first) > outermost


def _indents(text: Items) -> Iterator[int]:
    return (len(line) - len(line.lstrip()) for line in text if line.strip())


def _interleaved(ours: Items, theirs: Items, order: Items) -> Items | None:
    """The lines of both as they stand in ``order``, if that has them all."""
    places: set[int] = set()
    for side in (ours, theirs):
        matched = diff.matches(side, order)
        if len(matched) < len(side):
            return None
        places.update(matched.values())
    return [order[at] for at in sorted(places)]


def _edge(words: Items, at: int) -> str:
    return "".join(words).strip()[at:][:1]


def _is_subsequence(part: Items, whole: Items) -> bool:
    remaining = iter(whole)
    return all(item in remaining for item in part)


def _has_word(item: str) -> bool:
    return any(map(str.isalnum, item))
