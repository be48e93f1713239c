"""Everything that is going on, as one value."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from dibs import limits
from dibs.agents import actors, presence
from dibs.agents.identity import Actor
from dibs.agents.presence import Presence
from dibs.claims import leases, queue
from dibs.claims.lease import Lease
from dibs.claims.queue import Standing
from dibs.errors import StoreUnavailable
from dibs.fleet import leftovers, members, work
from dibs.fleet.leftovers import Leftover
from dibs.fleet.members import Member, State, waits_for
from dibs.fleet.work import Survey, UnsureFile
from dibs.git import operations
from dibs.inbox import notes
from dibs.ownlines import owners
from dibs.processes import servers
from dibs.processes.servers import AgentServer
from dibs.store import WAITERS, Snapshot, records
from dibs.store.records import Json
from dibs.text import clip, count, listing, printable, quoted, table
from dibs.times import format_duration, format_roughly, parse_time
from dibs.worklog.storage.revisions import PERSON, shown
from dibs.workspace import Workspace


class Status(NamedTuple):
    now: float
    you: Actor
    agents: list[Member]
    leases: list[Lease]
    waiters: list[Standing]
    unread_notes: int
    relaxed: str  # why refusals are only warnings just now; empty when they are not
    left: Sequence[Leftover] = ()
    problems: Sequence[str] = ()  # why some work is missing from this
    unsure: Sequence[UnsureFile] = ()
    servers: Sequence[AgentServer] = ()

    def to_json(self) -> Json:
        return {
            "you": self.you.name,
            "agents": [self._agent_json(each) for each in self.agents],
            "leases": [records.dump(lease) for lease in self.leases],
            "unread_notes": self.unread_notes,
            "waiters": [{**records.dump(each.waiter), "waits_for": waits_for(each)} for each in self.waiters],
            "enforcing": not self.relaxed,
            "left": [each.to_json() for each in self.left],
            "unsure": [_unsure_json(each) for each in self.unsure],
            "servers": [each.to_json() for each in self.servers],
            "problems": list(self.problems),
        }

    def lines(self, most: int | None = None) -> list[str]:
        """``most`` limits the entries of each section."""
        lines = [self._greeting(), *filter(None, [self.relaxed])]
        sections = {
            "Agents": [[row] for row in self._agents()],
            "Claims": [[self._claim(lease)] for lease in self.leases],
            "Waiting": [[self._waiter(standing)] for standing in self.waiters],
            "Servers": [[self._server(each)] for each in self.servers if not each.is_left],
            "Left by agents that have ended": [
                *(list(self._leftover(each)) for each in self.left),
                *(self._left_running(each) for each in self.servers if each.is_left),
            ],
            "Unsure who changed (`dibs blame PATH` shows the lines, `dibs adopt --unsure` settles them)": [
                [self._unsure(each)] for each in self.unsure
            ],
        }
        for title, entries in sections.items():
            if entries:
                lines += [f"{title}:", *(f"  {row}" for entry in entries[:most] for row in entry)]
            if most and len(entries) > most:
                lines.append(f"  and {len(entries) - most} more")
        if not self.leases:
            lines.append("Nothing is claimed.")
        if self.unread_notes:
            lines.append(f"You have {count(self.unread_notes, 'unread note')}.")
        return lines + [f"Incomplete: {clip(problem, 400)}" for problem in self.problems]

    def _greeting(self) -> str:
        if not owners.is_person(self.you):
            return f"You are {self.you.shown}."
        has_claims = any(each.actor.key == self.you.key for each in self.agents)
        return f"You are {shown(PERSON)}" + (
            f", and your claims go by {self.you.shown}." if has_claims else "."
        )

    def _agent_json(self, agent: Member) -> Json:
        uncommitted = [leftovers.lines_json(each) for each in agent.uncommitted]
        return {
            **records.dump(replace(agent, own_branch=None)),
            "live": agent.is_live(self.now),
            "uncommitted": uncommitted,
            "own_branch": agent.own_branch.to_json() if agent.own_branch else None,
        }

    def _agents(self) -> list[str]:
        """A table. A run and its command go by one name, and are shown as one."""
        present = (each for each in self.agents if each.state != State.ENDED and not each.is_person)
        live = sorted(present, key=lambda each: bool(each.session))
        distinct = list({each.actor.shown: each for each in live}.values())
        return table([self._agent(each, is_nested) for each, is_nested in members.as_tree(distinct)])

    def _agent(self, agent: Member, is_nested: bool) -> tuple[str, ...]:
        return (
            f"  {agent.actor.shown}" if is_nested else agent.actor.shown,
            describe_state(agent, self.now),
            self._place(agent.branch, agent.worktree),
            work.summary(agent.uncommitted),
            agent.committed,
            quoted(agent.task, limits.TASK_LENGTH) if agent.task else "",
        )

    def _place(self, branch: str, worktree: str) -> str:
        elsewhere = f" in {worktree}" if worktree not in ("", self.you.worktree) else ""
        return printable((branch or "no branch") + elsewhere)

    def _claim(self, lease: Lease) -> str:
        own = " (yours)" if lease.owned_by(self.you) else ""
        return f"{printable(lease.id)}  {listing(lease.held)}: {lease.describe(self.now)}{own}"

    def _waiter(self, standing: Standing) -> str:
        waiter = standing.waiter
        whom = listing(waits_for(standing)) or "its turn"
        waited = format_duration(self.now - waiter.created_at)
        return f"{waiter.owner.shown} waits for {whom} to get {listing(waiter.held)} ({waited} so far)"

    def _unsure(self, file: UnsureFile) -> str:
        tally, elsewhere = file.tally, f" in {file.worktree}" if file.worktree != self.you.worktree else ""
        counts = f" +{tally.added} -{tally.deleted}" if tally.added or tally.deleted else ""
        return printable(f"{tally.path}{elsewhere}{counts}: {' or '.join(map(shown, tally.authors))}")

    def _server(self, server: AgentServer) -> str:
        own = " (yours)" if server.owner.key == self.you.key else ""
        return f"{server.owner.shown} runs {server.describe()}{own}"

    def _left_running(self, server: AgentServer) -> list[str]:
        return [f"{server.owner.shown} left {server.describe()} running", f"  end:    {server.end_command}"]

    def _leftover(self, left: Leftover) -> Iterator[str]:
        place = self._place(left.branch, left.lines.worktree if left.lines else "")
        task = f": {quoted(left.task, limits.TASK_LENGTH)}" if left.task else ""
        yield f"{left.owner.shown} left {left.summary} on {place}, {format_roughly(self.now - left.at)} ago{task}"
        yield from (f"  {each}" for each in (left.lines and listing(left.lines.paths), left.caution) if each)
        yield from (f"  {verb + ':':8}{printable(command)}" for verb, command in left.commands.items())


def _unsure_json(file: UnsureFile) -> Json:
    counts = {key: getattr(file.tally, key) for key in ("path", "added", "deleted")}
    return {
        "worktree": file.worktree,
        **counts,
        "suspects": [owners.name_of(each) for each in file.tally.authors],
    }


def describe_state(agent: Member, now: float) -> str:
    """As in ``idle 5m``, ``waiting 20s for permission`` or ``seen 3m ago``."""
    state = f"{agent.state} {format_roughly(now - agent.since)}"
    if agent.waits_for:
        return f"{state} for {agent.waits_for}"
    return f"{state} ago" if agent.state in (State.SEEN, State.ENDED) else state


def look(workspace: Workspace, actor: Actor, found: Survey = work.NOT_SURVEYED) -> Status:
    """The present status, without writing anything. What is uncommitted or unmerged is taken from ``found``."""
    view, local = workspace.store.snapshot(), workspace.local.snapshot()
    held = leases.live(workspace, view)
    waiters = queue.standings(leases.live(workspace, view, WAITERS), held, leases.conflict_finder(workspace))
    agents = _members(workspace, view, local, held, waiters, found)

    def last_task(owner: Actor) -> str:
        return (
            members.task_of(actors.life_of(local, owner), ())
            or (presence.of(view, owner) or Presence()).last_reason
        )

    left = leftovers.find(workspace, actor, found, cache(partial(work.has_ended, local, view)), last_task)
    unread = len(notes.unread(view, actor))
    return Status(
        view.now,
        actor,
        agents,
        held,
        waiters,
        unread,
        _relaxed(workspace),
        left,
        found.problems,
        found.unsure,
    )


def visit(workspace: Workspace, actor: Actor) -> Status:
    """The whole status, after journaling expired claims and recording the actor as present."""
    with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
        leases.sweep(workspace, transaction)
        presence.touch(workspace, transaction, actor)
    return look(workspace, actor, work.survey(workspace))._replace(servers=servers.find(workspace))


def _members(
    workspace: Workspace,
    view: Snapshot,
    local: Snapshot,
    held: Sequence[Lease],
    waiters: Sequence[Standing],
    found: Survey,
) -> list[Member]:
    branches = {repo.root: operations.working_branch(repo) for repo in workspace.repo.worktrees()}
    lives = {life.actor.key: life for life in actors.live(local)}
    known = {each.actor.key: each for each in presence.everyone(view) if not (each.subagent and each.ended)}
    for key, life in lives.items():  # a hook that cannot speak to its agent does not note it as present
        known.setdefault(
            key, Presence(**vars(life.actor), first_seen=life.started_at, last_seen=life.worked_at)
        )
    claims = [(lease.owner.key, lease) for lease in held]
    standings = {each.waiter.owner.key: each for each in waiters}
    lines = [(each.owner.key, each) for each in found.lines]

    def member(key: str, seen: Presence) -> Member:
        if life := lives.get(key):
            seen = replace(seen, worktree=life.actor.worktree, last_seen=max(seen.last_seen, life.worked_at))
        branch = found.branch_of(seen.actor) if seen.machine == workspace.machine else None
        if seen.machine == workspace.machine:
            seen = replace(seen, branch=branch.name if branch else branches.get(seen.worktree, seen.branch))
        task = members.task_of(life, [lease for owner, lease in claims if owner == key])
        own = tuple(each for owner, each in lines if owner == key)
        return members.with_state(
            Member(**vars(seen), task=task, uncommitted=own, own_branch=branch),
            life,
            standings.get(key),
            view.now,
        )

    # The person is no agent. But whoever reads the name of a claim's holder must be able to look it up.
    named = {*(owner for owner, _ in claims), *standings}
    listed = {key: each for key, each in known.items() if key in named or not owners.is_person(each.actor)}
    return members.with_families([member(key, each) for key, each in listed.items()])


def _relaxed(workspace: Workspace) -> str:
    now = workspace.local.snapshot().now
    settings = (workspace.relaxed_by(now) or workspace).settings
    if settings.is_off:
        return "The mode is off: hooks do nothing here."
    if settings.mode == "warn":
        return "The mode is warn: hooks warn and do not refuse."
    if settings.only_warns(now):
        left = format_duration(parse_time(settings.paused_until) - now)
        return f"Paused for another {left}: hooks warn and do not refuse."
    return ""
