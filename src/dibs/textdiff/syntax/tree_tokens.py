"""Lines as the tokens of their syntax tree, so that two texts with the same tokens have the same tree.

Spacing and optional punctuation give no token. What they would have said is given by marks instead: where a
statement ends, how deep it is indented, and where an operation starts and ends.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from dibs.textdiff.syntax.languages import YAML, Language, selects
from dibs.textdiff.syntax.spellings import HOLE, WRAP, verbatim

if TYPE_CHECKING:
    from tree_sitter import Node

# No token of a text has anything after a line end.
_OPEN, _CLOSE, _END, _DEPTH = "\n(", "\n)", "\n;", "\n>"
_BRACKETS = {"(": ")", "{": "}"}
_CLOSERS = {")", "]", "}", ">"}
_PIECES = re.compile(r"\w+|[ \t]+|.", re.DOTALL)
_JSX_SPACES = (b'{" "}', b"{' '}")
_KEEPS_BLANK_LINES = re.compile(rb"[|>]\d?\+")


@dataclass(frozen=True, slots=True)
class _Role:
    """Which of the language's fields select a node."""

    respell: Callable[[str], str] | None
    statements: bool
    indented: bool
    spaced: bool
    interpolations: bool
    optional: bool
    optional_if_empty: bool
    lists: bool
    tuples: bool
    groupings: bool
    operations: bool
    binding: bool


@lru_cache(maxsize=20_000)
def _role(language: Language, parent: str, previous: str, kind: str) -> _Role:
    place = parent, previous, kind
    respell = next((each for selectors, each in language.texts.items() if selects(selectors, *place)), None)
    return _Role(respell, *(selects(getattr(language, each.name), *place) for each in fields(_Role)[1:]))


class _Visit(NamedTuple):
    node: "Node"
    role: _Role
    before: tuple[str, ...] = ()  # marks that go with its first token
    after: tuple[str, ...] = ()  # and with its last
    depth: int = 0
    is_bound: bool = False  # its parent is one of the language's ``binding``


class _Text(NamedTuple):
    at: int  # a byte on its first line
    tokens: Sequence[str]


def by_line(language: Language, source: bytes, root: "Node", starts: Sequence[int]) -> list[list[str]]:
    """The tokens of the lines that start at these bytes. The last of ``starts`` is where the last line ends."""
    found: list[list[str]] = [[] for _ in starts[1:]]
    if not found:
        return found
    for at, tokens in _TreeWalk(language, source, range(starts[0], starts[-1])).texts(root):
        line = bisect_right(starts, at) - 1 if at >= starts[0] else -source.count(b"\n", at, starts[0])
        for token in tokens:
            if 0 <= line < len(found) and token != WRAP:
                found[line].append(token)
            line += token in ("\n", WRAP)
    if language is YAML:
        _add_kept_blank_lines(found, source, root, starts)
    return found


def _add_kept_blank_lines(found: list[list[str]], source: bytes, root: "Node", starts: Sequence[int]) -> None:
    """The blank lines after a ``|+`` or ``>+`` block are part of its value, but not of its node."""
    for is_blank, group in groupby(range(len(found)), lambda line: not found[line]):
        rows = list(group)
        last = starts[rows[0]] - 1
        while last >= 0 and source[last] in b" \t\n":
            last -= 1
        node = root.named_descendant_for_byte_range(last, last + 1) if is_blank and last >= 0 else None
        if node and node.type == "block_scalar" and _KEEPS_BLANK_LINES.match(source, node.start_byte):
            for line in rows:
                found[line].append("\n")


