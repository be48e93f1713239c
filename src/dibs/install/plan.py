"""Changes that are worked out in full before any is made, then made all or not at all."""

import os
import stat
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

from dibs.errors import DibsError
from dibs.install.receipts import Receipts
from dibs.install.site import Site
from dibs.system import files


@dataclass(frozen=True)
class FileState:
    data: bytes  # for a symlink, where it points
    mode: int | None = None  # None leaves a new file to the umask
    link: bool = False
    # Where it was read, if it has other hard links. It stays that one file, so that they follow it.
    hard_link: str = field(default="", compare=False)


@dataclass(frozen=True)
class PlannedChange:
    path: str
    before: FileState | None
    after: FileState | None


@dataclass(frozen=True)
class Action:
    """A change that another program makes for us."""

    command: str
    do: Callable[[], object]
    undo: Callable[[], object]


class InstallPlan:
    """The disk as it will be: a read sees the writes planned before it."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.receipts = Receipts(site.state)
        self.actions: list[Action] = []
        self.notes: list[str] = []  # for the user, a sentence each
        self._files: dict[str, PlannedChange] = {}

    def get(self, path: str) -> FileState | None:
        if path not in self._files:
            content = _load(path)
            self._files[path] = PlannedChange(path, content, content)
        return self._files[path].after

    def put(self, path: str, content: FileState | None) -> None:
        self.get(path)
        self._files[path] = replace(self._files[path], after=content)

    def read(self, path: str) -> bytes | None:
        content = self.get(path)
        return content.data if content else None

    def write(self, path: str, data: bytes | None) -> None:
        """Plan new content for a file, keeping its mode and its hard links. None removes the file."""
        old = self.get(path) or self._files[path].before or FileState(b"")
        self.put(path, None if data is None else replace(old, data=data, link=False))

    def make_executable(self, path: str) -> None:
        content = self.get(path)
        if content and (content.mode is None or (os.name == "posix" and not content.mode & stat.S_IXUSR)):
            self.put(path, replace(content, mode=(content.mode or 0o644) | 0o111))

    @property
    def changes(self) -> list[PlannedChange]:
        return [change for change in self._files.values() if change.before != change.after]

    @property
    def empty(self) -> bool:
        return not self.changes and not self.actions

    def apply(self) -> None:
        with ExitStack() as undo:
            for action in self.actions:
                action.do()
                undo.callback(action.undo)
            # Removals come last, so that a file being moved is never without a copy.
            for change in sorted(self.changes, key=_creations_first):
                path, before, after = change.path, change.before, change.after
                if _load(path) not in (before, after):  # it may be a hard link to an earlier one
                    raise DibsError(f"{path} changed while dibs was editing it; try again")
                undo.callback(self._put_back, path, before)
                self._store(path, after)
            self.receipts.save()
            undo.pop_all()

    def _put_back(self, path: str, content: FileState | None) -> None:
        with suppress(DibsError):  # the first failure is the one to report
            self._store(path, content)

    def _store(self, path: str, content: FileState | None) -> None:
        try:
            if content is None:
                files.remove(path)
                self._prune(os.path.dirname(path))
            else:
                self.receipts.note_folder_of(path)
                _save(path, content)
        except OSError as error:
            raise DibsError(
                f"cannot write {path} ({error.strerror}), so nothing was changed; fix that and try again"
            ) from None

    def _prune(self, folder: str) -> None:
        """Remove the folders that held only our files. Receipts name those that were empty before."""
        with suppress(OSError):
            while folder != os.path.realpath(self.site.home) and not self.receipts.keeps_folder(folder):
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def _creations_first(change: PlannedChange) -> tuple[bool, bool]:
    return change.before is not None, change.after is None


def _load(path: str) -> FileState | None:
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(found.st_mode):
        return FileState(os.fsencode(os.readlink(path)), link=True)
    if not stat.S_ISREG(found.st_mode):
        raise DibsError(f"{path} is not a regular file, so dibs left it untouched; move it and try again")
    hard_link = path if found.st_nlink > 1 else ""
    return FileState(files.read_bytes(path) or b"", stat.S_IMODE(found.st_mode), hard_link=hard_link)


def _save(path: str, content: FileState) -> None:
    if content.link:
        files.make_folder(os.path.dirname(path))
        files.remove(path)
        os.symlink(os.fsdecode(content.data), path)
    elif content.mode is None:
        files.write_atomic(path, content.data)
    else:
        if content.hard_link:
            _write_through_link(path, content)
        else:
            files.write_atomic(path, content.data, content.mode)
        os.chmod(path, content.mode)


def _write_through_link(path: str, content: FileState) -> None:
    if content.hard_link != path:  # it is being moved
        files.make_folder(os.path.dirname(path))
        files.remove(path)
        os.link(content.hard_link, path)
    if files.read_bytes(path) != content.data:
        with open(path, "wb") as file:
            file.write(content.data)
