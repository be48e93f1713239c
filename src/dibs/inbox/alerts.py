"""What dibs itself has to tell an actor that is not the one calling. Each alert is heard once."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor, owns
from dibs.names import fingerprint
from dibs.store import ALERTS, LEASES, Snapshot, Transaction, records
from dibs.store.records import Json
from dibs.text import printable_lines
from dibs.times import format_time
from dibs.workspace import LOGS, Workspace

_KEPT = 500
_AT_ONCE = 10


@dataclass(frozen=True)
class Back:
    """A file that holds this content again."""

    file: str = ""  # the key of its log
    content: str = ""


@dataclass(frozen=True)
class Alert:
    """A stored notice for one actor about its own work or claims."""

    to: Actor = Actor()
    text: str = ""
    created_at: float = 0.0
    heard: bool = False
    unless: tuple[Back, ...] = ()  # it is moot if all this is so by the time that it is heard
    while_held: tuple[str, ...] = ()  # the ids of leases; it is moot once all of them have ended
    can_wait: bool = False  # it is no reason to keep an agent from ending its turn


@dataclass(frozen=True)
class Message:
    """An alert that is about to be sent."""

    to: Actor
    text: str
    topic: str = ""  # it is not sent if its actor was alerted to this in the last half hour
    unless: tuple[Back, ...] = ()
    while_held: tuple[str, ...] = ()
    can_wait: bool = False


def send(transaction: Transaction, to: Actor, text: str) -> None:
    send_all(transaction, [Message(to, text)])


def send_locally(workspace: Workspace, messages: Sequence[Message]) -> None:
    """Store alerts for actors on this machine, in a transaction of their own."""
    if messages:
        with workspace.local.transaction() as transaction:
            send_all(transaction, messages)


def send_all(transaction: Transaction, messages: Iterable[Message]) -> None:
    """Store alerts for their addressees. Old alerts are pruned once for the batch, since that reads them all."""
    new = {}
    for message in messages:
        to, topic = message.to, message.topic
        key = fingerprint(f"{to.key} {topic}") if topic else os.urandom(8).hex()
        earlier = records.load(Alert, transaction.get(ALERTS, key))
        # Of a claim's troubles, the latest is the one that is still true.
        is_outdated = earlier and earlier.while_held and not earlier.heard
        if not earlier or is_outdated or transaction.now - earlier.created_at >= limits.SILENCE:
            new[key] = Alert(
                to,
                message.text,
                transaction.now,
                unless=message.unless,
                while_held=message.while_held,
                can_wait=message.can_wait,
            )
    if new:
        _prune(transaction, keep=_KEPT - len(new))
    for key, alert in new.items():
        transaction.put(ALERTS, key, records.dump(alert))


def waiting(view: Snapshot, actor: Actor, *, exactly: bool = False) -> Mapping[str, Alert]:
    """The unheard alerts for an actor: those to any owner that it acts as, or with ``exactly`` to itself alone."""
    stored = view.all(ALERTS)

    def find() -> dict[str, Alert]:
        loaded = (
            (key, records.load(Alert, each)) for key, each in stored.items() if _could_reach(each, actor)
        )
        return {
            key: alert
            for key, alert in loaded
            if alert and (alert.to.key == actor.key if exactly else owns(actor, alert.to))
        }

    return stored.derived(("waiting", actor, exactly), find) if stored else {}


def take(transaction: Transaction, found: Mapping[str, Alert]) -> list[str]:
    """Mark the oldest of the ``waiting`` alerts as heard and return them, skipping any that another has taken."""
    heard = []
    for key in sorted(found, key=lambda key: found[key].created_at)[:_AT_ONCE]:
        if (alert := found[key]) == records.load(Alert, transaction.get(ALERTS, key)):
            if _is_moot(transaction, alert):
                transaction.delete(ALERTS, key)  # so that its topic can be raised again
            else:
                transaction.put(ALERTS, key, records.dump(replace(alert, heard=True)))
                heard.append(printable_lines(alert.text))
    return list(dict.fromkeys(heard))


def pass_to_parent(transaction: Transaction, subagent: Actor) -> None:
    """Readdress the unheard alerts of a subagent that has ended to its parent."""
    for key, alert in waiting(transaction, subagent, exactly=True).items():
        text = f"For your subagent {subagent.shown}, which has ended: {alert.text}"
        passed = replace(alert, to=replace(subagent, subagent=""), text=text)
        transaction.put(ALERTS, key, records.dump(passed))


def _is_moot(view: Snapshot, alert: Alert) -> bool:
    ends = (str((view.get(LEASES, key) or {}).get("expires_at", "")) for key in alert.while_held)
    if alert.while_held and max(ends) <= format_time(view.now):
        return True
    held = (Back(each.file, (view.get(LOGS, each.file) or {}).get("content", "")) for each in alert.unless)
    return bool(alert.unless) and tuple(held) == alert.unless


def _prune(transaction: Transaction, keep: int) -> None:
    """Delete old alerts. Times are compared as stored text, since decoding them all would hold the lock long."""
    heard_since, unheard_since = (format_time(transaction.now - age) for age in (limits.SILENCE, limits.DAY))
    stored = transaction.all(ALERTS)
    times = sorted(((str(alert.get("created_at")), key) for key, alert in stored.items()), reverse=True)
    for rank, (created_at, key) in enumerate(times):
        if rank >= keep or created_at < (heard_since if stored[key].get("heard") else unheard_since):
            transaction.delete(ALERTS, key)


def _could_reach(stored: Json, actor: Actor) -> bool:
    """Whether a stored alert may be for the actor: it is unheard, and not for another session."""
    to = stored.get("to")
    session = to.get("session") if isinstance(to, dict) else ""
    return not stored.get("heard") and (actor.named or not session or session == actor.session)
