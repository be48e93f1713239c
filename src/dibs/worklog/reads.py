"""Noting which places in a file a read, a search or a command's output has shown to an actor."""

import os
from collections.abc import Sequence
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
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import FileLog, Read
from dibs.workspace import Place, Workspace, by_worktree

_FILES_NAMED = 200  # by one command, of those that have no log yet


def note_read(reader: Life, place: Place, output: str | None, first_line: int = 0) -> None:
    """The actor was shown this text of a file, or with None all of it. ``first_line`` is 0 if it is not known."""
    _note(reader, [place], output, first_line)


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
    _note(reader, list(named.values()), output, 0)


def _note(reader: Life, places: Sequence[Place], output: str | None, first_line: int) -> None:
    for workspace, names in by_worktree(places):
        found = tracking.track_files(Recorder(workspace, reader.actor), names, only_news=True).logs
        roster, contents = Roster(workspace.local.snapshot()), Contents(workspace)
        pending = (log for log in found.values() if roster.to_be_seen(log, reader))
        reads = {log.path: _reads(log, contents, reader.actor.key, output, first_line) for log in pending}
        if any(reads.values()):
            with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
                for path in filter(reads.get, reads):
                    if latest := logs.load(transaction, Place(workspace, path)):
                        logs.save(transaction, latest.with_reads(reads[path]))


def _reads(log: FileLog, contents: Contents, reader: str, output: str | None, first_line: int) -> list[Read]:
    whole = [Read(reader, log.last.number)]
    if output is None:
        return whole
    text = lines.decode(contents.latest(log) or b"")
    if not text:
        return []
    if shown_lines.is_whole(text, output):
        return whole
    if first_line:
        places = shown_lines.from_line(text, output, first_line - 1)
    else:
        places = shown_lines.anywhere(checkpoints.history_of(log, contents), log.path, output)
    if places[:1] and places[0].start < 0 and places[0].stop > text.count("\n") + (not text.endswith("\n")):
        return whole
    return [Read(reader, log.last.number, False, each.start, each.stop) for each in dict.fromkeys(places)]
