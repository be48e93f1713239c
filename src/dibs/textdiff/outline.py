"""The statements of a text and their names, as its indents show them. That needs no grammar, nor a text that parses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from dibs.textdiff import blocks

_ABOVE_A_BLOCK = ("@", "#", "//")  # decorators, attributes and comments
_CLOSERS = (")", "]", "}")
_NAMED_WITHIN = 200  # characters of a line
_NAME = re.compile(
    r"""^\[.*\] | ^"?[\w.-]+"?(?=:) | ^impl\b.*\w  # a table, a key, or Rust's impl
    | \b(?:class|def|enum|fn|func|function|interface|module|struct|trait|type)\ (?P<defined>[\w.]+)
    | \b[\w.]+(?=\ =\ )
    | (?:(?<=^func\ )\(.*?\)\ )?  # Go's receiver
      \b(?!pub\()[\w.:]+\((?:["'`][^"'`]*)?  # with a test's title or a route""",
    re.VERBOSE,
)


class NestedLine(NamedTuple):
    at: int
    depth: int
    text: str


@dataclass(frozen=True, eq=False)
class Statement:
    """A line with the deeper lines below it, and with its decorators and its closing line."""

    rows: Sequence[NestedLine]

    @property
    def span(self) -> range:
        return range(self.rows[0].at, self.rows[-1].at + 1)

    @property
    def first_line(self) -> str:
        return self.rows[0].text

    @cached_property
    def lines(self) -> list[str]:
        return [_squeezed(row.text) for row in self.rows]

    @cached_property
    def text(self) -> str:
        return _squeezed("".join(row.text for row in self.rows))

    @cached_property
    def body(self) -> list[NestedLine]:
        return [row for row in self.rows if row.depth > self.rows[0].depth]

    @cached_property
    def name(self) -> tuple[str, ...]:
        """What it defines, as one item. For an ``if`` or the like, the words of its first line."""
        return _name_in(self._head)

    @property
    def is_definition(self) -> bool:
        """A call that is spread over lines has a name too, but defines nothing."""
        ends = {line.rstrip(";")[-1:] for line in self._outer_lines()}
        return bool(_NAME.search(self._head)) and not ends <= set("([,)")

    @property
    def _head(self) -> str:
        heads = (line for line in self._outer_lines() if not line.startswith(_ABOVE_A_BLOCK + _CLOSERS))
        return next(heads, "#")[:_NAMED_WITHIN]

    def _outer_lines(self) -> Iterator[str]:
        return (row.text.strip() for row in self.rows if row.depth <= self.rows[0].depth)


class Siblings(list[Statement]):
    """The statements of a file, or of one block's body."""

    def named_like(self, statement: Statement) -> list[Statement]:
        """A first line may have gained words at its end, as a condition or a list on one line does."""
        found = self._by_first_word.get(statement.name[0], ())
        return [each for each in found if all(map(str.__eq__, statement.name, each.name))]

    @cached_property
    def _by_first_word(self) -> dict[str, list[Statement]]:
        found: dict[str, list[Statement]] = {}
        for each in self:
            found.setdefault(each.name[0], []).append(each)
        return found


def nested_lines(path: str, versions: Sequence[list[str]], *, without: set[str]) -> list[list[NestedLine]]:
    """The lines of each version that have a depth."""
    depths = {line: blocks.depth_of(path, line) for line in set().union(*versions) - without}
    return [
        [
            NestedLine(at, depth, line)
            for at, line in enumerate(text)
            if (depth := depths.get(line)) is not None
        ]
        for text in versions
    ]


def statements(rows: Sequence[NestedLine]) -> Iterator[Statement]:
    """Decorators and comments go with a block that is right below them. Elsewhere each stands alone."""
    above: list[Sequence[NestedLine]] = []
    for group in _groups(rows):
        start = group[0].text.lstrip()
        is_above = start.startswith("@") or (len(group) == 1 and start.startswith(_ABOVE_A_BLOCK))
        if above and (above[-1][-1].at + 1 < group[0].at or (len(group) == 1 and not is_above)):
            yield from map(Statement, above)
            above = []
        above.append(group)
        if not is_above:
            yield Statement([row for each in above for row in each])
            above = []
    yield from map(Statement, above)


def _groups(rows: Sequence[NestedLine]) -> Iterator[Sequence[NestedLine]]:
    start = 0
    for at, row in enumerate(rows[1:], 1):
        depth = rows[start].depth
        if row.depth < depth or (row.depth == depth and not _goes_on(rows[at - 1], row)):
            yield rows[start:at]
            start = at
    if rows:
        yield rows[start:]


def _goes_on(above: NestedLine, row: NestedLine) -> bool:
    """Whether a line closes the block above it, or opens that block's body."""
    line = row.text.strip()
    if line == "{":
        return not above.text.rstrip().endswith(",")
    return line.startswith(_CLOSERS) or (line == "end" and above.depth > row.depth)


@lru_cache(maxsize=4096)  # the versions of a file have most lines in common
def _name_in(line: str) -> tuple[str, ...]:
    if found := _NAME.search(line):
        return (" ".join(re.findall(r"\w+", found["defined"] or found[0])),)
    return tuple(re.findall(r"^\W|\w+", line))


def _squeezed(text: str) -> str:
    """Without the layout and the commas, which a merge adjusts."""
    return "".join(text.split()).replace(",", "")
