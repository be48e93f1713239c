"""Joining and leaving a team. A claim is written to its new store before it is taken out of the old one."""

import os
from dataclasses import dataclass, replace

from dibs import journal
from dibs.agents import presence
from dibs.agents.identity import Actor, worktree_name
from dibs.claims import leases
from dibs.claims.lease import Conflict, Lease
from dibs.errors import DibsError, StoreUnavailable
from dibs.inbox import alerts
from dibs.names import explicit_name
from dibs.store import AGENTS, LEASES, WAITERS, Snapshot, Transaction
from dibs.store.files import FileStore
from dibs.store.postgres import PostgresStore
from dibs.text import listing
from dibs.workspace import Workspace, settings
from dibs.workspace.project import named_by_environment


@dataclass(frozen=True)
class Membership:
    database: str  # without the password
    project: str
    machine: str
    machines: list[str]  # those with a live agent or claim
    claims: int
    claims_here: int


@dataclass(frozen=True)
class Joined:
    now: float
    moved: list[Lease]
    refused: list[tuple[Actor, Conflict]]  # whose pattern or resource it was, and what was in its way


@dataclass(frozen=True)
class Left:
    moved: list[Lease]
    trouble: str = ""  # why the claims are still with the team


def describe(workspace: Workspace) -> Membership | None:
    if not workspace.team_url:
        return None
    store = workspace.team_store()
    view = store.snapshot()
    held = leases.live(workspace, view)
    active = {each.machine for each in presence.everyone(view) if each.is_live(view.now)}
    machines = sorted(filter(None, active | {lease.machine for lease in held}))
    here = len(_of_this_clone(workspace, view))
    return Membership(store.address(), workspace.team_project(), workspace.machine, machines, len(held), here)


def join(workspace: Workspace, actor: Actor, url: str, project: str = "") -> Joined:
    url, project = url.strip(), explicit_name(project)
    _require_agreement("DIBS_STORE", os.environ.get("DIBS_STORE", "").strip(), url)
    _require_agreement("DIBS_PROJECT", named_by_environment(workspace.repo), project)
    project = project or workspace.team_project()
    store = PostgresStore(url, project, workspace.state)
    _require_nothing_stranded(workspace, store.snapshot())
    machine, path = workspace.clone_name(), settings.local_file(workspace.state)
    with FileStore(workspace.state).transaction() as local:
        _require_no_waiters(leases.live(workspace, local, WAITERS))
        ours = leases.sweep(workspace, local)
        with store.transaction() as shared:
            joined = _admit(workspace, shared, [_moved(lease, machine, local, shared) for lease in ours])
            journal.add(shared, "join", _at(actor, machine), claims=len(joined.moved))
        settings.update(path, {"store": url, "project": project})
        for lease in ours:
            local.delete(LEASES, lease.id)
    return joined


def leave(workspace: Workspace, actor: Actor) -> Left | None:
    """Move this clone's claims back to files; None if it is in no team. This works with the database gone."""
    if os.environ.get("DIBS_STORE"):
        raise DibsError("DIBS_STORE keeps this clone in a team; unset it first")
    if not workspace.team_url:
        return None
    ours: list[Lease] = []
    with FileStore(workspace.state).transaction():
        pass  # better to fail now than to take a local fault for the team's below
    try:
        with workspace.store.transaction() as shared:
            _require_no_waiters(_of_this_clone(workspace, shared, WAITERS))
            ours = _bring_home(workspace, shared, actor)
            _withdraw(workspace, shared, actor, ours)
    except StoreUnavailable as error:
        _forget_team(workspace)
        return Left(ours, str(error))
    return Left(ours)


