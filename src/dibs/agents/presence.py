"""Who has been here lately, and how far each has read the notes."""

from dataclasses import dataclass, replace
from typing import Any

from dibs import limits
from dibs.agents.identity import ACTOR_FIELDS, Actor
from dibs.store import AGENTS, NOTES, Snapshot, Transaction, records
from dibs.system import process
from dibs.times import sortable_time
from dibs.workspace import Workspace

_REFRESH = limits.MINUTE


@dataclass(frozen=True)
class Presence:
    """The shared record of an agent: where and when it was seen, and how far it has read its notes."""

    name: str = ""
    worktree: str = ""
    branch: str = ""
    last_reason: str = ""
    first_seen: float = 0.0
    last_seen: float = 0.0
    last_note_read: float = 0.0
    checked_until: float = 0.0  # the notes since that one, and up to this time, are for others
    ended: bool = False
    named: bool = True  # the Go tool does not say, and its agents are known by name
    label: str = ""
    machine: str = ""
    host: str = ""
    session: str = ""
    subagent: str = ""
    process: str = ""
    aliases: tuple[str, ...] = ()  # other names under which this session has acted

    @property
    def actor(self) -> Actor:
        return Actor(*(getattr(self, field) for field in ACTOR_FIELDS))

    def cursor(self, actor: Actor) -> float:
        """The time up to which the actor's notes are read.

        Notes skipped under another name or worktree count as unread.
        """
        unchanged = (self.name, self.worktree) == (actor.name, actor.worktree)
        return max(self.last_note_read, self.checked_until if unchanged else 0.0)

    def shows(self, actor: Actor, now: float) -> bool:
        """Whether this record says that the actor was in its present worktree a moment ago."""
        return not self.ended and self.worktree == actor.worktree and abs(now - self.last_seen) < _REFRESH

    def is_live(self, now: float) -> bool:
        return not self.ended and process.seems_alive(self.process, now - self.last_seen)


def of(view: Snapshot, actor: Actor) -> Presence | None:
    return records.load(Presence, view.get(AGENTS, actor.key))


def everyone(view: Snapshot) -> list[Presence]:
    """The most recently seen first."""
    known = records.load_all(Presence, view.all(AGENTS).values())
    recent = (each for each in known if each.name and view.now - each.last_seen < limits.RECORD_AGE)
    return sorted(recent, key=lambda each: -each.last_seen)


def ending_with(view: Snapshot, actor: Actor) -> list[Presence]:
    """A subagent, or a session and its subagents. The week's other actors are not decoded."""
    every = [view.get(AGENTS, actor.key) or {}] if actor.subagent else view.all(AGENTS).values()
    own = (stored for stored in every if stored.get("session") == actor.session and not stored.get("ended"))
    return records.load_all(Presence, own)


def addressee(view: Snapshot, typed: str) -> str:
    """The name to send a note to.

    ``typed`` may be an agent's name as it is shown, with a label or a machine after it.
    """
    shown_so = (each for each in everyone(view) if each.actor.shown == typed) if " " in typed else ()
    return next((each.label or each.name for each in shown_so), typed)


def is_current(view: Snapshot, actor: Actor) -> bool:
    """Whether ``touch`` would add nothing worth a write."""
    return (of(view, actor) or Presence()).shows(actor, view.now)


def is_up_to_date(view: Snapshot, actor: Actor) -> bool:
    """Whether it is current, and no note at all is newer than the last that it read."""
    known = of(view, actor) or Presence()
    newer = sortable_time(known.cursor(actor) + 0.000_001)
    return known.shows(actor, view.now) and not view.keys(NOTES, after=newer)


def touch(workspace: Workspace, transaction: Transaction, actor: Actor, **changes: Any) -> None:
    known = of(transaction, actor) or Presence(first_seen=transaction.now)
    if known.session and actor.named and actor.name not in (known.name, *known.aliases):
        changes |= {"aliases": (*known.aliases[-9:], actor.name), "checked_until": 0.0}
    elif known.worktree != actor.worktree:
        changes.setdefault("checked_until", 0.0)
    if not changes and known.shows(actor, transaction.now):
        return
    # A session that names itself for one command is still known by what it was before.
    same = {"name": known.name, "named": known.named} if known.session else {}
    branch = workspace.repo.branch() if actor.worktree == workspace.repo.root else known.branch
    fields: dict[str, Any] = {
        **vars(actor),
        **same,
        "branch": branch,
        "last_seen": transaction.now,
        "ended": False,
    }
    transaction.put(AGENTS, actor.key, records.dump(replace(known, **fields | changes)))


def agents_in(workspace: Workspace, root: str) -> list[str]:
    """The live agents in a worktree of this clone, or else whoever was there last."""
    view = workspace.store.snapshot()
    there = [each for each in everyone(view) if (each.worktree, each.machine) == (root, workspace.machine)]
    live = [each for each in there if each.is_live(view.now)]
    return [each.actor.shown for each in live or there[:1]]
