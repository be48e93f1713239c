"""Whether a merge has put a change into another function, table or block than the one that it was made in.

A diff pairs up equal lines wherever they stand, so a merge can be clean and still do that. The result shows it: a block
that is as neither side has it must be one that both sides have changed, and that both know by the same name.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import product, zip_longest
from typing import NamedTuple

from dibs.textdiff import diff, outline
from dibs.textdiff.outline import NestedLine, Siblings, Statement

_COMMENT = re.compile(r"\s*(#(?!\[)|//)")
_LINES_PER_DIFFERENCE = 10  # a renamed block's body may gain or lose one line in this many

_Versions = list[list[Statement]]  # of one block, starting with the base, ours and theirs


class Stray(NamedTuple):
    """The lines of each side that are at stake."""

    ours: range
    theirs: range


def find(path: str, base: list[str], ours: list[str], theirs: list[str], merged: list[str]) -> Stray | None:
    # An old comment may be a heading, below which both sides are free to add.
    headings = set(filter(_COMMENT.match, {*base, *set(ours).intersection(theirs)}))
    written = {*ours, *theirs}
    pending = [outline.nested_lines(path, (base, ours, theirs, merged), without=headings)]
    touching = cache(partial(touching_places, base, ours, theirs))
    while pending:
        in_base, in_ours, in_theirs, in_merged = (
            Siblings(outline.statements(rows)) for rows in pending.pop()
        )
        level = _Level(in_base, in_ours, in_theirs, in_merged, touching)
        for versions in level.contested():
            if _is_doubled_or_revived(*versions):
                return level.stray(versions[-1][0])
            *texts, result = map(_text, versions)
            if len(set(texts)) == len(texts) and result in texts:
                pending.append(_bodies(versions))  # one side's changes are missing, or the other has them too
        for blend in level.blends(written):
            if block := level.same_block(blend) or level.renamed_block(blend):
                pending.append(_bodies([*block, [blend]]))
            # Both may have reworded the first line of an `if`, which leaves it no name to go by.
            elif (blend.is_definition or blend.first_line in written) and not level.wraps_old_lines(blend):
                return level.stray(blend)
    return None


def touching_places(base: list[str], ours: list[str], theirs: list[str]) -> set[int]:
    """The places in the base where git would see a conflict."""
    first, second = (
        {at for hunk in diff.hunks(base, side) for at in range(hunk.old.start, hunk.old.stop + 1)}
        for side in (ours, theirs)
    )
    return first & second


@dataclass
class _Level:
    """The statements of a file, or of one block's body, in each version."""

    base: Siblings
    ours: Siblings
    theirs: Siblings
    merged: Siblings
    touching: Callable[[], set[int]]  # see ``touching_places``

    def contested(self) -> Iterator[_Versions]:
        """In each version, the definitions of one name, unless all have them alike."""
        for statement in {each.name: each for each in self.merged if each.body}.values():
            versions = [
                each.named_like(statement) for each in (self.base, self.ours, self.theirs, self.merged)
            ]
            if len(set(map(_text, versions))) > 1 and all(
                each.body and each.is_definition for each in versions[-1]
            ):
                yield versions

    def blends(self, written: set[str]) -> Iterator[Statement]:
        """What the merge has beyond the sides. A single line counts only if it has come from another block."""
        base, ours, theirs, merged = (
            Counter(each.text for each in version)
            for version in (self.base, self.ours, self.theirs, self.merged)
        )
        for each, below in zip_longest(self.merged, self.merged[1:]):
            is_amid_comments = below and _COMMENT.match(each.first_line) and _COMMENT.match(below.first_line)
            is_judged = len(each.rows) > 1 or (each.first_line in written and not is_amid_comments)
            if is_judged and merged[each.text] > _at_most(
                base[each.text], ours[each.text], theirs[each.text]
            ):
                yield each

    def same_block(self, blend: Statement) -> _Versions | None:
        """A block that both sides have changed. If there were several of its name, none may have gone."""
        ours, theirs = (self._changed(side).named_like(blend) for side in (self.ours, self.theirs))
        was, *counts = (len(each.named_like(blend)) for each in (self.base, self.ours, self.theirs))
        return (
            [self._gone.named_like(blend), ours, theirs] if ours and theirs and was <= min(counts) else None
        )

    def renamed_block(self, blend: Statement) -> _Versions | None:
        """A block that one side has changed, and whose body the other has put under a new first line."""
        for renamer, writer in ((self.ours, self.theirs), (self.theirs, self.ours)):
            for new, old in product(self._changed(renamer).named_like(blend), self._gone):
                rest, edited = renamer.named_like(old), self._changed(writer).named_like(old)
                if edited and new not in rest and self._is_renamed(old, [*rest, new], renamer):
                    return [[old], [new], edited] if renamer is self.ours else [[old], edited, [new]]
        return None

    def wraps_old_lines(self, blend: Statement) -> bool:
        """Whether a side has put it around lines that both have changed, as a new ``try`` is."""
        gone = {each.text for each in self._gone}
        around = (each for side in self._changes for each in side.named_like(blend))
        return any(inner.text in gone for each in around for inner in outline.statements(each.body))

    def stray(self, found: Statement) -> Stray:
        def at_stake(side: Siblings) -> range:
            changed = self._changed(side)
            lost = [each for each in changed if each.body and not self.merged.named_like(each)]
            some = changed.named_like(found) or lost or side.named_like(found)
            return some[0].span if some else range(0)

        return Stray(at_stake(self.ours), at_stake(self.theirs))

    def _is_renamed(self, old: Statement, parts: list[Statement], renamer: Siblings) -> bool:
        """Only a body that is kept tells a rename or a split from a replacement.

        That is no proof. So a definition needs a line that no other has, and git too must see no conflict in it.
        """
        was = _body([old])
        if diff.distance(was, _body(parts)) * _LINES_PER_DIFFERENCE > len(was):
            return False
        if not old.is_definition:
            return True
        others = _body([each for each in self.base + renamer if each not in (old, *parts)])
        return not set(was).issubset(others) and self.touching().isdisjoint([*old.span, old.span.stop])

    def _changed(self, side: Siblings) -> Siblings:
        """What the side has written, and the merge lacks."""
        return self._changes[side is self.theirs]

    @cached_property
    def _changes(self) -> list[Siblings]:
        return [_without(side, self.base, self.merged) for side in (self.ours, self.theirs)]

    @cached_property
    def _gone(self) -> Siblings:
        return _without(self.base, self.ours, self.theirs)


