"""Writing a job's new contents beside the checkout, each with the permissions that its file will have."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from dibs import limits
from dibs.errors import DibsError
from dibs.git import index
from dibs.git.blobs import Blob
from dibs.git.run import git
from dibs.system import files, sharing, swapping
from dibs.text import clip
from dibs.textdiff.content import Content, Mode
from dibs.worklog.storage import disk, logs, objects
from dibs.worklog.writer import fingerprints, folders, progress
from dibs.worklog.writer.job import Copy, FileUpdate, Source, Stored
from dibs.worklog.writer.progress import FileStep
from dibs.workspace import Place, Workspace

_EXECUTE = 0o111


def located(workspace: Workspace, steps: Iterable[FileStep]) -> tuple[FileStep, ...]:
    """The steps, each with a folder for its draft on its file's mount: the job's own, or else one in the checkout."""
    name = f".dibs-drafts-{os.urandom(4).hex()}"

    @cache
    def drafts_for(folder: str) -> str:
        location = workspace.repo.file(folder)
        if swapping.can_rename_between(progress.folder_of(workspace), location):
            return ""
        above = folder.rpartition("/")[0]
        if folder and swapping.can_rename_between(workspace.repo.file(above), location):
            return drafts_for(above)
        return f"{folder}/{name}".lstrip("/")

    return tuple(
        replace(step, drafts=drafts_for(folders.nearest_existing(workspace, step.path))) for step in steps
    )


def write(
    workspace: Workspace, steps: Sequence[FileStep], updates: Mapping[str, FileUpdate]
) -> tuple[FileStep, ...]:
    """Returns the steps that change something, each with the fingerprint of its draft."""
    for drafts in {step.drafts for step in steps} - {""}:
        files.make_folder(workspace.repo.file(drafts), 0o700)
        with open(workspace.repo.file(f"{drafts}/.gitignore"), "w") as ignore:
            ignore.write("*\n")
    checked_out = _check_out(workspace, {step.path: updates[step.path].new for step in steps})
    drafted = []
    for step in steps:
        update, draft = updates[step.path], progress.spare_of(workspace, step)
        if source := update.new:
            if isinstance(source, Blob):
                shutil.move(os.path.join(checked_out, step.path), draft)
            else:
                _write_draft(workspace, step, _with_mode_on_disk(source, update, step), draft)
            if not os.path.islink(draft):
                _set_permissions(Place(workspace, step.path), step, update, draft)
            step = replace(step, new=fingerprints.of_file(draft))
            _save_copy(workspace, step, draft)
        if (step.new, step.new.permissions) != (step.old, step.old.permissions):
            drafted.append(step)
    return tuple(drafted)


def as_drafted(workspace: Workspace, step: FileStep) -> bytes | None:
    """What the job writes to a file, which may have been saved over since. None for an oversized file."""
    try:
        return files.read_bytes(_copy_of(workspace, step))
    except PermissionError:  # another user's job
        return None


def write_content(draft: str, pieces: Iterable[bytes], mode: Mode) -> None:
    if mode == Mode.SYMLINK:
        os.symlink(b"".join(pieces), os.fsencode(draft))
        return
    permissions = 0o777 if mode == Mode.EXECUTABLE else 0o666
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, permissions)) as stream:
        stream.writelines(pieces)


def copy_permissions(file: str, draft: str) -> None:
    """Copy a file's mode, owner and access list to a draft, as far as this user and this disk can."""
    with suppress(OSError, AttributeError):  # Windows has no ``chown``
        found = os.stat(file)
        shutil.chown(draft, group=found.st_gid)
        shutil.chown(draft, user=found.st_uid)
    with suppress(OSError):
        shutil.copystat(file, draft)
    os.utime(draft)


def _copy_of(workspace: Workspace, step: FileStep) -> str:
    return os.path.join(progress.folder_of(workspace), f"copy-{step.spare}")


def _save_copy(workspace: Workspace, step: FileStep, draft: str) -> None:
    if step.new.size <= limits.HISTORY_FILE_BYTES:
        data = os.fsencode(os.readlink(draft)) if step.new.mode == Mode.SYMLINK else files.read_bytes(draft)
        with open(
            files.create(_copy_of(workspace, step), os.O_WRONLY, files.PRIVATE, shared=False), "wb"
        ) as copy:
            copy.write(data or b"")


def _check_out(workspace: Workspace, sources: Mapping[str, Source | None]) -> str:
    """Have git write the blobs among the sources into a folder, which is returned."""
    folder = os.path.join(progress.folder_of(workspace), "blobs")
    if entries := {path: source for path, source in sources.items() if isinstance(source, Blob) and source}:
        env = {"GIT_INDEX_FILE": f"{folder}.index", "GIT_NO_LAZY_FETCH": "0"}
        index.Index(workspace.repo.root, env).set_entries(entries, next(iter(entries.values())).id)
        checkout = ("checkout-index", "--all", f"--prefix={folder}/")
        git(workspace.repo.root, *checkout, env=env, timeout=limits.HOUR)  # a filter may download
    return folder


def _with_mode_on_disk(
    source: Content | Copy | Stored, update: FileUpdate, step: FileStep
) -> Content | Copy | Stored:
    """The source with the file's mode on disk, which differs from git's if ``core.fileMode`` or ``symlinks`` is off."""
    if isinstance(source, Content) and isinstance(update.old, Content) and source.mode == update.old.mode:
        return replace(source, mode=step.old.mode)
    return source


def _write_draft(workspace: Workspace, step: FileStep, source: Content | Copy | Stored, draft: str) -> None:
    if isinstance(source, Content):
        write_content(draft, [source.data], source.mode)
    elif isinstance(source, Copy) and os.path.islink(source.file):
        os.symlink(os.readlink(source.file), draft)
    elif isinstance(source, Copy):
        with open(source.file, "rb") as stream:
            pieces = iter(lambda: stream.read(limits.MB), b"")
            write_content(draft, pieces, source.mode or disk.look(source.file).mode)
    else:
        try:
            write_content(draft, objects.read_in_pieces(workspace.state, source.content), source.mode)
        except ValueError:
            raise DibsError(
                f"that version of {clip(step.path, 200)} is damaged or gone; `dibs history` lists others"
            ) from None


def _set_permissions(place: Place, step: FileStep, update: FileUpdate, draft: str) -> None:
    """Give the draft the permissions that the file has or last had. Only its executable bits are the draft's own."""
    workspace, is_executable = place.workspace, os.stat(draft).st_mode & 0o100
    if (permissions := step.old.permissions) is not None:
        copy_permissions(place.file, draft)
    else:
        sharing.pass_on_access(workspace.repo.file(folders.nearest_existing(workspace, place.path)), draft)
        log = logs.load(workspace.local.snapshot(), place)
        permissions = update.permissions or (log.permissions if log else None)
    if permissions is None:
        return
    if update.permissions is not None:
        permissions &= update.permissions | 0o700
    if not is_executable:
        permissions &= ~_EXECUTE
    elif not permissions & 0o100:
        permissions |= (permissions & 0o444) >> 2
    with suppress(OSError):  # some disks have no permissions
        os.chmod(draft, permissions)
