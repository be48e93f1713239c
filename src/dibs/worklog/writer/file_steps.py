"""Swapping a job's drafts with their files, and swapping them back."""

import os
import time
from contextlib import suppress

from dibs import limits
from dibs.system import files, swapping
from dibs.textdiff import three_way
from dibs.textdiff.content import Content, Mode
from dibs.worklog.writer import drafts, fingerprints, folders, progress
from dibs.worklog.writer.fingerprints import Fingerprint
from dibs.worklog.writer.progress import FileStep
from dibs.workspace import Workspace

_NAME_CACHE_SECONDS = 3


def replace_if(workspace: Workspace, path: str, spare: str, expected: Fingerprint) -> bool:
    """Swap a file with a spare, and say whether the file held what was expected. If not, it is swapped back.

    Nothing is deleted here. Whatever ends up in a spare is kept in the history when the job is cleared away.
    """
    file = workspace.repo.file(path)
    if not expected:
        _await_forgotten(workspace, path)
    if fingerprints.look(workspace, path) != expected:
        return False
    try:
        if not expected:
            folders.make_way(workspace, path)
        swapping.swap(spare, file)
        if fingerprints.of_file(spare) == expected:
            return True
        swapping.swap(spare, file)
    except (FileExistsError, FileNotFoundError):
        swapping.mend(spare, file)
    return False


def _await_forgotten(workspace: Workspace, path: str) -> None:
    """Wait until a removed file is gone. FUSE and network disks find it under other spellings for about a second."""
    file, fold = workspace.repo.file(path), workspace.fold
    folder, name = os.path.split(file)
    deadline = time.monotonic() + _NAME_CACHE_SECONDS
    with suppress(OSError):
        while (
            os.path.lexists(file)
            and fold(name) not in map(fold, os.listdir(folder))
            and time.monotonic() < deadline
        ):
            time.sleep(0.05)


def was_swapped(workspace: Workspace, step: FileStep) -> bool:
    spare = progress.spare_of(workspace, step)
    swapping.mend(spare, workspace.repo.file(step.path))
    held = fingerprints.of_file(spare)
    if step.old and not held:  # it has yet to be removed, or `git clean` has taken the drafts
        return False
    return (held, held.permissions) != (step.new, step.new.permissions)


def roll_back(workspace: Workspace, step: FileStep) -> None:
    """Put back what the file held. If it has been saved since, that save stays, without the job's changes."""
    spare = progress.spare_of(workspace, step)
    if was_swapped(workspace, step) and not replace_if(workspace, step.path, spare, step.new):
        _take_out_of_save(workspace, step, spare)


def _take_out_of_save(workspace: Workspace, step: FileStep, spare: str) -> None:
    """Take the job's changes out of a file that has been saved since. If the save changed the same lines, it stays."""
    file, saved = workspace.repo.file(step.path), fingerprints.look(workspace, step.path)
    sides = (step.new, saved, fingerprints.of_file(spare))
    if not all(
        each and each.mode != Mode.SYMLINK and each.size <= limits.HISTORY_FILE_BYTES for each in sides
    ):
        return
    found = (drafts.as_drafted(workspace, step), files.read_bytes(file), files.read_bytes(spare))
    contents = [Content(data, side.mode) for data, side in zip(found, sides, strict=True) if data is not None]
    merged = three_way.merge(*contents) if len(contents) == len(sides) else None
    if merged and merged.content and not merged.clashes and merged.content != contents[1]:
        draft = f"{spare}.{os.urandom(4).hex()}"
        drafts.write_content(draft, [merged.content.data], merged.content.mode)
        drafts.copy_permissions(file, draft)
        replace_if(workspace, step.path, draft, saved)
