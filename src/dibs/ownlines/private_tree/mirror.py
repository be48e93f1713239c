"""Keeping a copy of a file or folder up to date, so that no write to the copy reaches the original.

Installed packages are the exception. They are many and are only read, so each is linked.
"""

import os
import shutil
import stat
from collections.abc import Collection, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from dibs import limits
from dibs.git import artifacts
from dibs.ownlines.private_tree.relocation import Relocation
from dibs.system import clones, files, paths, temporary

_CACHES = ("__pycache__", ".cache", ".vite")  # a copy keeps its own
_NEVER_COPIED = (".git", *_CACHES)
_PACKAGE_STORES = (".pnpm", ".store", ".bun", ".deno")  # other such names in node_modules are tools' data
_SCRIPT_FOLDERS = ("bin", ".bin", "Scripts", "site-packages")  # where installers write absolute paths
_LARGEST_SCRIPT = limits.MB


class _Kind(Enum):
    FOLDER = auto()
    FILE = auto()
    SCRIPT = auto()  # a file whose paths are relocated
    LINK = auto()


@dataclass(frozen=True, slots=True)
class _Item:
    """One thing that the copy must have."""

    kind: _Kind
    source: str  # for a link, where it leads
    target: str
    found: os.stat_result


@dataclass(frozen=True)
class Mirror:
    relocation: Relocation
    can_link: bool
    own_files: Container[str] = ()  # targets that are the tree's own, and are left as they are
    own_folders: Container[str] = ()  # those that hold some
    skipped: Collection[str] = ()  # sources, such as other worktrees

    def update(self, source: str, target: str) -> bool:
        """Make the target a copy of the source, writing only what differs. False if the source is too large to copy."""
        items = list(islice(self._items(source, target, (), is_installed=False), limits.COPIED_FILES + 1))
        stale = [each for each in items if each.kind == _Kind.FILE and not _is_current(each)]
        if len(items) > limits.COPIED_FILES or not _fits(stale, os.path.dirname(target)):
            self.remove(target)
            return False
        wanted = {each.target for each in items}
        if not items:
            self.remove(target)
        for item in items:
            if item.kind == _Kind.FOLDER:
                self._make_folder(item.target, wanted)
        for item in (*stale, *(each for each in items if each.kind in (_Kind.SCRIPT, _Kind.LINK))):
            with suppress(FileNotFoundError, PermissionError):  # it has just gone, or is another user's
                self._write(item)
        return True

    def remove(self, target: str) -> None:
        if target in self.own_folders:
            self._make_folder(target, ())
        elif target not in self.own_files:
            remove(target)

    def _items(
        self, source: str, target: str, above: tuple[str, ...], *, is_installed: bool
    ) -> Iterator[_Item]:
        """``above`` has the sources that led here, and ``is_installed`` says that an installer made them."""
        if target in self.own_files or source in self.skipped or source in above:
            return
        with suppress(OSError):  # it has just gone, or is another user's
            found = os.lstat(source)
            is_plain = not stat.S_ISLNK(found.st_mode) and target not in self.own_folders
            if stat.S_ISLNK(found.st_mode):
                yield from self._items_of_link(source, target, (*above, source), is_installed=is_installed)
            elif self.can_link and is_installed and is_plain and _is_package(source, found):
                yield _Item(_Kind.LINK, source, target, found)
            elif stat.S_ISDIR(found.st_mode):
                names, above = os.listdir(source), (*above, source)
                is_installed |= artifacts.is_made_by_an_installer(target, names)
                yield _Item(_Kind.FOLDER, source, target, found)
                for name in (name for name in names if name not in _NEVER_COPIED):
                    inner = os.path.join(source, name), os.path.join(target, name)
                    yield from self._items(*inner, above, is_installed=is_installed)
            elif stat.S_ISREG(found.st_mode) and is_plain:
                is_script = is_installed and _folder_name(source) in _SCRIPT_FOLDERS
                kind = _Kind.SCRIPT if is_script and found.st_size <= _LARGEST_SCRIPT else _Kind.FILE
                yield _Item(kind, source, target, found)

    def _items_of_link(
        self, link: str, target: str, above: tuple[str, ...], *, is_installed: bool
    ) -> Iterator[_Item]:
        """A link into the checkout leads to the same path in the tree. Data that lies elsewhere is copied."""
        real = os.path.realpath(link)
        relocated = self.relocation.of_path(destination(link))
        if not relocated and any(paths.relative(original, real) for original in self.relocation.copies):
            return  # it leads to a folder around the checkout
        if self.can_link and (relocated or is_installed or not _is_writable_data(real)):
            if target not in self.own_folders:
                yield _Item(_Kind.LINK, relocated or destination(link), target, os.lstat(link))
        elif relocated and (relocated in self.own_files or relocated in self.own_folders):
            yield from self._items(relocated, target, above, is_installed=False)
        else:
            yield from self._items(real, target, above, is_installed=False)

    def _make_folder(self, folder: str, wanted: Container[str]) -> None:
        if os.path.islink(folder) or not os.path.isdir(folder):
            remove(folder)
            os.makedirs(folder)
        for name in os.listdir(folder):
            if name not in _CACHES and (inner := os.path.join(folder, name)) not in wanted:
                self.remove(inner)

    def _write(self, item: _Item) -> None:
        source, target, found = item.source, item.target, item.found
        if item.kind == _Kind.LINK:
            if not os.path.islink(target) or os.readlink(target) != source:
                remove(target)
                os.symlink(source, target, target_is_directory=os.path.isdir(source))
        elif item.kind == _Kind.SCRIPT:
            data = files.read_bytes(source) or b""
            if b"\0" not in data:
                data = os.fsencode(self.relocation.of_text(os.fsdecode(data)))
            if os.path.islink(target) or files.read_bytes(target) != data:
                remove(target)
                files.write_atomic(target, data, stat.S_IMODE(found.st_mode))
        else:
            remove(target)
            if not clones.clone(source, target):
                shutil.copyfile(source, target)
            os.chmod(target, stat.S_IMODE(found.st_mode))
            os.utime(target, ns=(found.st_atime_ns, found.st_mtime_ns))


