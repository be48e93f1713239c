"""The unseen-change guard: a write may not undo another actor's change that its writer has not seen."""

import os
from collections.abc import Mapping, Sequence

from dibs.lean import TYPE_CHECKING, NamedTuple
from dibs.rules.authorship import ABSENT, ALL_FACTS, Change, Life, Refusal, Tracked, must_be_seen
from dibs.rules.events import ToolCall, Write
from dibs.rules.identity import fingerprint
from dibs.rules.text import clip, listing
from dibs.rules.times import format_duration
from dibs.services.work import actors, tracking
from dibs.services.work.tracking import Watcher
from dibs.services.workspace import Place, Workspace
from dibs.store import Snapshot

if TYPE_CHECKING:
    from dibs.rules.facts import Fact

_DIFF_LINES = 24
_FILES_SHOWN = 3


class Overwrite(NamedTuple):
    place: Place
    tracked: Tracked
    write: Write


def to_be_seen(view: Snapshot, tracked: Tracked, reader: Life, how: str = "") -> list[Change]:
    """The changes that this actor must see before undoing them, and has not seen in full."""
    return [
        change
        for change in tracked.changes
        if change.author.key != reader.actor.key
        and change.seen_by(reader.actor) != ALL_FACTS
        and must_be_seen(change, actors.author(view, change.author, change.at), reader, how)
    ]


def judge(watcher: Watcher, writer: Life, call: ToolCall, overwrites: Sequence[Overwrite]) -> dict[str, str]:
    """For each path that is refused, the change that it would undo."""
    refused: dict[str, str] = {}
    for overwrite in overwrites:
        room = _DIFF_LINES if len(refused) < _FILES_SHOWN else 0
        if (text := _judge_one(watcher, writer, call, overwrite, room)) is not None:
            refused[overwrite.place.path] = text
    return refused


def explain(refused: dict[str, str]) -> str:
    return "\n".join(
        [
            f"This would undo changes to {listing(refused)} that you have not seen.",
            *filter(None, refused.values()),
            "Read the file again and keep their change, or edit only your own lines. "
            "If you do mean to replace it, repeat this call: their version is kept and they are told.",
        ]
    )


def _judge_one(watcher: Watcher, writer: Life, call: ToolCall, overwrite: Overwrite, room: int) -> str | None:
    place, tracked, (_, how, content) = overwrite
    actor, now = writer.actor, watcher.transaction.now
    earlier = tracked.refusal_of(actor)
    attempt = call.id or call.stamp
    if earlier and attempt and earlier.call == attempt:  # the same call again, through a second hook
        return earlier.text
    unseen = to_be_seen(watcher.transaction, tracked, writer, how)
    if not unseen:
        return None
    write = fingerprint(call.command or repr(content))
    if earlier and earlier.write == write and all(each.at <= earlier.at for each in unseen):  # deliberate
        watcher.save(place, _marked(tracked, {each: each.shown_to(actor, ALL_FACTS) for each in unseen}))
        return None

    from dibs.services.work import contents

    state = watcher.workspace.state
    current = contents.of_id(state, tracked.content)
    proposed = None if content is None else contents.of_text(content)
    lines: list[str] = []
    marked = {}
    for change, facts in contents.own_facts(state, tracked, unseen, current):
        watcher.transaction.keep_waiters_waiting()
        if not (undone := contents.undone(facts, current, proposed, change.seen_by(actor))):
            continue
        diff, shown = _excerpt(undone, room)
        room -= len(diff)
        if diff:
            ago = format_duration(now - change.at)
            lines += [f"{change.author.shown} changed {clip(place.path, 200)} {ago} ago:", *diff]
        marked[change] = change.shown_to(actor, shown)
    if not marked:
        return None
    refusal = Refusal(actor.key, write, attempt, now, "\n".join(lines))
    tracked = _marked(tracked, marked).without_refusal(actor)
    watcher.save(place, tracked._replace(refusals=(*tracked.refusals[-20:], refusal)))
    return refusal.text


def _excerpt(facts: Mapping[int, "Fact"], room: int) -> tuple[list[str], int]:
    """As much of their diff as there is room for, and as a bit mask the facts that it shows in full."""
    lines: list[str] = []
    shown = 0
    for bit, fact in facts.items():
        left = room - len(lines)
        if left <= 0:
            return [*lines, "  (and more)"] if lines else [], shown
        lines += [f"  {clip(line.expandtabs(4), 200)}" for line in fact.shown[:left]]
        shown |= (len(fact.shown) <= left) << bit
    return lines, shown


def note_read(workspace: Workspace, reader: Life, place: Place, shown: str | None) -> None:
    """The actor was shown this text of a file, or with None all of it."""
    tracked = tracking.load(workspace.local.snapshot(), place)
    if tracked:
        _note_shown(workspace, reader, [(place, tracked)], shown)


def note_output(workspace: Workspace, reader: Life, command: str, output: str) -> None:
    """A command's output counts as a read of each file that the command or the output names."""
    authored = tracking.in_checkout(workspace.local.snapshot(), workspace.repo.root, authored=True)
    named = (
        each for each in authored if any(os.path.basename(each.path) in text for text in (command, output))
    )
    _note_shown(workspace, reader, [(Place(workspace, each.path), each) for each in named], output)


def _note_shown(
    workspace: Workspace, reader: Life, read: list[tuple[Place, Tracked]], shown: str | None
) -> None:
    view, actor = workspace.local.snapshot(), reader.actor
    pending = [
        (place, tracked, unseen) for place, tracked in read if (unseen := to_be_seen(view, tracked, reader))
    ]
    if not pending:
        return
    from dibs.rules.facts import seen_in
    from dibs.services.work import contents

    # Worked out before taking the lock, which others need for their edits.
    text = None if shown is None else contents.of_text(shown)
    masks: dict[tuple[Place, str, str], int] = {}
    for place, tracked, unseen in pending:
        current = contents.of_id(workspace.state, tracked.content)
        if tracked.content == ABSENT and shown is not None:
            continue
        for change, facts in contents.own_facts(workspace.state, tracked, unseen, current):
            mask = seen_in(facts, current, text) | change.seen_by(actor)
            in_full = all(mask >> bit & 1 for bit in facts)
            masks[place, change.before, change.after] = ALL_FACTS if in_full else mask
    with tracking.watching(workspace) as watcher:
        for place, *_ in pending:
            if latest := tracking.load(watcher.transaction, place):
                marks = {
                    each: each.shown_to(actor, masks.get((place, each.before, each.after), 0))
                    for each in latest.changes
                }
                if (updated := _marked(latest, marks)) != latest:
                    watcher.save(place, updated)


def _marked(tracked: Tracked, marked: dict[Change, Change]) -> Tracked:
    return tracked._replace(changes=tuple(marked.get(change, change) for change in tracked.changes))
