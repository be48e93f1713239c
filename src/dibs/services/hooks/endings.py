"""When an actor ends, so do its locks, its claims and its place in the queue."""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from dibs.errors import StoreUnavailable
from dibs.git.repo import enclosing
from dibs.rules import records
from dibs.rules.identity import Actor
from dibs.services import alerts, presence
from dibs.services.claiming import leases
from dibs.services.presence import Presence
from dibs.services.work import actors, tracking
from dibs.services.workspace import Workspace
from dibs.store import AGENTS, LEASES, WAITERS


def end(workspace: Workspace, actor: Actor, home: str) -> None:
    """A subagent ends, or a session with all its subagents."""

    def ends(other: Actor) -> bool:
        return other.session == actor.session and actor.subagent in ("", other.subagent)

    if not actor.session:
        return
    lives = [
        life for life in actors.in_session(workspace.local.snapshot(), actor.session) if ends(life.actor)
    ]
    roots = {root for life in lives for root in life.elsewhere}
    roots |= {repo.root for repo in islice(enclosing(os.path.realpath(home)), 1)} if home else set()
    others = {
        each.state: each for each in map(workspace.at_root, roots) if each and each.state != workspace.state
    }
    for each in (workspace, *others.values()):
        with suppress(StoreUnavailable), tracking.watching(each) as watcher:
            for call in [call for call in watcher.calls if ends(call.actor)]:
                watcher.close(call._replace(background=False))
            for life in actors.in_session(watcher.transaction, actor.session):
                if ends(life.actor):
                    actors.update(watcher.transaction, life, ended=True)
            if actor.subagent:
                alerts.pass_to_parent(watcher.transaction, actor)
        _leave_store(each, ends)


def _leave_store(workspace: Workspace, ends: Callable[[Actor], bool]) -> None:
    with workspace.store.transaction() as transaction:
        for kind in (LEASES, WAITERS):
            for lease in leases.sweep(workspace, transaction, kind):
                if ends(lease.owner):
                    transaction.delete(kind, lease.id)
                    if kind == LEASES:
                        leases.log(transaction, "release", lease.owner, lease, why="its agent ended")
        still_here = (each for each in transaction.all(AGENTS).values() if not each.get("ended"))
        for known in records.load_all(Presence, still_here):
            if ends(known.actor):
                presence.touch(workspace, transaction, known.actor, ended=True)
