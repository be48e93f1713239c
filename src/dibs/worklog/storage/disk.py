"""A working file as it is on disk just now."""

import errno
import os
import stat
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from dibs import limits
from dibs.system import files, paths
from dibs.textdiff.content import Mode
from dibs.worklog.storage import objects
from dibs.worklog.storage.revisions import ABSENT, TOO_LARGE
from dibs.workspace import Place

CLOCK_TICK = 0.02  # file times come from a clock that may lag by this much
_PASSING_ERRORS = {errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO}


@dataclass(frozen=True)
class OnDisk:
    """What ``lstat`` says. Anything but a regular file or a symlink counts as absent."""

    signature: str = "absent"
    settled: bool = True  # a further write is sure to change the signature
    changed_at: float | None = None  # None for a file that is not there
    size: int = 0
    mode: Mode = Mode.FILE
    permissions: int | None = None  # None for a symlink too

    @property
    def exists(self) -> bool:
        return self.changed_at is not None


def look(file: str) -> OnDisk:
    try:
        found = os.lstat(file)
    except (OSError, ValueError):
        return OnDisk()
    if stat.S_ISLNK(found.st_mode):
        mode = Mode.SYMLINK
    elif stat.S_ISREG(found.st_mode):
        mode = Mode.EXECUTABLE if found.st_mode & stat.S_IXUSR else Mode.FILE
    else:
        return OnDisk()
    settled = files.settled(found, time.time())
    permissions = None if mode == Mode.SYMLINK else stat.S_IMODE(found.st_mode)
    signature = str(files.signature(found))
    return OnDisk(signature, settled, files.changed_at(found), found.st_size, mode, permissions)


def last_touched(file: str, disk: OnDisk) -> float | None:
    """When the file changed. One that is not there cannot have gone later than the last change of its folder."""
    if disk.exists:
        return disk.changed_at
    with suppress(OSError, ValueError, StopIteration):
        return files.changed_at(os.stat(next(filter(os.path.isdir, paths.ancestors(os.path.dirname(file))))))
    return None


def with_time_of_arrival(place: Place, disk: OnDisk) -> OnDisk:
    """A new file's state, dated no earlier than its folders' last change.

    A file moved with its folder keeps old times.
    """
    times = [disk.changed_at or 0.0]
    for folder in islice(paths.ancestors(os.path.dirname(place.file)), place.path.count("/")):
        with suppress(OSError):
            times.append(files.changed_at(os.stat(folder)))
    return replace(disk, changed_at=max(times)) if disk.exists else disk


def read(place: Place, disk: OnDisk) -> bytes | None:
    """The bytes that git would store. None for a file that is absent, too large to keep, or not ours to read."""
    if not disk.exists or disk.size > limits.HISTORY_FILE_BYTES or is_behind_a_link(place):
        return None
    try:
        return (
            os.fsencode(os.readlink(place.file))
            if disk.mode == Mode.SYMLINK
            else files.read_bytes(place.file)
        )
    except OSError as error:
        if error.errno in _PASSING_ERRORS:  # None would be recorded as a change of the whole file
            raise
        return None


def identify(data: bytes | None, disk: OnDisk) -> str:
    """The content id of what ``read`` gave."""
    if data is not None:
        return objects.content_id(data)
    return f"{TOO_LARGE}{disk.size}:{disk.changed_at}" if disk.exists else ABSENT


def is_behind_a_link(place: Place) -> bool:
    """Whether one of the file's folders is a symlink, which may lead out of the repository."""
    return paths.is_behind_a_link(place.workspace.repo.root, place.path)
