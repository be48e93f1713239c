"""Making a change in another version of its file, where the two versions differ by other features' lines.

This is a three-way merge that settles three cases which are usual between features of one checkout:

- one side has the other's change already, and more;
- one side inserts between lines that the other deletes, as a changelog's entries are;
- both insert at one place, in a file or in a line, and a version that has both gives their order.

It goes by whole blocks first, then by lines, and then by words.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from dibs.textdiff import blocks, diff, lines, three_way, words
from dibs.textdiff.content import Content
from dibs.textdiff.syntax import trees
from dibs.textdiff.three_way import Clash, Merged, Replacement, replaced, replacements

Items = list[str]  # lines, or words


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
    merged = _merge(path, before, after, onto, order, joins)
    return three_way.without_strays(path, before, onto, after, merged)


def _merge(
    path: str,
    before: Content | None,
    after: Content | None,
    onto: Content | None,
    order: Content | None,
    joins: bool,
) -> Merged:
    base, ours, theirs = map(three_way.text_lines, (before, onto, after))
    if not onto or not after or base is None or ours is None or theirs is None or base in (ours, theirs):
        return three_way.merge_lines(before, onto, after)
    encoding, shown = lines.encoding_of(onto.data), three_way.text_lines(order) or []
    versions = [base, ours, theirs]
    versions = versions if blocks.has_sections(path) else blocks.settled(versions, shown)
    for finer in ("", path):
        if versions[1] != versions[2]:
            versions = _Weave(shown, joins).settled(versions, finer)
    modes = (before or onto, onto, after)
    settled = [
        replace(each, data=lines.join(text, encoding)) for each, text in zip(modes, versions, strict=True)
    ]
    if _has_rewritten_line(versions, path):
        return three_way.merge_lines(*settled)
    merged = _by_words(path, settled, shown, joins)
    if not merged.clashes and not _is_broken(path, merged.content, (ours, theirs)):
        return merged
    # Settling by lines may have lost a comma, which a merge by words keeps.
    if before and settled != list(modes):
        again = _by_words(path, modes, shown, joins)
        if not again.clashes and not _is_broken(path, again.content, (ours, theirs)):
            return again
    return merged if merged.clashes else Merged(onto, (Clash(),))


def _by_words(path: str, versions: Sequence[Content], order: Items, joins: bool) -> Merged:
    """The merge of a base, ours and theirs, in which both sides may add to one list."""
    merged, texts = (
        three_way.merge_words(*versions, path=path),
        [three_way.text_lines(each) or [] for each in versions],
    )
    for split in (_list_items, _words) if merged.clashes else ():
        _, ours, theirs = _Weave(split(order), joins, by_words=True).settled(list(map(split, texts)))
        if ours == theirs and merged.content:
            data = lines.join(["".join(ours)], lines.encoding_of(merged.content.data))
            return Merged(replace(merged.content, data=data))
    return merged


def word_counts(content: Content | None) -> Counter[str]:
    """Versions that differ only in order, layout and separators have the same counts."""
    return Counter(re.findall(r"\w+", "".join(three_way.text_lines(content) or ())))


def _has_rewritten_line(versions: Sequence[Items], path: str) -> bool:
    """Whether a side has kept no word of some lines, so that the other's words among those mean nothing there."""
    base, ours, theirs = versions
    for side, other in ((ours, theirs), (theirs, ours)) if ours != theirs else ():
        # A line that has only gained a comma has none of the other's words.
        kept = {line.rstrip().rstrip(",") for line in other}
        for each in replacements(base, side, path, is_ours=True):
            old = base[each.old.start : each.old.stop]
            is_touched = any(line.rstrip().rstrip(",") not in kept for line in old)
            if is_touched and _names(old) and _names(old).isdisjoint(_names(each.new)):
                return True
    return False


def _names(text: Sequence[str]) -> set[str]:
    return set(re.findall(r"\w+", "".join(text)))


def _is_broken(path: str, merged: Content | None, sides: Sequence[Items]) -> bool:
    text = "".join(three_way.text_lines(merged) or ())
    return not trees.parses(path, text) and all(trees.parses(path, "".join(each)) for each in sides)


