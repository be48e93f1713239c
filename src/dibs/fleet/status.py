"""Everything that is going on, as one value."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from dibs.agents import presence
from dibs.agents.identity import Actor
from dibs.agents.presence import Presence
from dibs.claims import leases, queue
from dibs.claims.lease import Lease
from dibs.claims.queue import Standing
from dibs.errors import StoreUnavailable
from dibs.git import landing
from dibs.inbox import notes
from dibs.store import WAITERS, records
from dibs.store.records import Json
from dibs.text import count, listing, printable
from dibs.times import format_duration, parse_time
from dibs.workspace import Workspace


class Status(NamedTuple):
    now: float
    you: Actor
    agents: list[Presence]
    leases: list[Lease]
    waiters: list[Standing]
    unread_notes: int
    relaxed: str  # why refusals are only warnings just now; empty when they are not

    def to_json(self) -> Json:
        return {
            "you": self.you.name,
            "agents": [{**records.dump(each), "live": each.is_live(self.now)} for each in self.agents],
            "leases": [records.dump(lease) for lease in self.leases],
            "unread_notes": self.unread_notes,
            "waiters": [{**records.dump(each.waiter), "waits_for": waits_for(each)} for each in self.waiters],
            "enforcing": not self.relaxed,
        }

    def lines(self, most: int | None = None) -> list[str]:
        lines = [f"You are {self.you.shown}.", *filter(None, [self.relaxed])]
        live = {each.actor.shown: each for each in reversed(self.agents) if each.is_live(self.now)}
        agents = [self._agent(each) for each in reversed(live.values())]  # a run and its command are one
        claims = [self._claim(lease) for lease in self.leases]
        waiters = [self._waiter(standing) for standing in self.waiters]
        for title, rows in (("Agents", agents), ("Claims", claims), ("Waiting", waiters)):
            if rows:
                lines += [f"{title}:", *(f"  {row}" for row in rows[:most])]
            if most and len(rows) > most:
                lines.append(f"  and {len(rows) - most} more")
        if not claims:
            lines.append("Nothing is claimed.")
        if self.unread_notes:
            lines.append(f"You have {count(self.unread_notes, 'unread note')}.")
        return lines

    def _agent(self, agent: Presence) -> str:
        where = printable(f"{agent.branch or 'no branch'} in {agent.worktree}")
        return f"{agent.actor.shown}: {where}, seen {format_duration(self.now - agent.last_seen)} ago"

    def _claim(self, lease: Lease) -> str:
        own = " (yours)" if lease.owned_by(self.you) else ""
        return f"{printable(lease.id)}  {listing(lease.held)}: {lease.describe(self.now)}{own}"

    def _waiter(self, standing: Standing) -> str:
        waiter = standing.waiter
        whom = listing(waits_for(standing)) or "its turn"
        waited = format_duration(self.now - waiter.created_at)
        return f"{waiter.owner.shown} waits for {whom} to get {listing(waiter.held)} ({waited} so far)"


def waits_for(standing: Standing) -> list[str]:
    return list(dict.fromkeys(conflict.holder.agent for conflict in standing.behind))


def look(workspace: Workspace, actor: Actor) -> Status:
    """The present status, without writing anything."""
    view = workspace.store.snapshot()
    held = leases.live(workspace, view)
    waiters = queue.standings(leases.live(workspace, view, WAITERS), held, leases.conflict_finder(workspace))
    branches = {repo.root: landing.working_branch(repo) for repo in workspace.repo.worktrees()}
    agents = [
        replace(each, branch=branches.get(each.worktree, each.branch))
        if each.machine == workspace.machine
        else each
        for each in presence.everyone(view)
        if not (each.subagent and each.ended)
    ]
    unread = len(notes.unread(view, actor))
    return Status(view.now, actor, agents, held, waiters, unread, _relaxed(workspace))


def visit(workspace: Workspace, actor: Actor) -> Status:
    """The present status, after journaling expired claims and recording the actor as present."""
    with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
        leases.sweep(workspace, transaction)
        presence.touch(workspace, transaction, actor)
    return look(workspace, actor)


def _relaxed(workspace: Workspace) -> str:
    now = workspace.local.snapshot().now
    settings = (workspace.relaxed_by(now) or workspace).settings
    if settings.mode == "warn":
        return "The mode is warn: hooks warn and do not refuse."
    if settings.only_warns(now):
        left = format_duration(parse_time(settings.paused_until) - now)
        return f"Paused for another {left}: hooks warn and do not refuse."
    return ""
