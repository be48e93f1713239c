"""The unseen-change guard: a write may not undo another's change that its writer has not seen."""

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import dataclass

from dibs.guards import excerpts
from dibs.guards.objection import Objection
from dibs.text import clip, listing, shell_word
from dibs.times import format_duration
from dibs.worklog.blame import line_authors
from dibs.worklog.blame.line_history import LineHistory
from dibs.worklog.overwrite.git_changes import OldCopy
from dibs.worklog.overwrite.unseen import Unseen
from dibs.worklog.storage.revisions import ABSENT, Cause, FileLog, Revision, shown

_DIFF_LINES = 24
_FILES_SHOWN = 3


@dataclass(frozen=True)
class Overwrite:
    """A write that replaces or removes a whole file."""

    log: FileLog
    history: LineHistory | None  # None if there was no time to work it out; then the file is judged whole
    to_be_seen: Collection[int]  # see ``Roster.to_be_seen``
    proposed: Sequence[str] | None  # no lines for a removal; None where the new content is not known
    copy: OldCopy | None = None  # the writer's, if git has changed the file since

    def unseen_by(self, writer: str) -> Unseen | None:
        return Unseen(self.log, self.history, writer, self.to_be_seen, self.copy) if self.history else None


@dataclass(frozen=True)
class _UndoneChange:
    """An unseen change that a write would undo, with its lines."""

    topic: str
    revision: Revision
    removed: Sequence[str] = ()
    added: Sequence[str] = ()


def check_overwrites(
    overwrites: Sequence[Overwrite],
    writer: str,
    call: str,
    refused_before: Container[str],
    shown_before: Container[str],
    now: float,
    mergeable: Callable[[str], str],
) -> Objection | None:
    """``call`` is the same for two calls that write the same. ``writer`` is an actor's key.
    ``mergeable`` spells a path for ``dibs merge``, or gives nothing if that would not land the write.

    ``shown_before`` has the topics of those refusals that the writer is known to have read.

    A change that such a refusal has shown in full is not raised again. Any other stops every call but the
    one that was refused.
    """
    found = {
        each.log.path: (each.log, undone)
        for each in overwrites
        if (undone := [change for change in _undone(each, writer) if change.topic not in shown_before])
    }
    this_call = f"{call} {[(each.log.key, _latest_news(each, writer)) for each in overwrites]}"
    if not found or this_call in refused_before:
        return None
    lines: list[str] = []
    topics = [this_call]
    for at, (log, undone) in enumerate(found.values()):
        room, heading = _DIFF_LINES if at < _FILES_SHOWN else 0, ""
        for change in undone:
            excerpt = excerpts.of_change(change.removed, change.added, room)
            if room and heading != (heading := _heading(log, change.revision, writer, now)):
                lines.append(heading)
            lines += excerpt.lines
            room = max(0, room - max(len(excerpt.lines), 1))
            topics += [change.topic] if excerpt.complete and excerpt.lines else []
    merges = [f"`dibs merge {shell_word(word)}`" for word in map(mergeable, found) if word]
    offer = f"To land this write together with their change, without sending it again, run {' and '.join(merges)}."
    way_on = f"{'Or read' if merges else 'Read'} the file again and keep their change, or edit only your own lines."
    if all(log.content == ABSENT for log, _ in found.values()):
        way_on = "Leave it deleted, and look for where its content has gone."
    text = [
        f"This would undo changes to {listing(found)} that you have not seen.",
        *lines,
        *([offer] if merges else []),
        f"{way_on} If you do mean to replace it, repeat this call: their version is kept and they are told.",
    ]
    return Objection("unseen", "\n".join(text), list(found), topics=topics)


def _latest_news(overwrite: Overwrite, writer: str) -> int:
    return max((each.number for each in overwrite.log.revisions if each.authors != (writer,)), default=0)


def _undone(overwrite: Overwrite, writer: str) -> Iterator[_UndoneChange]:
    log, history, known = overwrite.log, overwrite.history, overwrite.log.by_number()
    creator, unseen = line_authors.creator(log.revisions), overwrite.unseen_by(writer)
    is_unseen = creator is not None and creator.number in overwrite.to_be_seen
    if log.content == ABSENT and (log.last.cause != Cause.GIT or not overwrite.copy):
        if creator and is_unseen and overwrite.proposed != [] and _has_known_the_file(log, writer):
            yield _UndoneChange(f"{log.key} {creator.at}", creator)
    elif not history or not unseen or (not history.lines and is_unseen and overwrite.proposed == []):
        yield from (
            _UndoneChange(f"{log.key} {known[each].at}", known[each]) for each in overwrite.to_be_seen
        )
    else:
        for change, footprint in unseen.undone_by(overwrite.proposed).items():
            revision = known[change.revision]
            removed, added = (
                [history.texts[at] for at in side] for side in (footprint.removed, footprint.remaining)
            )
            # The number of a change by git depends on which others are still unseen, so its lines count too.
            topic = f"{log.key} {revision.number} {revision.at} {change.hunk}"
            yield _UndoneChange(
                f"{topic} {removed} {added}" if change.hunk < 0 else topic, revision, removed, added
            )


def _has_known_the_file(log: FileLog, writer: str) -> bool:
    """Whether the writer has read or written the file, or it was there from the start.

    If not, it came and went unseen, as another's scratch file does, and the writer only reuses its name.
    """
    has_touched = any(writer in each.authors for each in log.revisions) or any(
        each.reader == writer for each in log.reads
    )
    return has_touched or log.revisions[0].content != ABSENT


def _heading(log: FileLog, revision: Revision, writer: str, now: float) -> str:
    authors = " or ".join(map(shown, log.authors_of(revision)))
    did = "deleted" if revision.content == ABSENT else "changed"
    if revision.cause == Cause.GIT:
        return f"{clip(log.path, 200)} was {did} by git or a dibs command since you read it:"
    if revision.authors == (writer,):
        return f"{clip(log.path, 200)} was {did} by you since you read it, and a commit has been made since:"
    ago = format_duration(max(0, now - revision.at))
    return f"{clip(log.path, 200)} was {did} by {authors} {ago} ago:"
