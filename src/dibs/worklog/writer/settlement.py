"""Ending a job, however far it got: completing its record, or rolling it back.

The same code runs after success, after an error and after a kill. It goes by what is on the disk, and can itself
be interrupted and run again.
"""

from collections.abc import Collection, Sequence

from dibs import journal
from dibs.agents.calls import OpenCall
from dibs.applied import record
from dibs.git import blobs, index
from dibs.git.ancestry import commit_of
from dibs.worklog.record import edit_locks
from dibs.worklog.writer import file_steps, folders, git_steps, job_folders, keeping, progress
from dibs.worklog.writer.progress import FileStep, Phase, Progress
from dibs.workspace import Workspace


def settle_leftover(workspace: Workspace, lock: int, patience: float) -> None:
    """Settle any job that a killed command has left. The caller holds the checkout's lock, so none is running."""
    if progress.folder_of(workspace) not in job_folders.existing(workspace.state):
        return
    job = progress.load(progress.folder_of(workspace)) or Progress()
    if job.phase != Phase.AT_REST:
        git_steps.await_index(workspace.repo, patience)  # a commit under way may have read the files
    is_done = _is_done(workspace, job)
    settle(workspace, job, lock, is_done=is_done)
    if job.phase != Phase.AT_REST:
        outcome = "finished" if is_done else "rolled back"
        journal.record(workspace, "interrupted", job.actor, command=job.command, outcome=outcome)


def settle_after_error(workspace: Workspace, job: Progress, lock: int) -> None:
    settle(workspace, job, lock, is_done=_is_done(workspace, job))


def settle(workspace: Workspace, job: Progress, lock: int, *, is_done: bool) -> None:
    if job.phase != Phase.AT_REST:
        if is_done and job.applied:
            record.write(workspace, job.applied)
        standing = job.files if is_done else _roll_back(workspace, job, lock)
        keeping.record(workspace, job, standing)
        keeping.keep_saves(workspace, job.files)
        folders.remove_emptied(workspace, (step.path for step in job.files if not (step.old and step.new)))
        job.saved(workspace, Phase.AT_REST)
    edit_locks.release(workspace, OpenCall(progress.call_key(workspace)))
    progress.remove(workspace, job)
    if job.index and job.phase != Phase.AT_REST:
        git_steps.refresh_index(workspace.repo)


def _is_done(workspace: Workspace, job: Progress) -> bool:
    return job.phase == Phase.WRITTEN and (not job.refs or git_steps.has_moved(workspace.repo, job.refs[0]))


def _roll_back(workspace: Workspace, job: Progress, lock: int) -> Sequence[FileStep]:
    """Returns the steps that stand: to roll back a file that someone has committed would take that commit back."""
    committed = _committed_meanwhile(workspace, job)
    git_steps.roll_back_index(workspace.repo, job.index, committed, lock)
    for step in reversed(job.files):
        if step.path not in committed:
            file_steps.roll_back(workspace, step)
    return [step for step in job.files if step.path in committed and file_steps.was_swapped(workspace, step)]


def _committed_meanwhile(workspace: Workspace, job: Progress) -> Collection[str]:
    """The paths at which a commit since the job began has taken in the job's change.

    A plain commit takes what is staged. If that was someone's own content and not the job's, it does not count.
    """
    repo, head = workspace.repo, commit_of(workspace.repo.root, "HEAD")
    if head == job.head:
        return ()
    changed = blobs.between(repo, index.tree_of(repo, job.head), index.tree_of(repo, head))
    staged_before = {step.path: step.old for step in job.index}
    return {path for path, each in changed.items() if staged_before.get(path) != each.new}
