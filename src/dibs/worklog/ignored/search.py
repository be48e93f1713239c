"""Finding the ignored files that no tool could make again, without entering the folders that one could."""

import os
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from dibs import limits
from dibs.git import artifacts
from dibs.system import paths
from dibs.textdiff.content import Mode
from dibs.worklog.storage import disk
from dibs.worklog.storage.disk import OnDisk
from dibs.worklog.storage.generated import is_generated
from dibs.workspace import Place, Workspace

_SAMPLE = 512  # bytes from each end of a file


@dataclass
class Findings:
    """What a search has found, by paths from the worktree's root."""

    files: dict[str, OnDisk] = field(default_factory=dict)
    unsearched: list[str] = field(default_factory=list)  # folders that were too large, or came too late


def search(workspace: Workspace, ignored: Iterable[str], most: int, most_in_a_folder: int) -> Findings:
    """Search ignored files and folders, the shallowest first. A folder's path ends in a slash, as git spells it."""
    found, pending = Findings(), deque(sorted(ignored, key=lambda path: path.count("/")))
    room = most
    while pending:
        path = pending.popleft()
        if not path.endswith("/"):
            if len(found.files) < most and (on_disk := _if_irreplaceable(Place(workspace, path))):
                found.files[path] = on_disk
        elif not any(map(artifacts.is_replaceable_folder, path.split("/"))):
            entries = _entries(workspace.repo.file(path), min(room, most_in_a_folder))
            if entries is None:
                found.unsearched.append(path)
            else:
                room -= len(entries)
                pending += (path + name for name in entries)
    return found


def indexed(workspace: Workspace, outermost: Iterable[str]) -> dict[str, str]:
    """Git's list of the outermost ignored files and folders, for a command that may ask about thousands of files."""
    return {workspace.fold(each.rstrip("/")): each for each in artifacts.without_output_folders(outermost)}


def ignored_within(place: Place, outermost: Mapping[str, str]) -> list[str]:
    """Where to search at or below a place. ``outermost`` is as ``indexed`` gives it."""
    is_folder = bool(place.path) and os.path.isdir(place.file) and not os.path.islink(place.file)
    path = f"{place.path}/" if is_folder else place.path
    on_the_way = map(place.workspace.fold, (place.path, *paths.folders_above(place.path)))
    found = []
    for each in outermost.values() if is_folder or not path else filter(None, map(outermost.get, on_the_way)):
        if each.endswith("/") and path.startswith(each):
            above = islice(paths.ancestors(place.file), place.path.count("/") + 1)
            return [] if any(map(_is_left_alone, above)) else [path]
        if place.contains(each):
            found.append(each)
    return found


def sample_of(file: str) -> bytes:
    """The start and the end of a file. Empty if it cannot be read."""
    with suppress(OSError), open(file, "rb") as stream:
        start = stream.read(_SAMPLE)
        stream.seek(max(len(start), os.fstat(stream.fileno()).st_size - _SAMPLE))
        return start + stream.read(_SAMPLE)
    return b""


def keeps_its_lines(place: Place, content: str | None) -> bool:
    """Whether a new content, if it is known, has every line that the file has."""
    if content is None or (old := disk.read(place, disk.look(place.file))) is None:
        return False
    return set(old.splitlines()) <= set(content.encode(errors="replace").splitlines())


def is_hook_file(place: Place) -> bool:
    """Whether this is a host's file that calls dibs. It serves every agent, whoever installed it."""
    if not place.path.startswith(".") or "/" not in place.path:
        return False
    with suppress(OSError), open(place.file, "rb") as stream:
        text = stream.read(limits.IGNORED_FILE_BYTES)
        return b"dibs" in text and b"hook" in text and not place.path.endswith((".md", ".txt"))
    return False


def _if_irreplaceable(place: Place) -> OnDisk | None:
    if artifacts.is_replaceable_file(place.path) or is_generated(place):
        return None
    on_disk = disk.look(place.file)
    return on_disk if on_disk.exists and on_disk.mode != Mode.SYMLINK else None


def _is_left_alone(folder: str) -> bool:
    """Whether the folder is marked as a tool's, or is a nested repository, which keeps its own history."""
    return any(os.path.lexists(os.path.join(folder, name)) for name in (".git", *artifacts.MARKS))


def _entries(folder: str, most: int) -> list[str] | None:
    """The names in a folder, with a slash after each folder's. None if there are too many."""
    if _is_left_alone(folder):
        return []
    with suppress(OSError), os.scandir(folder) as entries:
        some = list(islice(entries, most + 1))
        if len(some) > most:
            return None
        return sorted(f"{each.name}/" if each.is_dir(follow_symlinks=False) else each.name for each in some)
    return []
