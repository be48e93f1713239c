"""Uncommitted lines keep their author when a neighbour moves the code around them to another file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from dibs.agents.identity import Actor
from dibs.git.run import try_git
from dibs.textdiff import diff
from dibs.worklog.blame import checkpoints
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_authors import Carrier, Line
from dibs.worklog.blame.line_history import Kind, LineHistory, Origin
from dibs.worklog.storage.revisions import Cause, FileLog, Revision

_FEWEST_LINES = 2  # with a word in them; one alone may well have been written twice


@dataclass(frozen=True)
class _RemovedLine:
    text: str  # without its indent
    writer: Revision | None  # if that is not by whoever removed it
    has_replaced_a_line: bool


@dataclass(frozen=True)
class _RemovedCode:
    """Lines that one revision took out of a file together, some of which a neighbour had written."""

    log: FileLog
    remover: Revision
    lines: Sequence[_RemovedLine]


class MovedLines:
    def __init__(self, contents: Contents, logs: Iterable[FileLog]) -> None:
        self._contents, self._logs = contents, logs
        self._committed: dict[str, set[str]] = {}

    def credited(self, log: FileLog, lines: Sequence[Line]) -> tuple[FileLog, Sequence[Line]]:
        """The file's lines with their first authors, and its log with those among the actors."""
        authors, found, actors = {each.authors for each in log.revisions}, {}, list[Actor]()
        for code in (
            each for each in self._removed if each.remover.authors in authors and each.log.key != log.key
        ):
            for line, removed in _matches(code, lines):
                if (
                    (writer := removed.writer)
                    and line.changed
                    and not line.passage
                    and self._is_uncommitted(code, removed)
                ):
                    # Its number is one that no revision of this file has.
                    first = replace(writer, number=-writer.number)
                    revisions = (*line.revisions, first) if removed.has_replaced_a_line else (first,)
                    carrier = Carrier(line.revisions[-1], old_path=code.log.path)
                    found[line.index] = replace(line, revisions=revisions, carried_by=carrier)
                    actors += code.log.authors_of(writer)
        if not found:
            return log, lines
        every = tuple({each.key: each for each in (*actors, *log.actors)}.values())
        return replace(log, actors=every), [found.get(line.index, line) for line in lines]

    @cached_property
    def _removed(self) -> list[_RemovedCode]:
        """Only the files that have had two authors are read."""
        shared = (
            log
            for log in self._logs
            if len({each.authors for each in log.revisions if each.cause != Cause.GIT}) > 1
        )
        return [
            each for log in shared for each in _removed_from(log, checkpoints.history_of(log, self._contents))
        ]

    def _is_uncommitted(self, code: _RemovedCode, line: _RemovedLine) -> bool:
        """Whether no commit has added that line to the file that it left, since the file has had authors."""
        path = code.log.path
        if path not in self._committed:
            since = min((each.at for each in code.log.revisions if each.authors and each.at), default=1)
            options = (
                "--format=",
                "--patch",
                "--unified=0",
                "--no-color",
                "--no-ext-diff",
                "--no-textconv",
                "--root",
            )
            log = ("log", *options, f"--max-age={int(since)}", "HEAD", "--", f":(literal){path}")
            patch = (try_git(self._contents.workspace.repo.root, *log) or b"").decode(
                errors="surrogateescape"
            )
            self._committed[path] = {each[1:].strip() for each in patch.split("\n") if each.startswith("+")}
        alike = (each.text for each in code.lines if each.writer == line.writer and _has_a_word(each.text))
        return not self._committed[path].issuperset(alike)


def _removed_from(log: FileLog, history: LineHistory) -> Iterator[_RemovedCode]:
    known = log.by_number()
    replacing = {origin.removal for origin, _ in history.runs if not origin.additions}

    def remover(run: tuple[Origin, range]) -> int:
        removal = None if run[0].present else run[0].removal
        return removal.revision if removal and removal.kind == Kind.TEXT else 0

    # A line that was gone before does not divide those that went together.
    runs = (each for each in history.runs if not _was_rewritten(each[0], known))
    for number, group in groupby(runs, remover):
        lines = []
        for origin, span in group if number else ():
            wrote = [each for each in (*origin.inherited, *origin.additions[:1]) if each.kind == Kind.TEXT]
            writer = known[wrote[-1].revision] if wrote else None
            if writer and (writer.authors == known[number].authors or writer.is_unsure):
                writer = None
            has_replaced = (
                not replacing.isdisjoint(wrote) or len({known[each.revision].authors for each in wrote}) > 1
            )
            lines += [
                _RemovedLine(text.strip(), writer, has_replaced)
                for text in history.texts[span.start : span.stop]
            ]
        if any(each.writer for each in lines):
            yield _RemovedCode(log, known[number], lines)


def _was_rewritten(origin: Origin, known: dict[int, Revision]) -> bool:
    """Whether its own writer has removed it."""
    removal, additions = origin.removal, origin.additions
    return bool(
        removal and additions and known[removal.revision].authors == known[additions[0].revision].authors
    )


def _matches(code: _RemovedCode, lines: Sequence[Line]) -> list[tuple[Line, _RemovedLine]]:
    """The remover's lines in this file that are that code, if it has written at least half of it here."""
    written_at = max(each.writer.at for each in code.lines if each.writer)

    def may_be_moved(line: Line) -> bool:
        return not line.changed or all(
            each.authors == code.remover.authors and each.at >= written_at for each in line.revisions
        )

    present = [
        line for line in lines if line.present and may_be_moved(line) and (line.revisions or not line.changed)
    ]
    matched = diff.matches([each.text for each in code.lines], [line.text.strip() for line in present])
    worded = sum(_has_a_word(code.lines[at].text) for at in matched)
    if worded < max(_FEWEST_LINES, sum(_has_a_word(each.text) for each in code.lines) / 2):
        return []
    return [(present[j], code.lines[i]) for i, j in matched.items()]


def _has_a_word(text: str) -> bool:
    return any(map(str.isalnum, text))