def _tokens(text: Items) -> Counter[str]:
    return Counter(each for each in _words(text) if not words.is_separator(each))


def _words(text: Items) -> Items:
    return words.split("".join(text))


def _list_items(text: Items) -> Items:
    """Like ``_words``, but a comma and the item behind it are one. A diff cannot then pair up the ends of two items."""
    found: Items = []
    depth = -1  # of brackets in the item; negative outside one
    for word in _words(text):
        depth = (
            -1
            if word.endswith("\n")
            else depth + (word in words.OPENERS and depth >= 0) - (word in words.CLOSERS)
        )
        if word == "," and depth <= 0:
            found.append(word)
            depth = 0
        elif depth >= 0:
            found[-1] += word
        else:
            found.append(word)
    return found


@dataclass(frozen=True)
class _Weave:
    order: Items
    joins: bool
    by_words: bool = False

    def settled(self, versions: Sequence[Items], path: str = "") -> list[Items]:
        """The base, ours and theirs, made equal wherever they can be merged. A ``path`` divides hunks finely."""
        base, ours, theirs = versions
        changes = [
            *replacements(base, ours, path, is_ours=True),
            *replacements(base, theirs, path, is_ours=False),
        ]
        results: list[Items] = [[], [], []]
        done = 0
        for span, group in _groups(changes):
            sides = [
                replaced(base, span, [each for each in group if each.is_ours == side])
                for side in (True, False)
            ]
            was, merged = base[span.start : span.stop], self._merged(base, span, group, *sides)
            for result, items in zip(results, (was, *sides), strict=True):
                result += base[done : span.start] + (items if merged is None else merged)
            done = span.stop
        return [result + base[done:] for result in results]

    def _merged(
        self, base: Items, span: range, group: list[Replacement], ours: Items, theirs: Items
    ) -> Items | None:
        was = base[span.start : span.stop]
        if ours in (was, theirs) or theirs == was:
            return theirs if ours == was else ours
        for part, whole in ((ours, theirs), (theirs, ours)):
            if not self.by_words and _is_on_the_way(was, part, whole):
                return whole
        if not span:
            return self._joined(ours, theirs)
        if self.by_words:
            return None
        inserted = _between_deleted_lines(base, group)
        return self._as_in_order(was, ours, theirs) if inserted is None else inserted

    def _as_in_order(self, was: Items, ours: Items, theirs: Items) -> Items | None:
        """The lines of ``order`` that have just the words of both changes, as a signature with two new parameters."""
        wanted = _tokens(ours) + _tokens(theirs)
        wanted.subtract(_tokens(was))
        is_plain = all(side and side[0].strip() and side[-1].strip() for side in (ours, theirs))
        is_new = wanted not in (_tokens(ours), _tokens(theirs)) and min(wanted.values(), default=-1) >= 0
        for start in range(len(self.order)) if is_plain and is_new else ():
            found: Counter[str] = Counter()
            for stop in range(start, len(self.order)):
                found += _tokens(self.order[stop : stop + 1])
                if found == wanted:
                    return self.order[start : stop + 1]
                if not found or not found <= wanted:
                    break
        return None

    def _joined(self, ours: Items, theirs: Items) -> Items | None:
        if self.by_words and not any(
            all(_edge(each, at) == "," for each in (ours, theirs)) for at in (0, -1)
        ):
            return None
        order = self._line_with(ours + theirs) if self.by_words else self.order
        plain, reverse = (self._one_after(*sides) for sides in ((ours, theirs), (theirs, ours)))
        for joined in (plain, reverse):
            if _is_subsequence(list(filter(_has_word, joined)), order):
                return joined
        are_whole = not self.by_words or all(each.startswith(",") for each in ours + theirs)
        interleaved = (
            (_nested(ours, theirs, order) or _interleaved(ours, theirs, order)) if are_whole else None
        )
        return interleaved or (plain if self.joins else None)

    def _one_after(self, first: Items, second: Items) -> Items:
        """Where both have spread an empty list over lines, one line end stands between their items."""
        while self.by_words and second[0].endswith("\n") and len(first) > 1 and words.is_space(first[-1]):
            first = first[:-1]
        return first + second

    def _line_with(self, inserted: Items) -> Items:
        """The line of ``order`` that has all these words, or else all of it. Other lines use them in any order."""
        wanted, start = set(filter(_has_word, inserted)), 0
        for stop in (at + 1 for at, word in enumerate(self.order) if word.endswith("\n")):
            if wanted.issubset(self.order[start:stop]):
                return self.order[start:stop]
            start = stop
        return self.order


