"""The folders around the files that a job writes and removes."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from dibs.git.run import try_git
from dibs.system import files, paths
from dibs.text import clip
from dibs.worklog.writer.job import FileUpdate
from dibs.workspace import Workspace


def obstacles(workspace: Workspace, updates: Mapping[str, FileUpdate]) -> dict[str, str]:
    """For each file that cannot be written, what is in its way. What the updates remove is not."""
    removed = {workspace.fold(path) for path, update in updates.items() if not update.new}
    found = {}
    for path, update in updates.items():
        others = in_the_way(workspace, path) if update.new else []
        if staying := [each for each in others if workspace.fold(each) not in removed]:
            found[path] = f"{clip(staying[0], 200)} is in its way, and must be moved first"
        elif not os.access(workspace.repo.file(nearest_existing(workspace, path)), os.W_OK):
            found[path] = "its folder is read-only"
    return found


def in_the_way(workspace: Workspace, path: str) -> list[str]:
    """The file or link that stands where this path needs a folder, or else the files in a folder at this path."""
    repo = workspace.repo
    for folder in reversed(paths.folders_above(path)):
        if os.path.lexists(repo.file(folder)) and not _is_folder(repo.file(folder)):
            return [folder]
    if not _is_folder(repo.file(path)):
        return []
    below = (f"{path}/{name}" for name in sorted(os.listdir(repo.file(path))))
    return [
        file
        for each in below
        for file in (in_the_way(workspace, each) if _is_folder(repo.file(each)) else [each])
    ]


def make_way(workspace: Workspace, path: str) -> None:
    """Make the folders for a new file. On a disk that ignores case, an emptied folder takes the new spelling."""
    for folder in reversed(paths.folders_above(path)):
        location = workspace.repo.file(folder)
        if _is_folder(location) and os.path.basename(paths.real(location)) != os.path.basename(folder):
            _remove_if_without_files(location)
        files.make_folder(location)
    if _is_folder(workspace.repo.file(path)):
        _remove_if_without_files(workspace.repo.file(path))


def respell(workspace: Workspace, updates: Mapping[str, FileUpdate]) -> None:
    """After a rename by case alone, give the new spelling to a folder that untracked files have kept in place."""
    removed = {workspace.fold(path) for path, update in updates.items() if not update.new}
    renamed = (path for path, update in updates.items() if update.new and workspace.fold(path) in removed)
    for folder in sorted({folder for path in renamed for folder in paths.folders_above(path)}):
        stored = paths.as_stored(workspace.repo.root, folder)
        if stored != folder and not try_git(workspace.repo.root, "ls-files", "--", f":(literal){stored}"):
            with suppress(OSError):
                os.rename(workspace.repo.file(stored), workspace.repo.file(folder))


def remove_emptied(workspace: Workspace, removed: Iterable[str]) -> None:
    """Remove the folders that these files have left empty, as git does, except the caller's current folder."""
    for folder in sorted({folder for path in removed for folder in paths.folders_above(path)}, reverse=True):
        location = os.path.normpath(workspace.repo.file(folder))
        if location != workspace.cwd and os.path.realpath(location) == location:
            with suppress(OSError):
                os.rmdir(location)


def nearest_existing(workspace: Workspace, path: str) -> str:
    """The deepest of a path's folders that is there already; empty for the root."""
    nearest = ""
    for folder in reversed(paths.folders_above(path)):
        if not _is_folder(workspace.repo.file(folder)):
            break
        nearest = folder
    return nearest


def _is_folder(location: str) -> bool:
    return os.path.isdir(location) and not os.path.islink(location)


def _remove_if_without_files(location: str) -> None:
    with suppress(OSError):
        if not any(names for _, _, names in os.walk(location)):
            for folder, _, _ in os.walk(location, topdown=False):
                os.rmdir(folder)
