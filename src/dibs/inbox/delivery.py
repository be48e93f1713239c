"""Collecting the notes and alerts that are waiting for an actor."""

from collections.abc import Iterable
from contextlib import suppress

from dibs.agents import presence
from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.inbox import alerts, notes
from dibs.store import NOTES, Snapshot
from dibs.workspace import Workspace

_NOTES_AT_ONCE = 5


def collect(
    workspace: Workspace,
    actor: Actor,
    view: Snapshot | None,
    started_at: float = 0.0,
    elsewhere: Iterable[Workspace] = (),
) -> list[str]:
    """Every alert and note that is waiting for the actor, each now marked as delivered. This is what hooks call.

    ``view`` is a snapshot of the workspace's store, or None if that cannot be reached. ``started_at`` is when
    the actor started, by that store's clock. ``elsewhere`` has the other repositories that it has worked in.
    With nothing waiting this takes no lock, and its cost does not grow with the store.
    """
    lines: list[str] = []
    for each in (workspace, *elsewhere):
        with suppress(StoreUnavailable):
            lines += local(each, actor)
    if view is not None:
        with suppress(StoreUnavailable):
            lines += shared(workspace, actor, view, started_at)
    return lines


def local(workspace: Workspace, actor: Actor, *, stopping: bool = False) -> list[str]:
    """Take the alerts about what has happened to this actor's work on this machine."""
    waiting = alerts.waiting(workspace.local.snapshot(), actor, exactly=True)
    if stopping:
        waiting = {key: alert for key, alert in waiting.items() if not alert.can_wait}
    if not waiting:
        return []
    with workspace.local.transaction() as transaction:
        return alerts.take(transaction, waiting)


def shared(workspace: Workspace, actor: Actor, view: Snapshot, started_at: float = 0.0) -> list[str]:
    """Take the actor's unread notes and the alerts about its claims, and record it as present."""
    waiting = alerts.waiting(view, actor)
    if not waiting and presence.is_up_to_date(view, actor):
        return []
    # Read before taking the lock, since for a newcomer that is all of the week's notes.
    as_read = _notes_and_cursor(view, actor)
    unread, newest = notes.since_cursor(view, actor)
    # Notes for others move the cursor too, so that they are not read again on every call.
    if presence.is_current(view, actor) and not newest and not waiting:
        return []
    with workspace.store.transaction() as transaction:
        if _notes_and_cursor(transaction, actor) != as_read:
            unread, newest = notes.since_cursor(transaction, actor)
        # A newcomer gets the last few of the week's notes. What is sent while it works, it gets in full.
        backlog = [note for note in unread if note.created_at < started_at and not note.to]
        skipped = set(backlog[:-_NOTES_AT_ONCE])
        due = [note for note in unread if note not in skipped]
        shown = due[: 2 * _NOTES_AT_ONCE]
        progress = {"checked_until": newest} if newest and shown == due else {}
        presence.touch(workspace, transaction, actor, **progress)
        notes.mark_read(workspace, transaction, actor, shown)
        lines = [*alerts.take(transaction, waiting), *(note.describe() for note in shown)]
    return [*lines, f"`dibs notes` has {len(skipped)} older notes."] if skipped else lines


def _notes_and_cursor(view: Snapshot, actor: Actor) -> object:
    """The keys of all notes and the actor's read cursor. While both are unchanged, so are its unread notes."""
    return view.keys(NOTES), presence.of(view, actor)