def destination(link: str) -> str:
    """Where a link leads in one step."""
    return os.path.normpath(os.path.join(os.path.realpath(os.path.dirname(link)), os.readlink(link)))


def remove(target: str) -> None:
    if os.path.isdir(target) and not os.path.islink(target):
        temporary.delete(target)
    else:
        files.remove(target)


def _is_package(path: str, found: os.stat_result) -> bool:
    folder, name = os.path.split(path)
    if not stat.S_ISDIR(found.st_mode):
        return found.st_size > _LARGEST_SCRIPT and _folder_name(path) in _SCRIPT_FOLDERS
    if _folder_name(path) == "node_modules":
        return name in _PACKAGE_STORES or not name.startswith((".", "@"))
    is_listed = _folder_name(path) == "site-packages" or _folder_name(path).startswith("@")
    return is_listed or os.path.isdir(os.path.join(folder, "conda-meta"))


def _folder_name(path: str) -> str:
    return os.path.basename(os.path.dirname(path))


def _is_writable_data(path: str) -> bool:
    """Whether a link's destination must be copied. A program is not, since it finds its libraries by where it lies."""
    is_data = os.path.isdir(path) or (os.path.isfile(path) and not os.access(path, os.X_OK))
    return (is_data and os.access(path, os.W_OK)) or not os.path.exists(path)


def _is_current(item: _Item) -> bool:
    """The copy has the original's size, time and mode, and was made after that last changed."""
    with suppress(OSError):
        copy, original = os.lstat(item.target), item.found
        looks = [(each.st_size, each.st_mtime_ns, each.st_mode) for each in (copy, original)]
        return (
            looks[0] == looks[1]
            and copy.st_ctime_ns > original.st_ctime_ns
            and copy.st_ino != original.st_ino
        )
    return False


def _fits(stale: list[_Item], folder: str) -> bool:
    """Whether there is room to copy these files. On a disk that can clone them there is no limit."""
    size = sum(each.found.st_size for each in stale)
    if size <= limits.MB or size <= min(limits.COPIED_BYTES, shutil.disk_usage(folder).free // 2):
        return True
    with temporary.folder() as scratch, suppress(OSError):
        return clones.clone(stale[0].source, os.path.join(scratch, "clone"))
    return False
