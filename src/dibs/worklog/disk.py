"""A working file as it is on disk just now."""

import os
import stat
from dataclasses import dataclass

from dibs import limits
from dibs.system import files
from dibs.workspace import Place


@dataclass(frozen=True)
class OnDisk:
    signature: str
    changed_at: float | None  # None for a file that is not there
    size: int = 0
    executable: bool = False


def on_disk(file: str, now: float) -> OnDisk:
    """Only regular files that can be reached are watched. Anything else counts as absent."""
    try:
        found = os.lstat(file)
    except (OSError, ValueError):
        return OnDisk("absent", None)
    if not stat.S_ISREG(found.st_mode):
        return OnDisk("absent", None)
    signature = str(files.signature(found)) if files.settled(found, now) else ""
    return OnDisk(signature, files.changed_at(found), found.st_size, bool(found.st_mode & stat.S_IXUSR))


def read_if_keepable(place: Place, disk: OnDisk) -> bytes | None:
    """None also for a file that may not be read, such as one that a container has left."""
    if disk.changed_at is None or disk.size > limits.HISTORY_FILE_BYTES:
        return None
    # A checkout may have turned one of its folders into a link that leads out of the repository.
    behind_a_link = os.path.realpath(place.file) != os.path.normpath(place.file)
    return None if behind_a_link else files.read_if_possible(place.file)
