"""The start of an actor, the beginning and end of its turn, and its own end."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from dibs import health
from dibs.agents import actors, calls, presence, tasks
from dibs.agents.actors import Turn
from dibs.agents.identity import Actor
from dibs.branches import ref_scan
from dibs.claims import leases
from dibs.errors import DibsError, StoreUnavailable
from dibs.git.repo import enclosing
from dibs.hooks import after_tool, spare_copies
from dibs.hooks.context import Hook
from dibs.hooks.notices import reduced_protection
from dibs.inbox import alerts, notes, notified
from dibs.store import WAITERS
from dibs.system import paths, sharing
from dibs.worklog.record import edit_locks, retention, tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import logs
from dibs.workspace import Workspace


def look_around(workspace: Workspace, actor: Actor) -> TrackedCheckout | None:
    """Record the refs, and what is uncommitted in the checkout. None if git cannot tell."""
    if not actor.session:
        return None
    ref_scan.catch_up(workspace)
    try:
        return tracking.track_checkout(Recorder(workspace, actor))
    except (DibsError, OSError) as error:
        health.note_fault(workspace.state, actor.host, error)
        return None


def start(hook: Hook, found: TrackedCheckout | None) -> None:
    """``found`` is the checkout as ``look_around`` has just recorded it."""
    if problem := sharing.shut_out(hook.workspace.repo.root, hook.workspace.state):
        hook.notices.append(f"Tell your user: {problem}.")
    after_tool.close_calls(hook, lambda call: True)
    if found:
        reduced_protection.report_for_checkout(hook, found)
        spare_copies.keep(hook, found)
        hook.later.append(partial(_tidy, found))


def end_reply(hook: Hook) -> None:
    """The model is about to read the results of its calls, so a refused call that it now repeats is meant."""
    local = hook.workspace.local
    with suppress(StoreUnavailable):
        # A hook that the model does not wait for may be overtaken by the next reply, so it cannot be counted on.
        if hook.event.ends_reply and hook.event.hears and not hook.life.reports_replies:
            hook.update_life(reports_replies=True)
        if notified.REFUSALS.has_unread(local.snapshot(), hook.actor):
            with local.transaction() as transaction:
                notified.REFUSALS.mark_read(transaction, hook.actor)


def begin_turn(hook: Hook, prompt: str) -> None:
    task = tasks.after_prompt(hook.life.task, prompt)
    with suppress(StoreUnavailable):
        hook.update_life(task=task, turn=Turn.WORKING, turn_since=hook.life.worked_at)


def note_task(hook: Hook, prompt: str) -> None:
    if task := tasks.after_prompt("", prompt):
        with suppress(StoreUnavailable):
            hook.update_life(task=task)


def end_parents_question(hook: Hook) -> None:
    """Mark the parent as no longer waiting for permission, since the host may have asked on this subagent's behalf."""
    local = hook.workspace.local
    parent = actors.life_of(local.snapshot(), replace(hook.actor, subagent=""))
    if parent and parent.turn == Turn.ASKING:
        with suppress(StoreUnavailable), local.transaction() as transaction:
            actors.update(transaction, parent, turn=Turn.WORKING, turn_since=transaction.now)


def go_idle(hook: Hook) -> None:
    """Before its turn ends, an actor must hear of any work of its own that has gone meanwhile."""
    if not hook.actor.session:
        return
    after_tool.close_calls(hook, lambda call: True)
    for workspace in hook.workspaces():
        with suppress(StoreUnavailable):
            retention.report_removed_worktrees(workspace)
        ref_scan.catch_up(workspace)
        _track_files_of_session(workspace, hook.actor)


def _track_files_of_session(workspace: Workspace, actor: Actor) -> None:
    every = logs.everywhere(workspace.local.snapshot())
    own = [log for log in every if any(each.session == actor.session for each in log.actors)]
    for repo in workspace.repo.worktrees() if own else ():
        paths = [log.path for log in own if log.checkout == logs.checkout_of(repo)]
        tracking.track_files(Recorder(workspace.at(repo), actor), paths)


def _tidy(checkout: TrackedCheckout) -> None:
    with suppress(StoreUnavailable):
        retention.drop_finished_logs(checkout)


def end(workspace: Workspace, actor: Actor, home: str) -> None:
    """A subagent ends, or a session with all its subagents, and so do their locks, claims and places in the queue."""
    if not actor.session:
        return
    ending = actors.ending_with(workspace.local.snapshot(), actor)
    roots = {root for life in ending for root in life.elsewhere}
    roots |= {repo.root for repo in islice(enclosing(paths.real(home)), 1)} if home else set()
    others = {each.state: each for each in map(workspace.at_root, roots) if each}
    others.pop(workspace.state, None)
    for each in (workspace, *others.values()):
        with suppress(StoreUnavailable):
            _leave_checkout(each, actor)
        _leave_store(each, actor)


def _leave_checkout(workspace: Workspace, actor: Actor) -> None:
    for call in calls.in_flight(workspace.local.snapshot()):
        if _ends_with(call.actor, actor):
            if call.running and (there := workspace.at_root(call.actor.worktree)):
                look_around(there, actor)
            edit_locks.record_targets(workspace, call)
            edit_locks.release(workspace, replace(call, running=None))
    if actor.subagent:  # it has no end of turn, and its parent counts on its work
        _track_files_of_session(workspace, actor)
    with workspace.local.transaction() as transaction:
        for life in actors.ending_with(transaction, actor):
            actors.update(transaction, life, ended=True)
        if actor.subagent:
            alerts.pass_to_parent(transaction, actor)


def _leave_store(workspace: Workspace, actor: Actor) -> None:
    with workspace.store.transaction() as transaction:
        for lease in leases.sweep(workspace, transaction):
            if _ends_with(lease.owner, actor):
                leases.end(transaction, lease.owner, lease, "its agent ended")
        for waiter in leases.sweep(workspace, transaction, WAITERS):
            if _ends_with(waiter.owner, actor):
                transaction.delete(WAITERS, waiter.id)
        for known in presence.ending_with(transaction, actor):
            if actor.subagent:
                notes.pass_to_parent(transaction, known.actor)
            presence.touch(workspace, transaction, known.actor, ended=True)


def _ends_with(other: Actor, actor: Actor) -> bool:
    return other.session == actor.session and actor.subagent in ("", other.subagent)
