"""What an agent is told without asking. When there is nothing to say, nothing is said."""

from contextlib import suppress

from dibs.agents import actors
from dibs.errors import StoreUnavailable
from dibs.hooks.turn import Turn
from dibs.inbox import delivery
from dibs.store import Snapshot
from dibs.text import clip, listing

_CLAIMS_SHOWN = 8


def compose(turn: Turn) -> list[str]:
    if not turn.event.hears or turn.event.moment == "idle" or not turn.actor.session:
        return turn.said
    lines: list[str] = []
    with suppress(StoreUnavailable):
        lines += _branch_change(turn)
    view = turn.shared
    started_at = turn.life.started_at + view.now - turn.looked_at if view else 0.0  # by the store's clock
    lines += delivery.collect(turn.workspace, turn.actor, view, started_at, list(turn.workspaces())[1:])
    if view and turn.event.moment == "start":
        lines = _greeting(turn, view, lines)
    return [*turn.said, *lines]


def _greeting(turn: Turn, view: Snapshot, heard: list[str]) -> list[str]:
    from dibs.claims import leases

    held = leases.live(turn.workspace, view)
    lines = [
        f"{listing(lease.held)}: claimed by {lease.describe(view.now)}{' (open to you)' * lease.admits(turn.actor)}"
        for lease in held[:_CLAIMS_SHOWN]
    ]
    if len(held) > _CLAIMS_SHOWN:
        lines.append(f"`dibs status` lists {len(held) - _CLAIMS_SHOWN} more claims.")
    if not lines and not heard:
        return []
    return [f"You are {turn.actor.shown}, one of the agents on this repository.", *lines, *heard]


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
