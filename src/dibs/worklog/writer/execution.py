"""Running a job from its first check to its last step."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace

from dibs import limits
from dibs.agents import calls
from dibs.agents.calls import Locks, OpenCall
from dibs.agents.identity import Actor
from dibs.applied import record
from dibs.errors import DibsError
from dibs.git.ancestry import commit_of
from dibs.system import process
from dibs.text import clip, listing
from dibs.textdiff.content import Content
from dibs.worklog.record import edit_locks, letter_case
from dibs.worklog.storage import objects
from dibs.worklog.writer import (
    drafts,
    file_steps,
    fingerprints,
    folders,
    git_steps,
    keeping,
    progress,
    settlement,
)
from dibs.worklog.writer.fingerprints import NO_FILE, Fingerprint
from dibs.worklog.writer.job import FileUpdate, Job, Stale, Written
from dibs.worklog.writer.progress import FileStep, Phase, Progress
from dibs.workspace import Place, Workspace


def run(workspace: Workspace, actor: Actor, job: Job) -> Written:
    """Do all of a job or none. Raises ``Stale`` if the checkout has changed since the job was planned."""
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(progress.locked(workspace, limits.MINUTE))
        except TimeoutError:
            raise DibsError("another dibs command is still changing this checkout; try again") from None
        settlement.settle_leftover(workspace, lock, limits.STORE_LOCK_WAIT)
        stored = _spellings(workspace, job.files)
        respelled = replace(job, files={stored[path]: each for path, each in job.files.items()})
        versions = _Execution(workspace, actor, respelled, lock).run().versions
        folders.respell(workspace, job.files)
        return Written({path: versions[name] for path, name in stored.items() if name in versions})


def _spellings(workspace: Workspace, updates: Mapping[str, FileUpdate]) -> dict[str, str]:
    """An existing file goes by its spelling on a disk that ignores case, unless the job gives it another."""
    written = {workspace.fold(path) for path, update in updates.items() if update.new}
    return {
        path: letter_case.on_disk(workspace, path)
        if update.old and (update.new or workspace.fold(path) not in written)
        else path
        for path, update in updates.items()
    }


class _Execution:
    def __init__(self, workspace: Workspace, actor: Actor, job: Job, lock: int) -> None:
        self._workspace, self._repo, self._job, self._lock = workspace, workspace.repo, job, lock
        self._progress = Progress(
            job.command,
            actor,
            process.identify(os.getpid()),
            workspace.repo.root,
            refs=tuple(job.refs),
            applied=job.applied,
        )

    def run(self) -> Written:
        try:
            self._draft()
            self._take_edit_locks()
            self._check_git()
            versions = keeping.keep_old(self._workspace, self._progress, self._job.files)
            self._write()
        except BaseException:
            with suppress(DibsError, OSError):  # then the next command or hook settles it
                settlement.settle_after_error(self._workspace, self._progress, self._lock)
            raise
        with suppress(DibsError, OSError):  # the job is done, and the next command or hook clears up
            settlement.settle(self._workspace, self._progress, self._lock, is_done=True)
        return Written(versions)

    def _draft(self) -> None:
        steps = _file_steps(self._workspace, self._job.files)
        self._save(Phase.AT_REST)
        self._progress = replace(self._progress, files=drafts.located(self._workspace, steps))
        if any(step.drafts for step in self._progress.files):
            self._save(Phase.AT_REST)
        drafted = drafts.write(self._workspace, self._progress.files, self._job.files)
        self._progress = replace(self._progress, files=drafted)

    def _take_edit_locks(self) -> None:
        paths = [step.path for step in self._progress.files]
        locks = Locks(tuple(calls.target_at(Place(self._workspace, path)) for path in paths))
        # The locks must end with this process, and not with the actor's host.
        locker = replace(self._progress.actor, process=self._progress.process)
        call = OpenCall(progress.call_key(self._workspace), locker, locks=locks, is_job=True)
        if paths and (holder := edit_locks.open_call(self._workspace, call, limits.EDIT_LOCK_WAIT)):
            raise DibsError(f"{holder.actor.shown} is writing {listing(paths)} right now; try again shortly")

    def _check_git(self) -> None:
        head, steps = commit_of(self._repo.root, "HEAD"), git_steps.index_steps(self._repo, self._job)
        if self._job.head not in (None, head) or self._job.branch not in (None, self._repo.branch()):
            raise Stale("HEAD")
        if self._job.applied and not record.is_latest(self._workspace, self._job.applied):
            raise Stale("an applied branch")
        if steps:
            git_steps.require_index_as_planned(self._repo, steps)
        self._progress = replace(self._progress, head=head, index=steps)

    def _write(self) -> None:
        self._save(Phase.WRITING)
        for step in self._progress.files:
            spare = progress.spare_of(self._workspace, step)
            if not file_steps.replace_if(self._workspace, step.path, spare, step.old):
                raise Stale(clip(step.path, 200))
        git_steps.update_index(self._repo, self._progress.index, self._lock)
        self._save(Phase.WRITTEN)
        git_steps.update_refs(self._repo, self._job.refs, self._job.message, self._lock)

    def _save(self, phase: Phase) -> None:
        self._progress = self._progress.saved(self._workspace, phase)


def _file_steps(workspace: Workspace, updates: Mapping[str, FileUpdate]) -> list[FileStep]:
    """A step for each update, removals first. Of several names that are one file on this disk, the last is written."""
    for path, reason in folders.obstacles(workspace, updates).items():
        raise DibsError(f"{clip(path, 200)} cannot be written: {reason}")
    removed = {
        workspace.fold(path): path for path, update in updates.items() if not update.new and update.old
    }
    written = {workspace.fold(path): path for path, update in updates.items() if update.new}
    steps: list[FileStep] = []
    for path in (*removed.values(), *written.values()):
        update = updates[path]
        is_respelled = update.new and workspace.fold(path) in removed
        old = NO_FILE if is_respelled else _as_planned(workspace, path, update)
        steps.append(FileStep(path, str(len(steps)), old, cause=update.cause))
    return steps


def _as_planned(workspace: Workspace, path: str, update: FileUpdate) -> Fingerprint:
    found = fingerprints.look(workspace, path)
    if isinstance(update.old, Content):
        is_as_planned = found.content == objects.content_id(update.old.data)
    else:
        is_as_planned = found == (update.old or NO_FILE)
    if not is_as_planned:
        raise Stale(clip(path, 200))
    if found and not found.can_be_kept and not update.kept_by_git:
        most = limits.REPLACED_FILE_BYTES // limits.MB
        raise DibsError(f"{clip(path, 200)} is over {most} MB, too large to keep; move it away and try again")
    return found
