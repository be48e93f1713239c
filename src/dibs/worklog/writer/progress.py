"""A job as it is written down while it runs, so that another process can settle it after a kill.

Each checkout has at most one, in a folder under ``writer/`` in the state folder, beside its drafts.
"""

import os
import shutil
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from glob import glob

from dibs.agents.identity import Actor
from dibs.applied.record import Applied
from dibs.names import fingerprint
from dibs.store import records
from dibs.system import files, locking
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.writer import job_folders
from dibs.worklog.writer.fingerprints import NO_FILE, Fingerprint
from dibs.worklog.writer.git_steps import IndexStep
from dibs.worklog.writer.job import RefUpdate
from dibs.workspace import Workspace

_RECORD = "job.json"


class Phase(StrEnum):
    AT_REST = auto()  # nothing has been touched yet, or all is settled: there are only drafts to clear away
    WRITING = auto()
    WRITTEN = auto()  # the files and the index; only the refs may be left


@dataclass(frozen=True)
class FileStep:
    """One file's part in a job. Its spare has the draft until the two are swapped, and then the old file."""

    path: str = ""
    spare: str = ""  # a name in the job's folder
    old: Fingerprint = NO_FILE
    new: Fingerprint = NO_FILE
    cause: Cause = Cause.GIT
    drafts: str = ""  # for a file on another mount than the job's folder: the folder that has its spare


@dataclass(frozen=True)
class Progress:
    command: str = ""
    actor: Actor = Actor()
    process: str = ""  # the one that runs the job; see ``system.process``
    worktree: str = ""
    phase: Phase = Phase.AT_REST
    head: str = ""  # the commit that was checked out when it began
    files: tuple[FileStep, ...] = ()  # removals first
    index: tuple[IndexStep, ...] = ()
    refs: tuple[RefUpdate, ...] = ()
    applied: Applied | None = None

    def saved(self, workspace: Workspace, phase: Phase) -> "Progress":
        progress = replace(self, phase=phase)
        files.make_folder(folder_of(workspace), 0o700)
        files.write_record(os.path.join(folder_of(workspace), _RECORD), records.dump(progress))
        return progress


def folder_of(workspace: Workspace) -> str:
    return os.path.join(job_folders.home(workspace.state), fingerprint(logs.checkout_of(workspace.repo)))


def call_key(workspace: Workspace) -> str:
    """The key under which the job holds its edit locks. It is no actor's, so no end of a turn releases them."""
    return f"~job-{os.path.basename(folder_of(workspace))}"


def spare_of(workspace: Workspace, step: FileStep) -> str:
    return os.path.join(workspace.repo.file(step.drafts) if step.drafts else folder_of(workspace), step.spare)


def locked(workspace: Workspace, patience: float) -> AbstractContextManager[int]:
    """Whoever holds this lock is running or settling the checkout's job. It dies with its process."""
    return locking.locked(folder_of(workspace) + job_folders.LOCK_SUFFIX, patience)


def load(folder: str) -> Progress | None:
    return records.load(Progress, files.read_record(os.path.join(folder, _RECORD)))


def remove(workspace: Workspace, progress: Progress) -> None:
    for drafts in {step.drafts for step in progress.files} - {""}:
        folder = workspace.repo.file(drafts)
        for name in glob("[!.]*", root_dir=folder):  # first, so that none outlasts the ``.gitignore``
            with suppress(OSError):
                os.remove(os.path.join(folder, name))
        shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder_of(workspace)):
        shutil.rmtree(folder_of(workspace))
