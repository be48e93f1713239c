"""An edit to a file that holds no other actor's work is recorded just after its hook has answered.

Recording such an edit can have no loss to report, so the agent need not wait for it. The file is read
before the answer, and stays locked until it is recorded. If the process dies first, the actor's next batch
or the end of its turn closes the call, as when a host skips a hook.
"""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from dibs import health
from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.errors import DibsError, StoreUnavailable
from dibs.hooks.context import Hook
from dibs.hooks.notices import stale_uses
from dibs.worklog.record import scan
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import disk, logs, objects
from dibs.worklog.storage.disk import OnDisk
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import Cause, FileLog
from dibs.workspace import CALLS, Place

_LONGEST_WAIT = 1.0  # for another thread's recording, which may itself be waiting for the store's lock


@dataclass(frozen=True)
class UncontestedEdit:
    """A file as a file tool has left it."""

    call: OpenCall
    place: Place
    log: FileLog | None
    on_disk: OnDisk
    data: bytes
    content: str


@dataclass(frozen=True)
class _Backlog:
    """One repository's edits that have been answered for and are not yet recorded."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    jobs: deque[Callable[[], None]] = field(default_factory=deque)


_backlogs: defaultdict[str, _Backlog] = defaultdict(_Backlog)  # by state folder


def find(hook: Hook, call: OpenCall) -> UncontestedEdit | None:
    """What the call has written, if that is one file of this worktree in which no other actor has worked."""
    workspace, targets = hook.workspace, call.locks.targets
    if call.ticket.command or [target.worktree for target in targets] != [workspace.repo.root]:
        return None
    place = Place(workspace, targets[0].path)
    log, on_disk = logs.load(workspace.local.snapshot(), place), disk.look(place.file)
    if (on_disk.changed_at or 0) < call.started_at - disk.CLOCK_TICK or (log and _is_contested(log, call)):
        return None
    data = disk.read(place, on_disk)
    if data is None:
        return None
    content = objects.content_id(data)
    # If the file is not as the call said it would be, someone else may have saved it.
    return (
        UncontestedEdit(call, place, log, on_disk, data, content)
        if targets[0].expected in ("", content)
        else None
    )


def record_after_answer(hook: Hook, edit: UncontestedEdit) -> None:
    _backlogs[hook.workspace.state].jobs.append(partial(_record, hook, edit))
    hook.later.append(partial(catch_up, hook.workspace.state))


def catch_up(state: str) -> None:
    """Record the edits that this process has answered for. Every hook does so first, and thus sees them all."""
    backlog = _backlogs.get(state)
    if backlog and backlog.lock.acquire(timeout=_LONGEST_WAIT):
        try:
            while backlog.jobs:
                backlog.jobs.popleft()()
        finally:
            backlog.lock.release()


def _is_contested(log: FileLog, call: OpenCall) -> bool:
    written = (each for each in log.revisions if each.cause not in (Cause.FOUND, Cause.GIT))
    return bool(log.refusals) or any(each.authors != (call.actor.key,) for each in written)


def _record(hook: Hook, edit: UncontestedEdit) -> None:
    workspace, call = hook.workspace, edit.call
    recorded: Sequence[Recorded] = ()
    try:
        found = scan.of_data(edit.place, edit.log, edit.on_disk, edit.data)
        outcome = Recorder(workspace, call.actor, ending=call.key).record([found])
        recorded = outcome.recorded
        hook.save_checkpoints_later(recorded)
        if outcome.failure:  # the agent hears of it when its next edit cannot be locked
            health.note_reduction(workspace.state, "storage", outcome.failure)
    except (DibsError, OSError, ValueError) as error:
        health.note_fault(workspace.state, call.actor.host, error)
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        # Where a host gives no ids, the actor's next write to this file has the same key.
        if calls.load(transaction, call.key) == call:
            transaction.delete(CALLS, call.key)
    stale_uses.tell(hook, recorded)
    if edit.log:  # a file that is edited twice will be again, and that hook then finds its log decoded
        logs.load(workspace.local.snapshot(), edit.place)