class _TreeWalk:
    """Visits only the nodes that reach into a span of bytes, so that it costs in proportion to the span."""

    def __init__(self, language: Language, source: bytes, span: range) -> None:
        self._language, self._source, self._span = language, source, span

    def texts(self, root: "Node") -> Iterator[_Text]:
        pending: list[_Visit | _Text] = [_Visit(root, _role(self._language, "", "", root.type))]
        while pending:
            step = pending.pop()
            if isinstance(step, _Text):
                yield step
            elif step.node.type == "jsx_expression" and step.node.text in _JSX_SPACES:
                yield _Text(step.node.start_byte, " ")
            elif step.role.respell or not step.node.child_count:
                pending += reversed(list(self._leaf(step)))
            else:
                pending += reversed(list(self._branch(step)))

    def _leaf(self, visit: _Visit) -> Iterator[_Visit | _Text]:
        node, role = visit.node, visit.role
        start, end = node.start_byte, node.end_byte
        if not node.is_named:
            yield _Text(start, (*visit.before, *filter(None, [self._text(start, end)]), *visit.after))
            return
        holes = [each for each in node.children if self._role_in(node, each).interpolations]
        starts, ends = (
            [start, *(each.end_byte for each in holes)],
            [*(each.start_byte for each in holes), end],
        )
        text = (role.respell or verbatim)(HOLE.join(map(self._text, starts, ends)))
        yield _Text(start, (*visit.before, _OPEN) if role.operations else visit.before)
        for at, (part, offset) in enumerate(zip(text.split(HOLE, len(holes)), starts, strict=False)):
            if at:
                yield _Visit(holes[at - 1], self._role_in(node, holes[at - 1]), depth=visit.depth)
            yield _Text(offset, _PIECES.findall(part))
        yield _Text(max(start, end - 1), (_CLOSE, *visit.after) if role.operations else visit.after)

    def _branch(self, visit: _Visit) -> Iterator[_Visit | _Text]:
        node, before, after = visit.node, visit.before, visit.after
        children = _Children(self._language, visit)
        first, last = children.first_needed(1), children.first_needed(-1)
        if visit.role.operations and (first != last or first is None):
            before, after = (*before, _OPEN), (_CLOSE, *after)
        if first is None:
            yield _Text(node.start_byte, before + after)
        nodes = children.nodes
        start = bisect_right(nodes, self._span.start, key=lambda each: each.end_byte)
        stop = bisect_left(nodes, self._span.stop, key=lambda each: each.start_byte)
        done = nodes[start - 1].end_byte if start else node.start_byte
        for at in range(start, stop):
            child, role = nodes[at], children.role(at)
            opening, closing, depth = before if at == first else (), after if at == last else (), visit.depth
            if done < child.start_byte:
                yield from self._gap(done, child.start_byte)
                if role.spaced:
                    opening += (" ",)
            done = child.end_byte
            if children.is_optional(at):
                continue
            if child.is_named and not child.is_extra:
                if role.statements:
                    closing = (_END, *closing)
                if role.indented:
                    depth += 1
                    opening += (f"{_DEPTH}{depth} {self._misalignment(child, nodes[first or 0])}",)
            yield _Visit(child, role, opening, closing, depth, visit.role.binding)
        yield from self._gap(done, nodes[stop].start_byte if stop < len(nodes) else node.end_byte)

    def _gap(self, start: int, end: int) -> Iterator[_Text]:
        """A grammar may leave text out of a node's children."""
        if self._source[start:end].replace(b"\\\n", b"").strip():
            yield _Text(start, _PIECES.findall(self._text(start, end)))

    def _misalignment(self, node: "Node", first: "Node") -> int:
        """How far a statement's line is indented beyond its block. Python's grammar lets that error pass."""
        own, block = (
            self._source[self._source.rfind(b"\n", 0, each.start_byte) + 1 : each.start_byte]
            for each in (node, first)
        )
        return 0 if own.strip() else len(own) - len(block)

    def _role_in(self, parent: "Node", child: "Node") -> _Role:
        return _role(self._language, parent.type, "", child.type)

    def _text(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")


class _Children:
    """One node's children, and which of them a formatter may add or remove."""

    def __init__(self, language: Language, parent: _Visit) -> None:
        self._language, self._parent, self._kind = language, parent, parent.node.type
        self.nodes = parent.node.children
        self._has_optional_brackets = parent.role.groupings and self._only_groups()

    def role(self, at: int) -> _Role:
        return _role(self._language, self._kind, self._kind_beside(at, -1), self.nodes[at].type)

    def first_needed(self, step: int) -> int | None:
        """From the front or the back, the first child that is neither optional nor a comment."""
        for at in range(len(self.nodes))[::step]:
            if not self.nodes[at].is_extra and not self.is_optional(at):
                return at
        return None

    def is_optional(self, at: int) -> bool:
        node, role = self.nodes[at], self.role(at)
        if role.optional or (role.optional_if_empty and not node.named_child_count):
            return True
        if self._has_optional_brackets and at in (0, len(self.nodes) - 1):
            return True
        return node.type == "," and self._parent.role.lists and self._is_trailing_comma(at)

    def _is_trailing_comma(self, at: int) -> bool:
        if self._kind_beside(at, 1) not in _CLOSERS or self._kind_beside(at, -1) in (",", "["):
            return False  # after another comma, it makes a hole in an array
        return not self._parent.role.tuples or any(each.type == "," for each in self.nodes[:at])

    def _only_groups(self) -> bool:
        if _BRACKETS.get(self.nodes[0].type) != self.nodes[-1].type:
            return False
        inside = [at for at in range(1, len(self.nodes) - 1) if not self.nodes[at].is_extra]
        if self.nodes[0].type == "{":  # a block is its value only if it holds no statement
            return len(inside) == 1 and not _ends_in_semicolon(self._language, self.nodes[inside[0]])
        return not self._parent.is_bound or all(self.role(at).operations for at in inside)

    def _kind_beside(self, at: int, step: int) -> str:
        at += step
        while 0 <= at < len(self.nodes) and self.nodes[at].is_extra:
            at += step
        return self.nodes[at].type if 0 <= at < len(self.nodes) else ""


def _ends_in_semicolon(language: Language, node: "Node") -> bool:
    kinds = ["", "", *(each.type for each in node.children[-2:])]
    return kinds[-1] == ";" and not _role(language, node.type, kinds[-2], ";").optional
