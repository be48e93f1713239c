"""Each file's line history, worked out from its log only when a question needs it.

The history up to some revision is stored as a checkpoint, so that an answer costs in proportion to the file
and not to all that has ever happened to it. A server also remembers the histories that it used last.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise, starmap

from dibs import health, limits
from dibs.errors import StoreUnavailable
from dibs.git import blobs
from dibs.text import clip
from dibs.textdiff import lines
from dibs.worklog.blame import attribution
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_history import Change, Kind, LineHistory, Origin, locate
from dibs.worklog.storage import logs, objects
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.revisions import ABSENT, Cause, FileLog, Revision
from dibs.workspace import Place

_PENDING = 8  # revisions after which a new checkpoint is due
_LINES_REMEMBERED = 20_000

# By state folder and log: a checkpoint, a later revision, and the history as that revision left it.
_recent: dict[tuple[str, str], tuple[str, Revision, LineHistory]] = {}


def history_of(log: FileLog, contents: Contents) -> LineHistory:
    """The line history after the log's last revision, with every read noted."""
    return _with_reads(_without_last_reads(log, contents), log, log.last.number)


def is_due(log: FileLog) -> bool:
    return log.last.number - log.checkpoint_at >= _PENDING


def save(place: Place, log: FileLog, history: LineHistory | None = None) -> None:
    """Store the history up to the last revision of ``log``, and drop the revisions that it does not mention."""
    workspace, contents = place.workspace, Contents(place.workspace)
    history = _compacted(history or _without_last_reads(log, contents), log, contents)
    data = _encoded(history)
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        latest = logs.load(transaction, place)
        is_same_log = latest and latest.checkpoint == log.checkpoint and log.last in latest.revisions
        if latest and is_same_log and (content := _put(workspace.state, log, data)):
            logs.save(transaction, _shortened(latest, history, content, log.last.number))
            _remember(workspace.state, log.key, (content, log.last, history))


def with_checkpoint(state: str, log: FileLog, history: LineHistory) -> FileLog | None:
    """The log with this history stored for its last revision. None if it could not be stored."""
    content = _put(state, log, _encoded(history))
    return _shortened(log, history, content, log.last.number) if content else None


def _put(state: str, log: FileLog, data: bytes) -> str:
    content, private = objects.content_id(data), objects.is_private(state, *log.contents_needed())
    return content if objects.put(state, content, data, log.checkpoint, private=private) else ""


def _without_last_reads(log: FileLog, contents: Contents) -> LineHistory:
    """The history after the log's last revision, without the reads of that revision, since more may come."""
    state, known = contents.workspace.state, log.by_number()
    checkpoint, reached, history = _recent.get((state, log.key)) or ("", Revision(), LineHistory())
    done = reached.number
    if checkpoint != log.checkpoint or known.get(done) != reached:
        history, done = _stored(log, contents)
    pending = [revision for revision in log.revisions if revision.number > done]
    for revision in pending:
        history = _with_reads(history, log, done)
        new, done = contents.lines(revision.content, log.path), revision.number
        if (
            new is None
            and revision.cause != Cause.GIT
            and not any(map(lines.whole_content_id, history.texts[:1]))
        ):
            _note_damage(state, log)
        # The lines of a revision that is lost go to the next one.
        if new is not None or revision is log.last:
            new = lines.whole(revision.content) if new is None else new
            history = contents.respelled(history, new, log.path)
            history = attribution.apply(history, revision, new, known, log.path)
    _remember(state, log.key, (log.checkpoint, log.last, history))
    return history


def _stored(log: FileLog, contents: Contents) -> tuple[LineHistory, int]:
    """The stored history and the number of its revision. If there is none, or it is damaged, an empty one and 0."""
    if not log.checkpoint:
        return LineHistory(), 0
    if (data := objects.read(contents.workspace.state, log.checkpoint)) is None:
        _note_damage(contents.workspace.state, log)
        return LineHistory(), 0
    history = _decoded(data)
    return (
        (LineHistory(), 0) if _has_text_as_a_whole(history, log, contents) else (history, log.checkpoint_at)
    )


def _has_text_as_a_whole(history: LineHistory, log: FileLog, contents: Contents) -> bool:
    """Earlier releases attributed generated files whole. Their lines are worked out afresh from the revisions."""
    content = "".join(map(lines.whole_content_id, history.lines[:1]))
    if not content or not is_generated(Place(contents.workspace, log.path)):
        return False
    return contents.lines(content, log.path) != lines.whole(content)


def _note_damage(state: str, log: FileLog) -> None:
    text = f"A revision of {clip(log.path, 200)} is damaged or gone, so some of its lines may have the wrong author."
    health.note_reduction(state, "damaged-revision", f"{text} That ends once the file is committed.")


