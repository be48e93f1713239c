"""One file with only some of its changes, beside the working file, and the names in each. No I/O."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from dibs.agents.identity import Actor
from dibs.ownlines import selection
from dibs.ownlines.needs.sources import names_of_text, words_in
from dibs.ownlines.selection import Part
from dibs.textdiff import lines
from dibs.textdiff.content import Content, Mode
from dibs.textdiff.syntax.languages import has_names
from dibs.textdiff.syntax.names import FileNames
from dibs.worklog.blame.line_authors import Line


@dataclass(frozen=True)
class PartedFile:
    """Line numbers are the working file's, from 0. A row is a place among the blame's lines, deleted ones too."""

    part: Part

    @property
    def path(self) -> str:
        return self.part.blame.path

    @cached_property
    def missing(self) -> Part:
        return self.part.rest()

    @property
    def has_names(self) -> bool:
        return has_names(self.path) and bool(self.part.blame.current) and not self.part.blame.is_whole

    @cached_property
    def whole_names(self) -> FileNames | None:
        return names_in(self.path, self.part.blame.current)

    @cached_property
    def base_names(self) -> FileNames | None:
        return names_in(self.part.paths[0], self.part.blame.base)

    @cached_property
    def part_names(self) -> FileNames | None:
        return names_in(self.part.committed_path, self.part.content())

    @property
    def part_text(self) -> str:
        return lines.decode((self.part.content() or Content(b"")).data) or ""

    @cached_property
    def part_words(self) -> set[str]:
        return _added_words(self.part)

    @cached_property
    def missing_words(self) -> set[str]:
        return _added_words(self.missing)

    @cached_property
    def rows(self) -> Sequence[int]:
        """The row of each line of the working file."""
        return [row for row, line in enumerate(self.part.blame.lines) if line.present]

    def line(self, number: int) -> Line:
        return self.part.blame.lines[self.rows[number]]

    def is_written(self, number: int) -> bool:
        """Whether the part has this line, or a word in it."""
        return self.part.touches(self.line(number))

    def authors_of(self, number: int) -> list[Actor]:
        """Of the part's changes in this line."""
        return (selection.of_lines(self.part.blame, [self.line(number).index]) - self.missing).authors

    def is_missing(self, number: int) -> bool:
        return 0 <= number < len(self.rows) and self.missing.touches(self.line(number))

    def missing_in(self, numbers: Iterable[int]) -> Part:
        return self.missing_at(self.rows[each] for each in numbers)

    def missing_at(self, rows: Iterable[int]) -> Part:
        blame = self.part.blame
        return selection.of_lines(blame, {blame.lines[row].index for row in rows}) - self.part

    def rows_of(self, numbers: range) -> range:
        """Those lines, the deleted lines among them, and the deleted lines that the first has replaced."""
        every, start = self.part.blame.lines, self.rows[numbers.start]
        first = every[start]
        while start and not every[start - 1].present and _same_change(every[start - 1], first):
            start -= 1
        return range(start, self.rows[numbers[-1]] + 1)

    def blank_lines(self, start: int, step: int) -> list[int]:
        """The missing blank lines from this one on, upwards or downwards."""
        found = []
        while self.is_missing(start) and not self.line(start).text.strip():
            found.append(start)
            start += step
        return found

    def openings(self, number: int) -> list[int]:
        """The lines that open the blocks around this one, judged by their indentation, innermost first."""
        found, depth = [], _indent(self.line(number).text)
        for above in reversed(range(number)):
            if depth and (text := self.line(above).text).strip() and _indent(text) < depth:
                found.append(above)
                depth = _indent(text)
        return found

    def outermost_block(self, number: int) -> range:
        """The statement at the left margin that has this line, with its further clauses such as ``except``."""
        start = [number, *self.openings(number)][-1]
        later = (
            each for each in range(number + 1, len(self.rows)) if _starts_a_statement(self.line(each).text)
        )
        return range(start, next(later, len(self.rows)))


def names_in(path: str, content: Content | None) -> FileNames | None:
    text = lines.decode(content.data) if content and content.mode != Mode.SYMLINK else None
    return None if text is None else names_of_text(path, text)


def _added_words(part: Part) -> set[str]:
    return words_in(" ".join(each.text for each in part.blame.pieces if each.present and part.has(each)))


def _same_change(one: Line, other: Line) -> bool:
    return not {each.number for each in one.revisions}.isdisjoint(each.number for each in other.revisions)


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _starts_a_statement(text: str) -> bool:
    return not re.match(r"\s|[)\]}]|(else|elif|except|finally|end)\b", text)
