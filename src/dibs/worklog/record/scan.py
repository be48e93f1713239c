"""Finding out which files no longer hold what their logs say.

Nothing here takes a lock or writes a record, so a slow disk holds nobody up.
"""

from dataclasses import dataclass, replace

from dibs.git.blobs import Blob
from dibs.textdiff import lines
from dibs.worklog.storage import disk, objects
from dibs.worklog.storage.disk import OnDisk
from dibs.worklog.storage.revisions import FileLog
from dibs.workspace import Place


@dataclass(frozen=True)
class ScannedFile:
    """What a file was found to hold."""

    place: Place
    log: FileLog | None  # as it was by then
    on_disk: OnDisk
    content: str
    stored: bool  # the object store has that content, or had it and has let it go as build output
    binary: bool = False
    base: Blob | None = None  # for a file with no log, what it held before; None if that is not known
    by_git: bool = False
    from_git: bytes | None = None  # what git made of the file, if something else has changed it too
    former_path: str = ""  # see ``letter_case``

    @property
    def differs(self) -> bool:
        if not self.log or self.former_path:
            return True
        return (self.log.content, self.log.last.mode) != (self.content, self.on_disk.mode)


def is_current(state: str, log: FileLog | None, on_disk: OnDisk) -> bool:
    """Whether the file is known, without reading it, to hold its log's last revision, and that is kept."""
    if log is None or log.signature != on_disk.signature:
        return False
    is_large = not log.content.isalnum()  # see ``large_files``
    return log.bulk or not log.version or is_large or objects.has(state, log.content)


def of_file(place: Place, log: FileLog | None, on_disk: OnDisk, *, keep: bool = True) -> ScannedFile:
    """Read a file, and with ``keep`` put its content in the object store."""
    return of_data(place, log, on_disk, disk.read(place, on_disk), keep=keep)


def of_data(
    place: Place, log: FileLog | None, on_disk: OnDisk, data: bytes | None, *, keep: bool = True
) -> ScannedFile:
    """Like ``of_file``, for a file whose bytes have been read already."""
    content = disk.identify(data, on_disk)
    if data is None:
        return ScannedFile(place, log, on_disk, content, stored=False)
    may_be_pruned = bool(log and log.bulk and log.content == content)
    state, like = place.workspace.state, log.content if log else ""
    private = objects.is_private_file(state, place.file, place.workspace.repo.root)
    stored = keep and (may_be_pruned or objects.put(state, content, data, like, private=private))
    return ScannedFile(place, log, on_disk, content, stored, binary=lines.decode(data[:8000]) is None)


def kept(scanned: ScannedFile) -> ScannedFile:
    """Read a scanned file again, and this time store its content."""
    again = of_file(scanned.place, scanned.log, disk.look(scanned.place.file))
    return replace(again, base=scanned.base, by_git=scanned.by_git and again.content == scanned.content)
