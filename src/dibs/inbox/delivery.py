"""Collecting the notes and alerts that are waiting for an actor."""

from dibs.agents import presence
from dibs.agents.identity import Actor
from dibs.inbox import alerts, notes
from dibs.store import NOTES, Snapshot
from dibs.workspace import Workspace

_NOTES_AT_ONCE = 5


def local(workspace: Workspace, actor: Actor) -> list[str]:
    """What has happened to this actor's work on this machine."""
    waiting = alerts.waiting(workspace.local.snapshot(), actor, exactly=True)
    if not waiting:
        return []
    with workspace.local.transaction() as transaction:
        return alerts.take(transaction, waiting)


def shared(workspace: Workspace, actor: Actor, view: Snapshot, started_at: float = 0.0) -> list[str]:
    """Unread notes, and whom its claims have stopped. It also shows the actor as present."""
    # Read before taking the lock, since for a newcomer that is all of the week's notes.
    basis = _basis(view, actor)
    unread, newest = notes.since_cursor(view, actor)
    waiting = alerts.waiting(view, actor)
    if presence.is_current(view, actor) and not unread and not waiting:
        return []
    with workspace.store.transaction() as transaction:
        if _basis(transaction, actor) != basis:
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


def _basis(view: Snapshot, actor: Actor) -> object:
    """While this is unchanged, so are the actor's unread notes. Without the lock, a listing can miss a new one."""
    return view.keys(NOTES), presence.of(view, actor)
