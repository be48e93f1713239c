"""What each actor has read of files that had no log, as most clean files have none.

Only the content's id is noted. If git later changes the file, it still has the bytes under that id.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.store import Snapshot, records
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import FileLog, Read
from dibs.workspace import READS, Place


@dataclass(frozen=True)
class UnloggedRead:
    """An actor was shown a file with this content, or a part of it."""

    content: str = ""
    whole: bool = False


def load(view: Snapshot, reader: Actor, place: Place) -> UnloggedRead | None:
    return records.load(UnloggedRead, view.get(READS, _key(reader, place)))


def save(reader: Actor, place: Place, read: UnloggedRead) -> None:
    with suppress(StoreUnavailable), place.workspace.local.transaction() as transaction:
        transaction.put(READS, _key(reader, place), records.dump(read))


def added_to(log: FileLog, reader: Actor, read: UnloggedRead | None) -> FileLog:
    """The log that the file has got since, with the read in it if that showed one of its revisions whole."""
    if not read or not read.whole or log.read_through(reader.key):
        return log
    same = [each.number for each in log.revisions if each.content == read.content]
    return replace(log, reads=(Read(reader.key, same[0]), *log.reads)) if same else log


def _key(reader: Actor, place: Place) -> str:
    return f"{reader.key}-{logs.key_of(place)}"
