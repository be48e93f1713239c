"""Telling what a file holds, without holding it in memory."""

import os
import stat
from dataclasses import dataclass, field

from dibs import limits
from dibs.errors import DibsError
from dibs.text import clip
from dibs.textdiff.content import Content, Mode
from dibs.worklog.record import letter_case
from dibs.worklog.storage import disk, objects
from dibs.worklog.storage.revisions import ABSENT, TOO_LARGE
from dibs.workspace import Place, Workspace

_NOT_A_FILE = "other:"  # a folder, a pipe or a device


@dataclass(frozen=True)
class Fingerprint:
    """Equal for two files that hold the same, and unchanged by a rename. It is false where there is nothing."""

    content: str = ABSENT  # see ``objects``
    mode: Mode = Mode.FILE
    size: int = 0
    permissions: int | None = field(default=None, compare=False)

    def __bool__(self) -> bool:
        return self.content != ABSENT

    @property
    def can_be_kept(self) -> bool:
        return self.content.isalnum()


NO_FILE = Fingerprint()


def of_file(file: str) -> Fingerprint:
    """A file's fingerprint. An error of reading is raised, and never taken for a file that is not there."""
    try:
        found = os.lstat(file)
        if stat.S_ISLNK(found.st_mode):
            target = os.fsencode(os.readlink(file))
            return Fingerprint(objects.content_id(target), Mode.SYMLINK, len(target))
        if not stat.S_ISREG(found.st_mode):
            return Fingerprint(_NOT_A_FILE)
        is_huge = found.st_size > limits.REPLACED_FILE_BYTES
        content = f"{TOO_LARGE}{found.st_mtime_ns}" if is_huge else objects.id_of_file(file)
    except (FileNotFoundError, NotADirectoryError):
        return NO_FILE
    mode = Mode.EXECUTABLE if found.st_mode & stat.S_IXUSR else Mode.FILE
    return Fingerprint(content, mode, found.st_size, stat.S_IMODE(found.st_mode))


def look(workspace: Workspace, path: str) -> Fingerprint:
    """A working file as git sees it: a folder is no file, and there is none behind a link."""
    place = _as_spelled_on_disk(workspace, path)
    found = NO_FILE if disk.is_behind_a_link(place) else of_file(place.file)
    return NO_FILE if found.content == _NOT_A_FILE else found


def read(workspace: Workspace, path: str) -> Content | None:
    """What a working file holds. Raises DibsError for one that is too large to merge, or cannot be read."""
    place = _as_spelled_on_disk(workspace, path)
    on_disk = disk.look(place.file)
    if not on_disk.exists or disk.is_behind_a_link(place):
        return None
    if (data := disk.read(place, on_disk)) is None:
        most = limits.HISTORY_FILE_BYTES // limits.MB
        raise DibsError(f"{clip(path, 200)} is larger than {most} MB, or cannot be read")
    return Content(data, on_disk.mode)


def _as_spelled_on_disk(workspace: Workspace, path: str) -> Place:
    """FUSE caches each spelling of a file apart, so another spelling may show an older content."""
    return Place(workspace, letter_case.on_disk(workspace, path))
