"""The unseen-change guard: a write may not undo another actor's change that its writer has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.events import ToolCall, Write
from dibs.names import fingerprint
from dibs.store import Snapshot
from dibs.text import clip, listing
from dibs.times import format_duration
from dibs.worklog.authorship import ABSENT, ALL_FACTS, Change, Life, Refusal, Tracked, must_be_seen
from dibs.worklog.tracking import Watcher
from dibs.workspace import Place

if TYPE_CHECKING:
    from dibs.worklog.facts import Fact

_DIFF_LINES = 24
_FILES_SHOWN = 3


@dataclass(frozen=True)
class Overwrite:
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
    place, tracked, how, content = (
        overwrite.place,
        overwrite.tracked,
        overwrite.write.kind,
        overwrite.write.content,
    )
    actor, now = writer.actor, watcher.transaction.now
    earlier = tracked.refusal_of(actor)
    attempt = call.id or call.stamp
    if earlier and attempt and earlier.call == attempt:  # the same call again, through a second hook
        return earlier.text
    unseen = to_be_seen(watcher.transaction, tracked, writer, how)
    if not unseen or _came_and_went(tracked, unseen, actor):
        return None
    write = fingerprint(call.command or repr(content))
    if earlier and earlier.write == write and all(each.at <= earlier.at for each in unseen):  # deliberate
        watcher.save(place, tracked.marked({each: each.shown_to(actor, ALL_FACTS) for each in unseen}))
        return None

    from dibs.worklog import contents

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
    tracked = tracked.marked(marked).without_refusal(actor)
    watcher.save(place, replace(tracked, refusals=(*tracked.refusals[-20:], refusal)))
    return refusal.text


def _came_and_went(tracked: Tracked, unseen: list[Change], writer: Actor) -> bool:
    """Whether the writer never knew the file, such as another's scratch file, and so only takes its name."""
    all_news = len(unseen) == len(tracked.changes) and not any(change.seen_by(writer) for change in unseen)
    return all_news and unseen[0].before == tracked.content == ABSENT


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
