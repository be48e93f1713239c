"""note and notes."""

from contextlib import suppress

from dibs import limits
from dibs.claims import wording
from dibs.cli.command import JSON, OK, Call, Command, Flag, Group, print_json
from dibs.errors import StoreUnavailable
from dibs.fleet import hints, naming
from dibs.inbox import alerts, notes


def _note(call: Call) -> int:
    to = naming.label_for(call.workspace, call.options.to)
    note = notes.send(call.workspace, call.actor, " ".join(call.operands), to)
    if call.options.json:
        print_json(note.to_json())
    else:
        print(wording.of_sending(note), *hints.for_addressee(call.workspace, note.to), sep="\n")
    return OK


def _notes(call: Call) -> int:
    workspace, actor = call.workspace, call.actor
    unread, every = notes.read(workspace, actor)
    heard: list[str] = []
    with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
        heard = alerts.take(transaction, alerts.waiting(transaction, actor))
    if call.options.json:
        listed = {"unread": [note.to_json() for note in unread], "all": [note.to_json() for note in every]}
        print_json({**listed, "alerts": heard})
        return OK
    new = {note.id for note in unread}
    lines = [("new  " if note.id in new else "     ") + note.describe(limits.NOTE_LENGTH) for note in every]
    print("\n".join([*lines, *(f"new  {text}" for text in heard)]) or "No notes.")
    return OK


COMMANDS = [
    Command(
        "note",
        "Leave a note for everyone, or for one agent. Notes are kept for 7 days.",
        "dibs note 'User.id is now a UUID' --to bob",
        _note,
        "MESSAGE...",
        (Flag("--to", "only for this agent", "NAME"), JSON),
        group=Group.TELLING,
    ),
    Command(
        "notes",
        "Read the notes, which marks them read.",
        "dibs notes",
        _notes,
        "",
        (JSON,),
        group=Group.TELLING,
    ),
]
