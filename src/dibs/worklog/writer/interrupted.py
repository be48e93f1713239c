"""Finding the jobs of killed commands. Every hook looks, so this loads the rest of the writer only if there is one."""

from dibs import health, limits
from dibs.errors import DibsError
from dibs.system import process
from dibs.worklog.writer import job_folders, progress, settlement
from dibs.workspace import Workspace

_GIT_WAIT = 0.5  # seconds; every hook would wait this long for a lock that a killed git has left


def finish_interrupted(workspace: Workspace) -> None:
    """Settle the jobs of killed commands. With none, this costs one listing of a small folder.

    What cannot be settled just now is left for the next caller, and leaves a trace for ``dibs doctor``.
    """
    for folder in job_folders.existing(workspace.state):
        try:
            job = progress.load(folder) or progress.Progress()
            is_here = folder == progress.folder_of(workspace)
            if there := workspace if is_here else job.worktree and workspace.at_root(job.worktree):
                # A killed command's git may still be at work, and has the lock for so long.
                patience = limits.EDIT_LOCK_WAIT if process.is_gone(job.process) else 0
                with progress.locked(there, patience) as lock:
                    settlement.settle_leftover(there, lock, _GIT_WAIT)
        except TimeoutError:  # the job is running
            continue
        except (DibsError, OSError) as error:
            health.note_fault(workspace.state, "", f"an interrupted command could not be settled: {error}")