def _is_doubled_or_revived(
    base: list[Statement], ours: list[Statement], theirs: list[Statement], merged: list[Statement]
) -> bool:
    """To a diff, a side that moves a definition deletes it. So it may come twice, or undo the other's deletion."""
    if len(merged) > _at_most(len(base), len(ours), len(theirs)):
        return True
    texts = [_text(ours), _text(theirs)]
    if len(base) != 1 or texts.count(_text(merged)) != 1:
        return False
    kept = set(base[0].lines).intersection(merged[0].lines)
    is_moved = 2 * len(kept) > len({*base[0].lines, *merged[0].lines})  # and not written anew
    return is_moved and not all(line in text for line in kept for text in texts)


def _at_most(base: int, ours: int, theirs: int) -> int:
    """How often a merge may have what the base and the sides have so often."""
    return max(ours, theirs, ours + theirs - base)


def _text(statements: list[Statement]) -> str:
    return "".join(each.text for each in statements)


def _bodies(versions: _Versions) -> list[list[NestedLine]]:
    return [[row for each in statements for row in each.body] for statements in versions]


def _without(statements: Siblings, *others: Siblings) -> Siblings:
    """Those whose text each of the others has less often."""
    own, *counts = (Counter(each.text for each in version) for version in (statements, *others))
    return Siblings(each for each in statements if all(other[each.text] < own[each.text] for other in counts))


def _body(statements: Sequence[Statement]) -> list[str]:
    return [row.text.strip() for each in statements for row in each.body]