def _with_reads(history: LineHistory, log: FileLog, revision: int) -> LineHistory:
    for read in log.reads:
        if read.revision == revision and not read.whole:
            history = history.with_read(read)
    return history


def _remember(state: str, key: str, entry: tuple[str, Revision, LineHistory]) -> None:
    _recent.pop((state, key), None)
    earlier = list(_recent.items())
    room = _LINES_REMEMBERED - len(entry[2].texts)
    for name, (_, _, history) in reversed(earlier):
        room -= max(len(history.texts), 1000)
        if room < 0:
            _recent.pop(name, None)
    _recent[state, key] = entry


def _compacted(history: LineHistory, log: FileLog, contents: Contents) -> LineHistory:
    """The history without its oldest deleted lines. That takes git, so it is done only once they have piled up."""
    room, oldest = max(len(history.lines), 1000), log.last.number - limits.CHANGES_PER_FILE
    is_crowded = len(history.texts) - len(history.lines) > 2 * room
    if (
        not is_crowded
        and log.last.number // limits.CHANGES_PER_FILE == log.checkpoint_at // limits.CHANGES_PER_FILE
    ):
        return history
    head = contents.of_blob_in(log, blobs.listed(contents.workspace.repo, "HEAD", [log.path])[log.path].id)
    history, committed = find_version(history, log, head, contents.lines_or_whole(head, log.path))
    return attribution.compacted(history, committed, log.by_number(), oldest, room)


def find_version(
    history: LineHistory, log: FileLog, content: str, text: Sequence[str]
) -> tuple[LineHistory, list[bool]]:
    """Which of a history's lines a version of the file has. See ``line_history.locate``."""
    committed = [history.mask(lambda origin: origin.committed)] if history.committed else []
    if committed and content == history.committed:
        return locate(history, text, committed)
    same = [each.number for each in log.revisions if each.content == content]
    same = sorted(same, key=lambda number: not _was_rolled_back(log, number))[-1:] if same[1:] else same
    return locate(
        history, text, [*map(history.mask_at, (*same, log.revisions[0].number)), *committed, history.present]
    )


def _was_rolled_back(log: FileLog, number: int) -> bool:
    """Whether git or a restore has since put back a content from before that revision."""
    earlier = {each.content for each in log.revisions if each.number < number} - {
        log.by_number()[number].content
    }
    return any(
        each.cause == Cause.GIT and each.content in earlier for each in log.revisions if each.number > number
    )


def _shortened(log: FileLog, history: LineHistory, checkpoint: str, number: int) -> FileLog:
    origins = [origin for origin, _ in history.runs]
    wanted = {change.revision for origin in origins for change in (*origin.changes, *origin.inherited)}
    wanted |= {each.number for each in log.revisions[:1] + log.revisions[-_PENDING:] if each.number < number}
    for earlier, later in pairwise(log.revisions):
        came_or_went = (earlier.content == ABSENT) != (later.content == ABSENT)
        if came_or_went or earlier.mode != later.mode or later.renamed_from:
            wanted.add(later.number)
    kept = [
        replace(each, spans=()) for each in log.revisions if each.number < number and each.number in wanted
    ]
    kept += [each for each in log.revisions if each.number >= number]
    authors = {key for each in kept for key in each.authors}
    return replace(
        log,
        actors=tuple(actor for actor in log.actors if actor.key in authors),
        revisions=tuple(kept),
        reads=tuple(read for read in log.reads if read.whole or read.revision >= number),
        checkpoint=checkpoint,
        checkpoint_at=number,
    )


def _encoded(history: LineHistory) -> bytes:
    def spelled(changes: Sequence[Change]) -> list[tuple[int, int, int]]:
        return [(each.revision, each.hunk, each.kind) for each in changes]

    runs = [
        (len(span), spelled(origin.changes), spelled(origin.inherited), origin.reads, origin.committed)
        for origin, span in history.runs
    ]
    return json.dumps({"v": 2, "lines": history.texts, "runs": runs, "committed": history.committed}).encode()


def _decoded(data: bytes) -> LineHistory:
    @cache  # each form of a line names the changes behind all its earlier forms
    def change(revision: int, hunk: int, kind: int) -> Change:
        return Change(revision, hunk, Kind(kind))

    def changes(spelled: list[list[int]]) -> tuple[Change, ...]:
        return tuple(starmap(change, spelled))

    stored = json.loads(data)
    origins: list[Origin] = []
    for length, made, inherited, reads, committed in stored["runs"]:
        origins += [Origin(changes(made), changes(inherited), tuple(map(tuple, reads)), committed)] * length
    return LineHistory(stored["lines"], origins, stored["committed"])
