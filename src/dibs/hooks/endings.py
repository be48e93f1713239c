"""When an actor ends, so do its locks, its claims and its place in the queue."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from dibs.agents import actors, presence
from dibs.agents.identity import Actor
from dibs.claims import leases
from dibs.errors import StoreUnavailable
from dibs.git.repo import enclosing
from dibs.inbox import alerts, notes
from dibs.store import WAITERS
from dibs.worklog import tracking
from dibs.workspace import Workspace


def end(workspace: Workspace, actor: Actor, home: str) -> None:
    """A subagent ends, or a session with all its subagents."""
    if not actor.session:
        return
    ending = actors.ending_with(workspace.local.snapshot(), actor)
    roots = {root for life in ending for root in life.elsewhere}
    roots |= {repo.root for repo in islice(enclosing(os.path.realpath(home)), 1)} if home else set()
    others = {each.state: each for each in map(workspace.at_root, roots) if each}
    others.pop(workspace.state, None)
    for each in (workspace, *others.values()):
        with suppress(StoreUnavailable):
            _leave_checkout(each, actor)
        _leave_store(each, actor)


def _leave_checkout(workspace: Workspace, actor: Actor) -> None:
    with tracking.watching(workspace) as watcher:
        for call in [call for call in watcher.calls if _ends_with(call.actor, actor)]:
            watcher.close(replace(call, background=False))
        for life in actors.ending_with(watcher.transaction, actor):
            actors.update(watcher.transaction, life, ended=True)
        if actor.subagent:
            alerts.pass_to_parent(watcher.transaction, actor)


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
