"""Opening a call, which takes its edit locks, and closing it, which records what it wrote and frees them."""

import time
from collections.abc import Callable
from dataclasses import replace

from dibs import health
from dibs.agents import calls
from dibs.agents.calls import Locks, OpenCall
from dibs.errors import DibsError
from dibs.processes import owners
from dibs.shell import reach
from dibs.shell.reach import Reach
from dibs.system import process
from dibs.worklog.record import tracking
from dibs.worklog.record.authorship import in_flight
from dibs.worklog.record.authorship.reports import CallReport
from dibs.worklog.record.recording import Recorder, Recording
from dibs.workspace import CALLS, Workspace


def open_call(
    workspace: Workspace,
    wanted: OpenCall,
    patience: float,
    described: Callable[[OpenCall], OpenCall] = lambda call: call,
    *,
    anyway: bool = False,
) -> OpenCall | None:
    """Wait up to ``patience`` seconds for the call's locks. Returns their holder if that was not enough.

    ``described`` adds what can be known only once the files are the caller's. With ``anyway``, the call is
    opened even then.
    """
    deadline = time.monotonic() + patience
    while True:
        _close_abandoned(workspace)
        with workspace.local.transaction() as transaction:
            holder = calls.in_the_way(
                wanted.actor, wanted.locks, calls.in_flight(transaction), transaction.now
            )
            if holder is None or anyway:
                calls.save(transaction, replace(described(wanted), started_at=transaction.now))
        if holder is None or anyway or time.monotonic() >= deadline:
            return holder
        _wait(workspace, wanted, deadline)


def record_targets(workspace: Workspace, call: OpenCall, report: CallReport | None = None) -> list[Recording]:
    """Record the files that a call announced. Faults are noted and not raised, so that the call can still be closed."""
    outcomes = []
    for root in dict.fromkeys(target.worktree for target in call.locks.targets):
        paths = [target.path for target in call.locks.targets if target.worktree == root]
        try:
            if there := workspace.at_root(root):
                outcomes.append(
                    tracking.track_files(Recorder(there, call.actor, ending=call.key, report=report), paths)
                )
        except (DibsError, OSError, ValueError) as error:
            health.note_fault(workspace.state, call.actor.host, error)
    return outcomes


def release(workspace: Workspace, call: OpenCall) -> None:
    """End a call. If its command goes on in the background, that much is remembered."""
    running = call.running
    processes = owners.left_running(workspace, call) if running and running.background else ()
    with workspace.local.transaction() as transaction:
        transaction.delete(CALLS, call.key)
        if running and running.background and not call.is_abandoned(transaction.now):
            # Its locks end here, but it may yet write those files.
            targets = Reach(named=tuple(reach.literal(call.path_of(each)) for each in call.locks.targets))
            later = replace(running, reach=reach.combined([running.reach, targets]), processes=processes)
            lingering = replace(later, background=False, lingering=True, reverts=())
            calls.save(transaction, replace(call, key=f"{call.key}-on", locks=Locks(), running=lingering))


def _close_abandoned(workspace: Workspace) -> None:
    view = workspace.local.snapshot()
    for call in calls.in_flight(view):
        if call.is_abandoned(view.now) and not call.is_job:
            record_targets(workspace, call)
            if call.processes:
                in_flight.remember_ended(workspace, call)
            release(workspace, call)
        elif call.running and call.processes and all(map(process.is_gone, call.processes)):
            with workspace.local.transaction() as transaction:  # or it would be a suspect until the next call
                calls.save(transaction, replace(call, running=replace(call.running, processes=())))


def _wait(workspace: Workspace, wanted: OpenCall, deadline: float) -> None:
    """Wait until the call's locks look free. This takes no lock on the store, so that the holder can release them."""
    pause = 0.002
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        view = workspace.local.snapshot()
        if not calls.in_the_way(wanted.actor, wanted.locks, calls.in_flight(view), view.now):
            return
        pause = min(pause * 1.3, 0.1)
