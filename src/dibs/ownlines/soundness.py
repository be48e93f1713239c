"""Whether some of a file's changes still make sense without the others. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from dibs.ownlines import selection
from dibs.ownlines.selection import Part, Reason, Tangle
from dibs.textdiff import blocks, lines, words
from dibs.textdiff.content import Content
from dibs.textdiff.syntax import trees
from dibs.worklog.blame.line_authors import Line, Word
from dibs.worklog.blame.renamed_names import has_name
from dibs.worklog.uncommitted import FileBlame

_LINES_COMPARED = 50


def tangles(part: Part) -> list[Tangle]:
    """Why the base with just these changes would be broken, though the working file is not."""
    if part.blame.is_whole or not part.lines or not part.rest().lines:
        return []
    return list(inside_others_blocks(part)) or list(_not_parsing(part))


def ahead_of_their_carriers(part: Part, others: Sequence[Part]) -> Iterator[Tangle]:
    """The changes that a neighbour's rename or move has carried along, while that is among the ``others``."""
    for carrier, group in groupby(filter(part.has, part.blame.pieces), lambda each: each.carried_by):
        if carrier:
            carried = list(group)
            name, authors = carrier.old_name, carrier.revision.authors
            pending = (
                line
                for other in others
                if name or other.blame.path == carrier.old_path
                for line in other.blame.lines
                if not line.present and other.touches(line) and (not name or has_name(line.text, name))
                if any(each.authors == authors for each in line.revisions)
            )
            if next(pending, None):
                movers = part.blame.log.authors_of(carrier.revision)
                reason = Reason.RENAMED if name else Reason.MOVED
                yield selection.tangle_at(part.blame, carried, reason, others=movers)


def breaks_the_syntax(blame: FileBlame, content: Content | None) -> bool:
    """Whether this content does not parse, though the working file does, and so does the base if there is one."""

    def parses(version: Content) -> bool:
        return trees.parses(blame.path, lines.decode(version.data) or "")

    versions = [each for each in (blame.current, blame.base) if each]
    if not content or not blame.current or content in versions:
        return False
    return not parses(content) and all(map(parses, versions))


def inside_others_blocks(part: Part) -> Iterator[Tangle]:
    """The new lines that were written beneath a neighbour's new line, and are indented deeper than it."""
    rows = _rows(part.blame)
    inside: dict[int, list[Line]] = defaultdict(list)
    enclosing: list[int] = []
    for at, row in enumerate(rows):
        # The last line of a signature goes on from its first.
        while enclosing and rows[enclosing[-1]].indent >= row.indent + row.is_closing:
            enclosing.pop()
        own = [each for each in row.new if part.has(each)]
        opening = rows[enclosing[-1]] if enclosing else None
        if own and opening and opening.new and not part.has(opening.new[0]):
            is_later = _written(opening.new[:1])[0] < _written(own)[-1]
            if is_later and not row.was_begun and _is_new(part.blame, row) and _is_new(part.blame, opening):
                inside[enclosing[-1]] += own
        if not row.is_closing:
            enclosing.append(at)
    for at, own in inside.items():
        block = _block(part.blame, rows, at)
        if not _ends_the_function_above(part, rows, at, block):
            yield selection.tangle_at(
                part.blame, own, Reason.INSIDE, selection.of_lines(part.blame, block) - part
            )


@dataclass(frozen=True)
class _Row:
    """A line of the working file that has a depth, and so is not blank."""

    at: int  # in the blame's lines
    line: Line
    indent: int
    pieces: Sequence[Line]  # but for separators
    new: Sequence[Line]  # the same, if the base has none of its names

    @property
    def is_closing(self) -> bool:
        return self.line.text.lstrip().startswith((")", "]"))

    @property
    def was_begun(self) -> bool:
        """Whether it opens a bracket of the base, and so is an old line even if its names are new."""
        return any(not each.changed and each.text in words.OPENERS for each in self.pieces[-1:])


def _rows(blame: FileBlame) -> list[_Row]:
    by_line = defaultdict(list)
    for piece in blame.pieces:
        if piece.present and not (isinstance(piece, Word) and words.is_separator(piece.text)):
            by_line[piece.line_index].append(piece)
    rows = []
    for at, line in enumerate(blame.lines):
        if line.present and (indent := blocks.depth_of(blame.path, line.text)) is not None:
            pieces = by_line[line.index]
            is_old = any(not each.changed and words.is_name(each.text) for each in pieces)
            new = [] if is_old else [each for each in pieces if each.changed]
            rows.append(_Row(at, line, indent, pieces, new))
    return rows


