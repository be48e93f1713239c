"""Noting which places in a file a read, a search or a command's output has shown to an actor."""

import os
from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import islice

from dibs.agents.actors import Life
from dibs.errors import StoreUnavailable
from dibs.shell.command import ParsedCommand
from dibs.shell.mentions import Mentions
from dibs.system import paths
from dibs.text import without_colours
from dibs.textdiff import lines
from dibs.worklog.blame import checkpoints
from dibs.worklog.blame.contents import Contents
from dibs.worklog.overwrite import shown_lines
from dibs.worklog.overwrite.protection import Roster
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import disk, logs, objects, unlogged_reads
from dibs.worklog.storage.revisions import Cause, FileLog, Read
from dibs.worklog.storage.unlogged_reads import UnloggedRead
from dibs.workspace import Place, Workspace, by_worktree

_FILES_NAMED = 200  # by one command, of those that have no log yet
_LINES_SAMPLED = 20


def note_read(reader: Life, place: Place, output: str | None, first_line: int = 0) -> None:
    """The actor was shown this text of a file, or with None all of it. ``first_line`` is 0 if it is not known."""
    _note(reader, [place], output, first_line, {place.file})


def note_output(workspace: Workspace, reader: Life, folder: str, command: ParsedCommand, output: str) -> None:
    """The output of a command that ran in ``folder`` counts as a read of each file that either of them names."""
    if (plain := without_colours(output)) != output:  # the codes may be the program's, or the file's own
        output += f"\n{plain}"
    mentions, key = Mentions(command, output, folder), reader.actor.key
    roots = {logs.checkout_of(repo): repo for repo in workspace.repo.worktrees()}
    named = {
        repo.file(log.path): Place(workspace.at(repo), log.path)
        for log in logs.everywhere(workspace.local.snapshot())
        if (repo := roots.get(log.checkout)) and mentions.may_have(log.path)
        if os.path.normpath(repo.file(log.path)) in mentions and log.read_through(key) < log.last.number
    }
    printed = (
        os.path.join(start, path)
        for path in shown_lines.paths_in(output)
        for start in {folder, workspace.repo.root}
    )
    for path in filter(os.path.isfile, [*command.paths[:_FILES_NAMED], *islice(printed, _FILES_NAMED)]):
        for place in list(workspace.places(paths.real(path)))[:1]:
            named.setdefault(place.file, place)
    _note(reader, list(named.values()), output, 0, set(map(paths.real, command.paths[:_FILES_NAMED])))


def _note(
    reader: Life, places: Sequence[Place], output: str | None, first_line: int, asked_for: Container[str]
) -> None:
    """``asked_for`` are the files that the call named. Of the others a search shows too little to write from."""
    for workspace, names in by_worktree(places):
        recorder, key = Recorder(workspace, reader.actor), reader.actor.key
        found = tracking.track_files(recorder, names, only_news=True).logs
        unlogged = (Place(workspace, path) for path in names if path not in found)
        changed = [each.path for each in unlogged if not _note_unlogged(reader, each, output, asked_for)]
        found |= tracking.track_files(recorder, changed).logs if changed else {}
        roster, contents = Roster(workspace.local.snapshot()), Contents(workspace)
        reads = {
            log.path: _reads(log, contents, key, output, first_line, _has_news(log, reader, roster))
            for log in found.values()
            if log.read_through(key) < log.last.number
        }
        if any(reads.values()):
            with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
                for path in filter(reads.get, reads):
                    if latest := logs.load(transaction, Place(workspace, path)):
                        logs.save(transaction, latest.with_reads(reads[path]))


def _note_unlogged(reader: Life, place: Place, output: str | None, asked_for: Container[str]) -> bool:
    """Note a read of a file that has no log.

    False if that takes a log, since the file has changed after an earlier read and only a part was shown now.
    """
    earlier = unlogged_reads.load(place.workspace.local.snapshot(), reader.actor, place)
    data = disk.read(place, disk.look(place.file)) if earlier or place.file in asked_for else None
    if data is None:
        return True
    text = lines.decode(data) or ""
    is_whole = output is None or bool(text and (text in output or shown_lines.is_whole(text, output)))
    read = UnloggedRead(objects.content_id(data), is_whole)
    if earlier and not is_whole:
        return earlier.content == read.content
    if read != earlier and (is_whole or _shows_a_part(text, output or "")):
        unlogged_reads.save(reader.actor, place, read)
    return True


def _shows_a_part(text: str, output: str) -> bool:
    """Whether the output is mostly lines of the file, with or without their numbers."""
    sample = [
        line.lstrip("0123456789:- \t").strip() for line in output.split("\n", _LINES_SAMPLED)[:_LINES_SAMPLED]
    ]
    sample = list(filter(None, sample))
    return 2 * sum(line in text for line in sample) > len(sample)


def _has_news(log: FileLog, reader: Life, roster: Roster) -> bool:
    """Whether the file may have changes that are new to the reader, so that it matters which places were shown."""
    read = log.read_through(reader.actor.key)
    by_git = (each for each in log.revisions if each.cause == Cause.GIT and each.at)
    return any(each.number > read for each in by_git) or bool(roster.unread(log, reader))


def _reads(
    log: FileLog, contents: Contents, reader: str, output: str | None, first_line: int, has_news: bool
) -> list[Read]:
    whole = [Read(reader, log.last.number)]
    if output is None:
        return whole
    text = lines.decode(contents.latest(log) or b"")
    if not text:
        return []
    if shown_lines.is_whole(text, output):
        return whole
    if not has_news:
        return []
    if first_line:
        places = shown_lines.from_line(text, output, first_line - 1)
    else:
        places = shown_lines.anywhere(checkpoints.history_of(log, contents), log.path, output)
    if places[:1] and places[0].start < 0 and places[0].stop > text.count("\n") + (not text.endswith("\n")):
        return whole
    return [Read(reader, log.last.number, False, each.start, each.stop) for each in dict.fromkeys(places)]
