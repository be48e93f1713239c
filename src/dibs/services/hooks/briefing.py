"""What an agent is told without asking. When there is nothing to say, nothing is said."""

from contextlib import suppress

from dibs.errors import StoreUnavailable
from dibs.rules.identity import Actor
from dibs.rules.text import clip, listing
from dibs.services import alerts, notes, presence
from dibs.services.hooks.turn import Turn
from dibs.services.work import actors
from dibs.services.workspace import Workspace
from dibs.store import Snapshot

_NOTES_AT_ONCE = 5
_CLAIMS_SHOWN = 8


def compose(turn: Turn) -> list[str]:
    if not turn.event.hears or not turn.actor.session:
        return turn.said
    lines: list[str] = []
    with suppress(StoreUnavailable):
        lines += _branch_change(turn)
        for workspace in turn.workspaces():
            lines += local_news(workspace, turn.actor)
    if view := turn.shared:
        with suppress(StoreUnavailable):
            started_at = turn.life.started_at + view.now - turn.looked_at  # by the store's clock
            lines += shared_news(turn.workspace, turn.actor, view, started_at)
        if turn.event.moment == "start":
            lines = _greeting(turn, view, lines)
    return [*turn.said, *lines]


def local_news(workspace: Workspace, actor: Actor) -> list[str]:
    """What has happened to this actor's work on this machine."""
    if not alerts.waiting(workspace.local.snapshot(), actor, exactly=True):
        return []
    with workspace.local.transaction() as transaction:
        return alerts.take(transaction, actor, exactly=True)


def shared_news(workspace: Workspace, actor: Actor, view: Snapshot, started_at: float = 0.0) -> list[str]:
    """Unread notes, and whom its claims have stopped. It also shows the actor as present."""
    if presence.is_current(view, actor) and not notes.unread(view, actor) and not alerts.waiting(view, actor):
        return []
    with workspace.store.transaction() as transaction:
        unread = notes.unread(transaction, actor)
        # A newcomer gets the last few of the week's notes. What is sent while it works, it gets in full.
        backlog = [note for note in unread if note.created_at < started_at and not note.to]
        skipped = set(backlog[:-_NOTES_AT_ONCE])
        shown = [note for note in unread if note not in skipped][: 2 * _NOTES_AT_ONCE]
        presence.touch(workspace, transaction, actor)
        notes.mark_read(workspace, transaction, actor, shown)
        lines = [*alerts.take(transaction, actor), *(note.describe() for note in shown)]
    return [*lines, f"`dibs notes` has {len(skipped)} older notes."] if skipped else lines


def _greeting(turn: Turn, view: Snapshot, news: list[str]) -> list[str]:
    from dibs.services.claiming import leases

    held = leases.live(turn.workspace, view)
    lines = [
        f"{listing(lease.held)}: claimed by {lease.describe(view.now)}{' (open to you)' * lease.admits(turn.actor)}"
        for lease in held[:_CLAIMS_SHOWN]
    ]
    if len(held) > _CLAIMS_SHOWN:
        lines.append(f"`dibs status` lists {len(held) - _CLAIMS_SHOWN} more claims.")
    if not lines and not news:
        return []
    return [f"You are {turn.actor.shown}, one of the agents on this repository.", *lines, *news]


def _branch_change(turn: Turn) -> list[str]:
    earlier, branch = turn.life.branch, turn.workspace.repo.branch()
    if branch == earlier:
        return []
    with turn.workspace.local.transaction() as transaction:
        actors.update(transaction, turn.life, branch=branch)
    now_on = "a detached HEAD" if branch == "HEAD" else clip(branch, 100)
    return [
        f"The branch of this checkout changed under you, from {clip(earlier, 100)} to {now_on}. Commits now go there."
    ]
