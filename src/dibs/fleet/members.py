"""What each agent is doing: its task, its state, and its place under its parent. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from dibs.agents.actors import Life, Turn
from dibs.agents.identity import RUN, is_parent
from dibs.agents.presence import Presence
from dibs.claims.lease import Lease
from dibs.claims.queue import Standing
from dibs.fleet.branch_list import BranchSummary
from dibs.fleet.work import Lines
from dibs.ownlines import owners
from dibs.text import listing

PERMISSION, SUBAGENTS = "permission", "its subagents"


class State(StrEnum):
    WORKING = auto()
    WAITING = auto()
    IDLE = auto()
    SEEN = auto()  # it is live, but no hook reports its turns here: it is in a shell, or on another machine
    ENDED = auto()


@dataclass(frozen=True)
class Member(Presence):
    """An agent as ``dibs status`` shows it. This is never stored, since its task may come from a prompt."""

    task: str = ""
    state: State = State.SEEN
    since: float = 0.0
    waits_for: str = ""  # PERMISSION, SUBAGENTS, or the holders of what it wants to claim
    parent: str = ""  # a label
    uncommitted: tuple[Lines, ...] = ()
    own_branch: BranchSummary | None = None  # unless it works for HEAD's

    @property
    def is_person(self) -> bool:
        return owners.is_person(self.actor)

    @property
    def committed(self) -> str:
        """What it has on its own branch."""
        branch = self.own_branch
        return ", ".join(filter(None, (branch.lines, "" if branch.applied else "shelved"))) if branch else ""


def waits_for(standing: Standing) -> list[str]:
    return list(dict.fromkeys(conflict.holder.agent for conflict in standing.behind))


def task_of(life: Life | None, claims: Sequence[Lease]) -> str:
    """The reason of its latest claim that gives one, or else what it was last asked to do."""
    reasons = (lease.reason for lease in sorted(claims, key=lambda lease: -lease.created_at))
    return next(filter(None, reasons), life.task if life else "")


def with_state(member: Member, life: Life | None, standing: Standing | None, now: float) -> Member:
    if not member.is_live(now):
        return replace(member, state=State.ENDED, since=member.last_seen)
    if standing:
        whom = listing(waits_for(standing)) or "its turn"
        return replace(member, state=State.WAITING, since=standing.waiter.created_at, waits_for=whom)
    if member.host == RUN:
        return replace(member, state=State.WORKING, since=member.first_seen)
    if not life or not life.reports:
        return replace(member, state=State.SEEN, since=member.last_seen)
    member = replace(member, since=life.turn_since or life.started_at)
    if life.turn == Turn.ASKING:
        return replace(member, state=State.WAITING, waits_for=PERMISSION)
    return replace(member, state=State.IDLE if life.turn == Turn.IDLE else State.WORKING)


def with_families(members: Sequence[Member]) -> list[Member]:
    """A session whose turn is over while its subagents go on is waiting for them, and not for the person."""
    labels = {each.session: each.label for each in members if each.session and not each.subagent}
    busy = {each.session for each in members if each.subagent and each.state != State.ENDED}

    def placed(member: Member) -> Member:
        if member.subagent:
            return replace(member, parent=labels.get(member.session, ""))
        if member.state == State.IDLE and member.session in busy:
            return replace(member, state=State.WAITING, waits_for=SUBAGENTS)
        return member

    return list(map(placed, members))


def as_tree(members: Sequence[Member]) -> Iterator[tuple[Member, bool]]:
    """Each with whether it stands under its parent. Those that need the person come first, and the ended last."""
    ordered = sorted(members, key=lambda each: (_urgency(each), each.first_seen))
    sessions = {each.session for each in members if each.session and not each.subagent}
    subagents = [each for each in ordered if each.subagent and each.session in sessions]
    families = [
        [head, *(each for each in subagents if is_parent(head.actor, each.actor))]
        for head in ordered
        if not (head.subagent and head.session in sessions)
    ]
    for family in sorted(families, key=lambda family: min(map(_urgency, family))):
        yield from ((each, each is not family[0]) for each in family)


def _urgency(member: Member) -> int:
    if member.waits_for == PERMISSION:
        return 0
    return {State.IDLE: 1, State.SEEN: 3, State.ENDED: 4}.get(member.state, 2)
