"""Messages between agents. Each actor has a cursor: the time of the last note that it has read."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from dibs import journal, limits
from dibs.agents import presence
from dibs.agents.identity import Actor, outside_host, started, worktree_name
from dibs.errors import DibsError, StoreUnavailable
from dibs.inbox import alerts
from dibs.names import explicit_name
from dibs.store import NOTES, Snapshot, Transaction, records
from dibs.store.records import Json
from dibs.text import clip, quoted
from dibs.times import sortable_time
from dibs.workspace import Workspace


class Note(NamedTuple):
    id: str = ""
    sender: str = ""  # stored as "from"
    message: str = ""
    created_at: float = 0.0
    to: str = ""  # empty for everyone
    label: str = ""  # the sender's

    def is_from(self, actor: Actor) -> bool:
        """Whether the actor sent this note. A name outside a host stands for every session that goes by it."""
        if actor.named and self.sender not in (actor.name, self.label):
            return False
        return self.label == actor.label or (self.sender == actor.name and not (actor.session and self.label))

    def is_for(self, actor: Actor, aliases: Sequence[str] = ()) -> bool:
        shares_worktree = not actor.named and self.to == worktree_name(actor.worktree, actor.machine)
        its_run = started(actor, Actor(self.to))  # which has no ears of its own
        return not self.to or actor.answers_to(self.to) or self.to in aliases or shares_worktree or its_run

    def describe(self, length: int = 1000) -> str:
        rest = " (`dibs notes` has the rest)" if len(self.message) > length else ""
        return f"Note from {clip(self.sender, 200)}{' to you' if self.to else ''}: {quoted(self.message, length)}{rest}"

    def to_json(self) -> Json:
        return {"from" if key == "sender" else key: value for key, value in records.dump(self).items()}


def send(workspace: Workspace, actor: Actor, message: str, to: str = "") -> Note:
    with workspace.store.transaction() as transaction:
        presence.touch(workspace, transaction, actor)
        transaction.tidy()
        return add(transaction, actor, message, presence.addressee(transaction, explicit_name(to)))


def add(transaction: Transaction, actor: Actor, message: str, to: str) -> Note:
    if not message.strip():
        raise DibsError("the note is empty; write it after the command, as in `dibs note 'schema changed'`")
    if len(message) > limits.NOTE_LENGTH:
        raise DibsError(f"a note has at most {limits.NOTE_LENGTH} characters; record the rest as a lesson")
    keys = transaction.keys(NOTES)
    for key in keys[: 1 - limits.NOTES_KEPT]:
        transaction.delete(NOTES, key)
    # Cursors rely on each note being later than the last, whatever the clock has done.
    last = next(filter(None, (_load(transaction, key) for key in reversed(keys))), Note())
    at = round(max(transaction.now, last.created_at + 0.000_002), 6)
    note = Note(os.urandom(4).hex(), actor.name, message.strip(), at, to, actor.label)
    transaction.put(NOTES, f"{sortable_time(at)}-{note.id}", note.to_json())
    journal.add(transaction, "note", actor, **{"from": actor.name}, message=note.message, to=to)
    return note


def unread(view: Snapshot, actor: Actor) -> list[Note]:
    return since_cursor(view, actor)[0]


def pass_to_parent(transaction: Transaction, subagent: Actor) -> None:
    """Alert the parent of a subagent that has ended to the unread notes that were for the subagent alone."""
    missed = (note for note in unread(transaction, subagent) if note.to == subagent.label)
    texts = (f"For your subagent {subagent.shown}, which has ended: {note.describe()}" for note in missed)
    alerts.send_all(transaction, (alerts.Message(replace(subagent, subagent=""), text) for text in texts))


def since_cursor(view: Snapshot, actor: Actor) -> tuple[list[Note], float]:
    """The unread notes, and the time of the newest that was looked at, whomever it is for."""
    known = presence.of(view, actor) or presence.Presence()
    later = _since(view, known.cursor(actor))
    own = [note for note in later if note.is_for(actor, known.aliases) and not note.is_from(actor)]
    return own, later[-1].created_at if later else 0.0


def read(workspace: Workspace, actor: Actor) -> tuple[list[Note], list[Note]]:
    """The actor's unread notes and all its recent ones. They are marked as read if the store can be written."""
    view = workspace.store.snapshot()
    known = presence.of(view, actor) or presence.Presence(actor.name)
    if known.name != actor.name and actor.named:  # a name that a session borrows has a cursor of its own
        actor = outside_host(actor.name, actor.worktree, actor.machine)
    aliases = known.aliases if actor.session else ()
    new = unread(view, actor)
    if new:
        with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
            view, new = transaction, unread(transaction, actor)
            mark_read(workspace, transaction, actor, new)
    return new, [note for note in _since(view, 0.0) if note.is_for(actor, aliases) or note.is_from(actor)]


def mark_read(workspace: Workspace, transaction: Transaction, actor: Actor, notes: list[Note]) -> None:
    if notes:
        presence.touch(workspace, transaction, actor, last_note_read=notes[-1].created_at)


def _since(view: Snapshot, instant: float) -> list[Note]:
    instant = max(instant, view.now - limits.RECORD_AGE)
    found = filter(None, (_load(view, key) for key in view.keys(NOTES, after=sortable_time(instant - 0.001))))
    return sorted((note for note in found if note.created_at > instant), key=lambda note: note.created_at)


def _load(view: Snapshot, key: str) -> Note | None:
    stored = view.get(NOTES, key)
    return records.load(Note, {**stored, "sender": stored.get("from")}) if stored else None
