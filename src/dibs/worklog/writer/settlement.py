"""Ending a job, however far it got: completing its record, or rolling it back.

The same code runs after success, after an error and after a kill. It goes by what is on the disk, and can itself
be interrupted and run again.
"""

from collections.abc import Collection, Sequence

from dibs import health, journal, limits
from dibs.agents.calls import OpenCall
from dibs.errors import DibsError
from dibs.git import blobs, index
from dibs.git.status import commit_of
from dibs.system import process
from dibs.worklog.record import edit_locks
from dibs.worklog.writer import file_steps, folders, git_steps, keeping, progress
from dibs.worklog.writer.progress import FileStep, Phase, Progress
from dibs.workspace import Workspace

_GIT_WAIT = 0.5  # seconds; every hook would wait this long for a lock that a killed git has left


def finish_interrupted(workspace: Workspace) -> None:
    """Settle the jobs of killed commands. With none, this costs one listing of a small folder.

    What cannot be settled just now is left for the next caller, and leaves a trace for ``dibs doctor``.
    """
    for folder in progress.folders_in(workspace.state):
        try:
            job = progress.load(folder) or Progress()
            is_here = folder == progress.folder_of(workspace)
            if there := workspace if is_here else job.worktree and workspace.at_root(job.worktree):
                # A killed command's git may still be at work, and has the lock for so long.
                patience = limits.EDIT_LOCK_WAIT if process.is_gone(job.process) else 0
                with progress.locked(there, patience) as lock:
                    settle_leftover(there, lock, _GIT_WAIT)
        except TimeoutError:  # the job is running
            continue
        except (DibsError, OSError) as error:
            health.note_fault(workspace.state, "", f"an interrupted command could not be settled: {error}")


def settle_leftover(workspace: Workspace, lock: int, patience: float) -> None:
    """The caller holds the checkout's lock, so a job that is written down there has no process any more."""
    if progress.folder_of(workspace) not in progress.folders_in(workspace.state):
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