def _written(pieces: Sequence[Line]) -> list[int]:
    return sorted(each.number for piece in pieces for each in piece.revisions) or [0]


def _is_new(blame: FileBlame, row: _Row) -> bool:
    """Whether no deleted line of the base beside it has at least half of the same names."""
    if row.line.passage:
        return True
    names = _names([row.line])
    above = takewhile(
        lambda line: line.changed, reversed(blame.lines[max(row.at - _LINES_COMPARED, 0) : row.at])
    )
    below = takewhile(lambda line: line.changed, blame.lines[row.at : row.at + _LINES_COMPARED])
    for line in (line for line in (*above, *below) if not line.present):
        earlier = _names([line])
        is_replaced = {each.number for each in line.revisions} & {each.number for each in row.line.revisions}
        if is_replaced and 2 * len(names & earlier) >= max(min(len(names), len(earlier)), 1):
            return False
    return True


def _names(pieces: Iterable[Line]) -> set[str]:
    return {word for each in pieces for word in words.split(each.text) if words.is_name(word)}


def _ends_the_function_above(part: Part, rows: Sequence[_Row], opening: int, block: set[int]) -> bool:
    """Whether own lines come last in a neighbour's block, and use an own new parameter of the function above it.

    Two authors have then added to the same place, and the neighbour's block has only slipped in between.
    """
    body = [row for row in rows[opening:] if row.line.index in block and not row.is_closing]
    theirs = list(takewhile(lambda row: not any(map(part.has, row.pieces)), body))
    own = body[len(theirs) :]
    if not own or not all(any(map(part.has, row.pieces)) for row in own if row.indent > rows[opening].indent):
        return False
    above = (at for at in reversed(range(opening)) if rows[at].indent < own[0].indent)
    first = next(
        (at for at in above if all(map(part.has, rows[at].new)) and not rows[at].is_closing), opening
    )
    signature, depth = list[Line](), 0
    for row in rows[first:opening]:
        signature += row.pieces
        depth += row.line.text.count("(") - row.line.text.count(")")
        if depth <= 0:
            break
    parameters = _names(filter(part.has, signature)) - _names(row.line for row in theirs)
    in_base = _names(line for line in part.blame.lines if line.in_base)
    return bool((parameters - in_base) & _names(row.line for row in own))


def _block(blame: FileBlame, rows: Sequence[_Row], opening: int) -> set[int]:
    """The indexes of a block's lines, with its decorators, its closing line and the blank lines on one side."""
    first = last = opening
    while first and rows[first - 1].line.text.lstrip().startswith(("@", "#", "//")) and rows[first - 1].new:
        first -= 1
    for row in rows[opening + 1 :]:
        if row.indent <= rows[opening].indent and not row.line.text.lstrip().startswith(
            (*words.CLOSERS, "end")
        ):
            break
        last += row.indent >= rows[opening].indent
    start, stop = rows[first].at, rows[last].at + 1
    if start and blame.lines[start - 1].changed and not blame.lines[start - 1].text.strip():
        start = rows[first - 1].at + 1 if first else 0
    else:
        stop = rows[last + 1].at if last + 1 < len(rows) else len(blame.lines)
    return {line.index for line in blame.lines[start:stop] if line.present}


def _not_parsing(part: Part) -> Iterator[Tangle]:
    """It needs one neighbouring run of changes if that is enough, else those that it touches, else all."""
    blame, rest = part.blame, part.rest()
    if not breaks_the_syntax(blame, part.content()):
        return
    runs = (
        selection.of_lines(blame, {line.index for line in run})
        for is_changed, run in groupby(blame.lines, lambda line: line.changed)
        if is_changed
    )
    shared = [run for run in runs if run.lines & part.lines and run.lines & rest.lines]
    together = Part(blame, frozenset().union(*(run.lines for run in shared)))
    enough = (
        each
        for each in (*shared[:_LINES_COMPARED], together)
        if not breaks_the_syntax(blame, (part | each).content())
    )
    run = next(enough, part | rest)
    own = [each for each in blame.pieces if run.has(each) and part.has(each)]
    yield selection.tangle_at(blame, own, Reason.SYNTAX, run - part)
