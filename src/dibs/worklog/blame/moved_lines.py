"""Uncommitted lines keep their author when a neighbour moves the code around them to another file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, groupby

from dibs.agents.identity import Actor
from dibs.git import blobs
from dibs.textdiff import diff
from dibs.worklog.blame import checkpoints
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_authors import Carrier, Line
from dibs.worklog.blame.line_history import Kind, LineHistory, Origin
from dibs.worklog.storage.revisions import Cause, FileLog, Revision

_FEWEST_LINES = 2  # with a word in them; one alone may well have been written twice


@dataclass(frozen=True)
class _RemovedLine:
    index: int  # in the line history
    text: str  # without its indent
    writer: Revision | None  # if that is not by whoever removed it
    has_replaced_a_line: bool


@dataclass(frozen=True, eq=False)
class _RemovedCode:
    """Lines that one revision took out of a file together, some of which a neighbour had written."""

    log: FileLog
    remover: Revision
    lines: Sequence[_RemovedLine]


class MovedLines:
    def __init__(self, contents: Contents, logs: Iterable[FileLog]) -> None:
        self._contents, self._logs = contents, logs
        self._committed: dict[str, set[int]] = {}

    def credited(self, log: FileLog, lines: Sequence[Line]) -> tuple[FileLog, Sequence[Line]]:
        """The file's lines with their first authors, and its log with those among the actors."""
        found, actors = {}, list[Actor]()
        for code in self._possibly_moved_to(log, lines):
            for line, removed in _matches(code, lines):
                writer = removed.writer
                if not writer or not line.changed or line.passage or self._was_committed(code, removed):
                    continue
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

    def _possibly_moved_to(self, log: FileLog, lines: Sequence[Line]) -> list[_RemovedCode]:
        """The code that one of this file's authors has removed elsewhere, and which has one of its new lines."""
        authors = {each.authors for each in log.revisions}
        added = (line.text.strip() for line in lines if line.changed and line.present)
        sharing = dict.fromkeys(code for text in added for code in self._removed_by_text.get(text, ()))
        return [code for code in sharing if code.remover.authors in authors and code.log.key != log.key]

    @cached_property
    def _removed_by_text(self) -> dict[str, list[_RemovedCode]]:
        """Removed code, under each of its lines that has a word. Only files with two authors are read."""
        found = defaultdict(list)
        for log in self._logs:
            if len({each.authors for each in log.revisions if each.cause != Cause.GIT}) < 2:
                continue
            for code in _removed_from(log, checkpoints.history_of(log, self._contents)):
                texts = [each.text for each in code.lines if _has_a_word(each.text)]
                for text in set(texts) if len(texts) >= _FEWEST_LINES else ():
                    found[text].append(code)
        return found

    def _was_committed(self, code: _RemovedCode, line: _RemovedLine) -> bool:
        """Whether a recent commit had that line in the file that it left."""
        if code.log.key not in self._committed:
            self._committed[code.log.key] = set(self._committed_lines(code.log))
        return line.index in self._committed[code.log.key]

    def _committed_lines(self, log: FileLog) -> Iterator[int]:
        """Their indexes in the file's line history."""
        contents, history = self._contents, checkpoints.history_of(log, self._contents)
        written = [at for at, origin in enumerate(history.origins) if origin.changes]
        versions = blobs.lately_at(contents.workspace.repo, log.path)
        contents.prefetch((blob_id, log.path) for blob_id in versions)
        for content in (contents.of_blob_in(log, blob_id) for blob_id in versions):
            text = contents.lines_or_whole(content, log.path)
            with_version, mask = checkpoints.find_version(history, log, content, text)
            yield from compress(written, compress(mask, (each.changes for each in with_version.origins)))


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
            lines += [_RemovedLine(at, history.texts[at].strip(), writer, has_replaced) for at in span]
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
