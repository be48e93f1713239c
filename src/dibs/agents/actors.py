"""The actors at work on this machine: when each started, and whether it is still there."""

from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any

from dibs.agents.identity import Actor, is_parent
from dibs.errors import StoreUnavailable
from dibs.events import Moment
from dibs.git import operations
from dibs.store import Snapshot, Transaction, records
from dibs.store.records import Json
from dibs.system import process
from dibs.workspace import ACTORS, MARKS, Workspace

_REFRESH = 30.0
_LATEST_START = "latest-start"


class Turn(StrEnum):
    """Where an actor is in its conversation."""

    WORKING = auto()
    ASKING = auto()  # its host has asked the person for permission, and no call has ended since
    IDLE = auto()  # it has had no prompt yet, or its turn is over


@dataclass(frozen=True)
class Life:
    """An actor inside a host, as this machine knows it."""

    actor: Actor = Actor()
    started_at: float = 0.0  # or resumed
    first_started_at: float = 0.0  # what it remembers may be this old
    worked_at: float = 0.0
    ended: bool = False
    reports: bool = False  # its host has sent more than pre-tool events, so it will say when a call ends
    reports_replies: bool = False  # its host says when a reply's calls are over, before it asks for the next
    branch: str = ""  # as it last saw it in its worktree
    reset_from: str = ""  # where HEAD was before its last `git reset`
    elsewhere: tuple[str, ...] = ()  # worktrees of other repositories that it has written in
    failed_at: float = 0.0  # when a command of its own last failed or complained
    turn: Turn = Turn.WORKING
    turn_since: float = 0.0
    task: str = ""  # from its prompt, so it must never be copied into a shared record

    @property
    def remembers_since(self) -> float:
        return self.first_started_at or self.started_at


@dataclass(frozen=True)
class _Mark:
    """When the newest actor on this machine started."""

    at: float = 0.0


def life_of(view: Snapshot, actor: Actor) -> Life | None:
    life = records.load(Life, view.get(ACTORS, actor.key))
    return life if life and life.started_at else None


def everyone(view: Snapshot) -> list[Life]:
    return records.load_all(Life, view.all(ACTORS).values())


def ending_with(view: Snapshot, actor: Actor) -> list[Life]:
    """A subagent, or a session and its subagents. The week's other actors are not decoded."""
    every = [view.get(ACTORS, actor.key) or {}] if actor.subagent else view.all(ACTORS).values()
    running = (stored for stored in every if not stored.get("ended"))
    return records.load_all(Life, (stored for stored in running if _session_of(stored) == actor.session))


def _session_of(stored: Json) -> object:
    actor = stored.get("actor")
    return actor.get("session") if isinstance(actor, dict) else None


def is_live(life: Life, now: float) -> bool:
    return not life.ended and process.seems_alive(life.actor.process, now - life.worked_at)


def if_live(view: Snapshot, actor: Actor) -> Actor | None:
    """The actor as it was last seen, or None if it is not live."""
    life = life_of(view, actor)
    return life.actor if life and is_live(life, view.now) else None


def unended(view: Snapshot) -> list[Life]:
    """The actors that have not said that they have ended. The others are not decoded."""
    stored = view.all(ACTORS)
    unended = (each for each in stored.values() if not each.get("ended"))
    return stored.derived("unended", lambda: records.load_all(Life, unended))


def live(view: Snapshot) -> list[Life]:
    return [life for life in unended(view) if is_live(life, view.now)]


def idle_since(view: Snapshot, actor: Actor) -> float | None:
    """Since when a live actor has been reading nothing until a person prompts it. Otherwise None.

    ``view`` is of the local store. A session whose subagents are at work is not idle: their results wake it.
    """
    life = life_of(view, actor)
    if not life or life.turn != Turn.IDLE or not is_live(life, view.now):
        return None
    return None if any(is_parent(actor, each.actor) for each in live(view)) else life.turn_since


def latest_start(view: Snapshot) -> float:
    return (records.load(_Mark, view.get(MARKS, _LATEST_START)) or _Mark()).at


def arrive(workspace: Workspace, actor: Actor, moment: Moment) -> Life:
    """Note a sign of life. Replacing a file is slow, so that is done only when it tells someone something."""
    view = workspace.local.snapshot()
    known = life_of(view, actor)
    life = _continued(workspace, view, known, actor, moment)
    # Whether it "has worked since" another actor started must be exact. Its silence need not be.
    recent = known and abs(view.now - known.worked_at) < _REFRESH and known.worked_at >= latest_start(view)
    if not actor.session or (known and recent and replace(life, worked_at=known.worked_at) == known):
        return life
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        life = _continued(workspace, transaction, life_of(transaction, actor), actor, moment)
        transaction.put(ACTORS, actor.key, records.dump(life))
        if actor.subagent:
            _keep_parent_live(transaction, life)
        if life.started_at == transaction.now:
            transaction.put(MARKS, _LATEST_START, records.dump(_Mark(transaction.now)))
            transaction.tidy()
    return life


def update(transaction: Transaction, life: Life, **changes: Any) -> Life:
    life = replace((life_of(transaction, life.actor) or life), **changes)
    if life.actor.session:
        transaction.put(ACTORS, life.actor.key, records.dump(life))
    return life


def _keep_parent_live(transaction: Transaction, subagent: Life) -> None:
    """Count a subagent's activity as its parent's, since a parent that waits for it makes no calls."""
    parent = life_of(transaction, replace(subagent.actor, subagent=""))
    if parent and not parent.ended and subagent.worked_at - parent.worked_at >= _REFRESH:
        update(transaction, parent, worked_at=subagent.worked_at)


def _continued(
    workspace: Workspace, view: Snapshot, known: Life | None, actor: Actor, moment: Moment
) -> Life:
    resumed = known is not None and known.ended and moment in (Moment.START, Moment.PROMPT, Moment.BEFORE)
    if known is None or resumed:
        parent = life_of(view, replace(actor, subagent=""))
        first = known.first_started_at if known else view.now
        reports, branch = bool(parent and parent.reports), operations.working_branch(workspace.repo)
        task = known.task if known else ""
        known = Life(actor, view.now, first, view.now, reports=reports, branch=branch, task=task)
        awaits_prompt = moment == Moment.START and not actor.subagent
        known = replace(known, turn=Turn.IDLE if awaits_prompt else Turn.WORKING, turn_since=view.now)
    if known.actor.worktree != actor.worktree:
        known = replace(known, branch=operations.working_branch(workspace.repo))
    turn = _turn_after(known.turn, moment)
    return replace(
        known,
        actor=replace(actor, process=actor.process or known.actor.process),
        worked_at=known.worked_at if moment == Moment.IDLE else view.now,
        reports=known.reports or moment != Moment.BEFORE,
        turn=turn,
        turn_since=known.turn_since if turn == known.turn else view.now,
    )


def _turn_after(turn: Turn, moment: Moment) -> Turn:
    """The state of the turn after an event.

    A start changes nothing, since compaction restarts a session in mid-turn. Nor does a call's end after the turn's.
    """
    if moment == Moment.START or (moment == Moment.AFTER and turn == Turn.IDLE):
        return turn
    return Turn.IDLE if moment == Moment.IDLE else Turn.ASKING if moment == Moment.ASKING else Turn.WORKING
