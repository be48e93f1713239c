"""What an agent is told without asking. When there is nothing to say, nothing is said."""

from contextlib import suppress

from dibs.applied import state
from dibs.branches import loss_reports, ref_scan
from dibs.claims import leases, shared_files
from dibs.errors import StoreUnavailable
from dibs.events import Moment
from dibs.git import operations
from dibs.hooks.context import Hook
from dibs.hooks.notices import finished_claims, session_start
from dibs.inbox import delivery
from dibs.store import Snapshot
from dibs.text import listing

_CLAIMS_SHOWN = 8


def compose(hook: Hook) -> list[str]:
    if not hook.event.hears or not hook.actor.session:
        return hook.notices
    if hook.event.moment == Moment.IDLE:  # it is kept from stopping only by news of its own work
        with suppress(StoreUnavailable):
            news = [
                line
                for workspace in hook.workspaces()
                for line in delivery.local(workspace, hook.actor, stopping=True)
            ]
            return [*news, *finished_claims.reminder(hook)]
        return []
    lines: list[str] = []
    with suppress(StoreUnavailable):
        lines += _branch_change(hook)
    view = hook.shared
    started_at = hook.life.started_at + view.now - hook.looked_at if view else 0.0  # by the store's clock
    lines += delivery.collect(hook.workspace, hook.actor, view, started_at, list(hook.workspaces())[1:])
    if hook.event.moment == Moment.START:
        lines = [*(_greeting(hook, view, lines) if view else lines), *session_start.at_start(hook)]
    return [*hook.notices, *lines]


def _greeting(hook: Hook, view: Snapshot, heard: list[str]) -> list[str]:
    every = (shared_files.without(hook.workspace, lease) for lease in leases.live(hook.workspace, view))
    held = [lease for lease in every if lease.held]
    lines = [
        f"{listing(lease.held)}: claimed by {lease.describe(view.now)}"
        + (" (open to you)" if lease.admits(hook.actor) else "")
        for lease in held[:_CLAIMS_SHOWN]
    ]
    if len(held) > _CLAIMS_SHOWN:
        lines.append(f"`dibs status` lists {len(held) - _CLAIMS_SHOWN} more claims.")
    if not lines and not heard:
        return []
    return [f"You are {hook.actor.shown}, one of the agents on this repository.", *lines, *heard]


def _branch_change(hook: Hook) -> list[str]:
    earlier, branch = hook.life.branch, operations.working_branch(hook.workspace.repo)
    if branch == earlier:
        return []
    ref_scan.catch_up(hook.workspace)  # before it goes on to work on the new branch
    hook.update_life(branch=branch)
    was_on, now_on = map(loss_reports.branch_shown, (earlier, branch))
    has_own = state.has_own_branch(hook.workspace, hook.actor)
    commits = "`dibs commit` still goes to your own branch" if has_own else "Commits now go there"
    return [f"The branch of this checkout changed under you, from {was_on} to {now_on}. {commits}."]
