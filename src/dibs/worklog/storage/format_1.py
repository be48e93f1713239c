"""Turning format 1's records of files, under ``local/files``, into logs.

Each log is written before its old record is removed, and a change that a log has already is not added again.
So the work can be killed at any point, and a process of the earlier release may go on writing meanwhile.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.git import blobs
from dibs.store import records
from dibs.system import files
from dibs.textdiff.content import Mode
from dibs.worklog.storage import disk, logs, objects
from dibs.worklog.storage.revisions import PERSON, Cause, FileLog, Read, Revision
from dibs.workspace import Place, Workspace

_OLD_KIND = "files"
_ALL_SEEN = "-1"


@dataclass(frozen=True)
class _Seen:
    """How much of a change one actor had seen, in format 1."""

    reader: str = ""
    facts: str = "0"


@dataclass(frozen=True)
class _OldChange:
    """An agent's change to a file, in format 1."""

    author: Actor = Actor()
    at: float = 0.0
    before: str = ""
    after: str = ""
    seen: tuple[_Seen, ...] = ()


@dataclass(frozen=True)
class _File:
    """The record of one file, in format 1."""

    worktree: str = ""
    path: str = ""
    content: str = ""
    version: str = ""
    changes: tuple[_OldChange, ...] = ()


def convert(workspace: Workspace) -> None:
    """Turn every old record into a log, and remove their folder."""
    folder = workspace.local.path(_OLD_KIND)
    with suppress(StoreUnavailable, OSError):
        with workspace.local.transaction() as transaction:
            keys = transaction.keys(_OLD_KIND)
            for old in records.load_all(
                _File, filter(None, (transaction.get(_OLD_KIND, key) for key in keys))
            ):
                if old.path and old.changes and (there := workspace.at_root(old.worktree)):
                    place = Place(there, old.path)
                    logs.save(
                        transaction, _converted(place, old, logs.load(transaction, place) or logs.new(place))
                    )
            for key in keys:  # these are applied after the logs, since they are of a later kind
                transaction.delete(_OLD_KIND, key)
        files.remove_stale(folder, float("inf"))
        os.rmdir(folder)


def _converted(place: Place, old: _File, log: FileLog) -> FileLog:
    mode = disk.look(place.file).mode
    done = log.last.at if log.revisions else 0.0
    unseen_by: set[str] = set()
    readers = {seen.reader for change in old.changes for seen in change.seen}
    for change in (each for each in old.changes if each.at > done):
        log = _bridged(log, _renamed(place, change.before), change.at, mode)
        made = Revision(0, change.at, Cause.TOOL, content=_renamed(place, change.after), mode=mode)
        log = log.with_revision(made, [change.author])
        saw = {seen.reader for seen in change.seen if seen.facts == _ALL_SEEN} | {change.author.key}
        unseen_by |= readers - saw
        log = log.with_reads(Read(reader, log.last.number) for reader in readers - unseen_by)
    if log.last.at <= done:
        return log
    return replace(
        _bridged(log, _renamed(place, old.content), log.last.at, mode), version=old.version, signature=""
    )


def _bridged(log: FileLog, content: str, at: float, mode: Mode) -> FileLog:
    """The log with a revision for a content that no agent wrote.

    Format 1 did not defend such a change, nor does this.
    """
    if log.revisions and log.content == content:
        return log
    cause = Cause.GIT if log.revisions else Cause.FOUND
    return log.with_revision(Revision(0, at, cause, content=content, mode=mode), [PERSON])


def _renamed(place: Place, content: str) -> str:
    """The id that a stored content has now. One that is gone keeps its old id."""
    if content == "as committed":
        return blobs.listed(place.workspace.repo, "HEAD", [place.path])[place.path].id
    state = place.workspace.state
    data = objects.read(state, content)
    new = objects.content_id(data) if data is not None else content
    return new if data is not None and objects.put(state, new, data) else content
