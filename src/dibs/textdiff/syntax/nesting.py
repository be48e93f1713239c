"""The blocks and the lists that enclose a place in a file. All places are indexes of characters in its text."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from dibs.textdiff.syntax import trees
from dibs.textdiff.syntax.languages import Language, language_of, selects

if TYPE_CHECKING:
    from tree_sitter import Node

_OPENERS, _CLOSERS = {"(", "[", "{", "<"}, {")", "]", "}", ">"}


@dataclass(frozen=True)
class CodeBlock:
    """Statements or entries that belong to what opens them, such as a function, an ``if`` or a key."""

    opening: range  # from the start of that to the body
    body: range


@dataclass(frozen=True)
class CommaList:
    """Items with at least one comma among them."""

    items: tuple[range, ...]
    commas: tuple[int, ...]
    may_end_in_comma: bool
    single_item_needs_comma: bool


class Nesting:
    """For one text. If that does not parse, nothing encloses any place."""

    def __init__(self, path: str, text: str) -> None:
        self._language, self._root = language_of(path), trees.sound_tree(path, text)
        widths = (len(trees.encode(character)) for character in text)
        self._offsets = range(len(text) + 1) if text.isascii() else list(accumulate(widths, initial=0))

    def around(self, place: range) -> list[CodeBlock | CommaList]:
        """From the innermost outwards."""
        if not self._language or not self._root:
            return []
        node = self._root.descendant_for_byte_range(self._offsets[place.start], self._offsets[place.stop])
        return list(self._enclosing(self._language, node))

    def _enclosing(self, language: Language, node: "Node | None") -> Iterator[CodeBlock | CommaList]:
        while node:
            parent, previous = node.parent, node.prev_sibling
            kinds = parent.type if parent else "", previous.type if previous else "", node.type
            if items := _items([each for each in node.children if not each.is_extra]):
                yield CommaList(
                    tuple(self._span(each[0].start_byte, each[-1].end_byte) for each in items),
                    tuple(self._index(each.start_byte) for each in node.children if each.type == ","),
                    selects(language.lists, *kinds)
                    and any(each.type in _CLOSERS for each in node.children[-1:]),
                    selects(language.tuples, *kinds),
                )
            if parent and selects(language.blocks, *kinds):
                yield CodeBlock(self._span(parent.start_byte, node.start_byte), self._span(*node.byte_range))
            node = parent

    def _span(self, start: int, end: int) -> range:
        return range(self._index(start), self._index(end))

    def _index(self, byte: int) -> int:
        return min(bisect_left(self._offsets, byte), len(self._offsets) - 1)


def _items(nodes: list["Node"]) -> list[list["Node"]]:
    """Without brackets, as in an import, the list starts just before its first comma and ends just after its last."""
    commas = [at for at, each in enumerate(nodes) if each.type == ","]
    if not commas:
        return []
    start, stop = commas[0] - 2, commas[-1] + 2
    if nodes[0].type in _OPENERS and nodes[-1].type in _CLOSERS:
        start, stop = 0, len(nodes) - 1
    elif not any(each.is_named for each in nodes[commas[-1] + 1 : stop]):
        stop -= 1
    return [item for before, after in pairwise([start, *commas, stop]) if (item := nodes[before + 1 : after])]