def _admit(workspace: Workspace, shared: Transaction, arriving: list[Lease]) -> Joined:
    """Move this clone's claims into the team's store, without the parts that the team's claims already cover."""
    ids = {lease.id for lease in arriving}  # an interrupted join has left copies
    theirs = [lease for lease in leases.sweep(workspace, shared) if lease.id not in ids]
    joined, messages = Joined(shared.now, [], []), []
    for lease in arriving:
        conflicts = leases.conflict_finder(workspace)(lease, theirs)
        lost = {conflict.pattern: conflict for conflict in conflicts}
        joined.refused.extend((lease.owner, conflict) for conflict in lost.values())
        messages += [_record_loss(shared, lease, conflict) for conflict in lost.values()]
        free = lease._replace(
            patterns=tuple(each for each in lease.patterns if each not in lost),
            resources=tuple(each for each in lease.resources if each not in lost),
        )
        leases.save(shared, free)
        if free.held:
            leases.log(shared, "claim", free.owner, free, reason=free.reason)
            joined.moved.append(free)
    alerts.send_all(shared, messages)
    return joined


def _record_loss(shared: Transaction, lease: Lease, conflict: Conflict) -> alerts.Message:
    kind = "resources" if conflict.pattern in lease.resources else "patterns"
    details = {kind: [conflict.pattern], "held_by": conflict.holder.agent, "why": "joined a team"}
    journal.add(shared, "deny", lease.owner, **details)
    text = f"This clone joined a team, which ended part of your claim: {conflict.describe(shared.now)}."
    return alerts.Message(lease.owner, f"{text} Wait for it with `dibs claim PATH --wait`.")


def _bring_home(workspace: Workspace, shared: Transaction, actor: Actor) -> list[Lease]:
    ours = _of_this_clone(workspace, shared)
    with FileStore(workspace.state).transaction() as local:
        for lease in ours:
            leases.save(local, _moved(lease, "", shared, local))
        journal.add(local, "leave", _at(actor, ""), claims=len(ours))
    _forget_team(workspace)
    return ours


def _withdraw(workspace: Workspace, shared: Transaction, actor: Actor, ours: list[Lease]) -> None:
    for lease in ours:
        leases.end(shared, lease.owner, lease, "its clone left the team")
    for known in presence.everyone(shared):
        if known.machine == workspace.machine:
            shared.delete(AGENTS, known.actor.key)
    journal.add(shared, "leave", actor, claims=len(ours))


def _forget_team(workspace: Workspace) -> None:
    settings.update(settings.local_file(workspace.state), {"store": None, "project": None})


def _of_this_clone(workspace: Workspace, view: Snapshot, kind: str = LEASES) -> list[Lease]:
    return [lease for lease in leases.live(workspace, view, kind) if lease.machine == workspace.machine]


def _moved(lease: Lease, machine: str, source: Snapshot, target: Snapshot) -> Lease:
    """The lease for another store, with the same time left by that store's clock."""
    shift = target.now - source.now
    moved = lease.given_to(_at(lease.owner, machine))
    return moved._replace(created_at=lease.created_at + shift, expires_at=lease.expires_at + shift)


def _at(actor: Actor, machine: str) -> Actor:
    """The actor as it is on another machine, since a worktree's derived name depends on the machine."""
    if not actor.named and actor.name == worktree_name(actor.worktree, actor.machine):
        name = worktree_name(actor.worktree, machine)
        actor = replace(actor, name=name, label=name)
    return replace(actor, machine=machine)


def _require_agreement(variable: str, value: str, asked: str) -> None:
    if value and asked and value != asked:
        raise DibsError(f"{variable} says otherwise, and would take precedence; unset it first")


def _require_no_waiters(waiters: list[Lease]) -> None:
    """Refuse to change stores during a wait: the waiter would be granted a claim that has merely moved."""
    if waiters:
        who = listing(waiter.owner.shown for waiter in waiters)
        raise DibsError(f"a wait for a claim is under way in this clone ({who}); let it finish, or stop it")


def _require_nothing_stranded(workspace: Workspace, new: Snapshot) -> None:
    """Refuse to leave claims behind in the old database, if that can still be reached."""
    try:
        ours = _of_this_clone(workspace, workspace.store.snapshot()) if workspace.team_url else []
    except StoreUnavailable:
        return
    if any(new.get(LEASES, lease.id) is None for lease in ours):
        raise DibsError(
            "this clone holds claims in another team; run `dibs team leave` first, which keeps them"
        )