def _groups(changes: list[Replacement]) -> list[tuple[range, list[Replacement]]]:
    """Changes belong together if they overlap, insert at one place, or touch and write the same line."""
    groups: list[tuple[range, list[Replacement]]] = []
    for change in sorted(changes, key=lambda each: (each.old.start, each.old.stop)):
        span, group = groups[-1] if groups else (range(-1, -1), [])
        others = {item for each in group if each.is_ours != change.is_ours for item in each.new}
        is_repeated = change.old.start == span.stop and any(map(_has_word, others.intersection(change.new)))
        if change.old.start < span.stop or span.start == change.old.stop or is_repeated:
            groups[-1] = range(span.start, max(span.stop, change.old.stop)), [*group, change]
        else:
            groups.append((change.old, [change]))
    return groups


def _is_on_the_way(was: Items, part: Items, whole: Items) -> bool:
    """Whether ``whole`` has every change of ``part``. To rewrite a line is not to delete it and more."""
    if diff.distance(was, part) + diff.distance(part, whole) != diff.distance(was, whole):
        return False
    return any(map(_has_word, Counter(part) - Counter(was))) or _is_subsequence(whole, was)


def _between_deleted_lines(base: Items, group: list[Replacement]) -> Items | None:
    """What stays where lines are only deleted, and others are inserted between them. None for any other changes."""
    insertions, others = ([each for each in group if bool(each.old) == side] for side in (False, True))
    if any(each.new for each in others) or len({each.old.start for each in insertions}) < len(insertions):
        return None
    deleted = base[others[0].old.start : others[0].old.stop]
    return [line for each in insertions for line in _spaced_like(list(each.new), deleted)]


def _spaced_like(block: Items, deleted: Items) -> Items:
    """A diff puts a block's blank lines above or below it as it likes. They must be where the deleted block's were."""
    for _ in block:
        if not deleted[0].strip() and not block[-1].strip():
            block = [block[-1], *block[:-1]]
        elif deleted[0].strip() and not deleted[-1].strip() and not block[0].strip():
            block = [*block[1:], block[0]]
    return block


def _nested(ours: Items, theirs: Items, order: Items) -> Items | None:
    """One side whole inside the other, where ``order`` has both seams. So functions that end alike stay whole."""
    seams = set(pairwise(order))
    for outer, inner in ((ours, theirs), (theirs, ours)):
        for at in range(1, len(outer)):
            is_seam = {(outer[at - 1], inner[0]), (inner[-1], outer[at])} <= seams
            if is_seam and _is_subsequence(joined := outer[:at] + inner + outer[at:], order):
                return joined
    return None


def _interleaved(ours: Items, theirs: Items, order: Items) -> Items | None:
    """The lines of both as they stand in ``order``, if that has them all. They share only a line that it has once."""
    places: set[int] = set()
    for side in (ours, theirs):
        matched = diff.matches(side, order)
        shared = (order[at] for at in places.intersection(matched.values()))
        if len(matched) < len(side) or any(_has_word(line) and order.count(line) > 1 for line in shared):
            return None
        places.update(matched.values())
    return [order[at] for at in sorted(places)]


def _edge(items: Items, at: int) -> str:
    return "".join(items).strip()[at:][:1]


def _is_subsequence(part: Items, whole: Items) -> bool:
    remaining = iter(whole)
    return all(item in remaining for item in part)


def _has_word(item: str) -> bool:
    return any(map(str.isalnum, item))
