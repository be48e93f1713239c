"""Giving unsure changes an author, once someone has said whose they are or a command has reported them."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress

from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor, distinct
from dibs.errors import StoreUnavailable
from dibs.textdiff import lines
from dibs.worklog.blame import checkpoints
from dibs.worklog.blame.line_history import Change, LineHistory, Origin
from dibs.worklog.record.authorship.reports import CallReport
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import logs, objects
from dibs.worklog.storage.revisions import PERSON, Cause, Evidence, FileLog, Revision
from dibs.workspace import Place


def settle_reported(checkout: TrackedCheckout, call: OpenCall, report: CallReport) -> None:
    """Give the call the unsure revisions that its output reports. A neighbour's hook may have recorded them early."""
    workspace, suspects = checkout.workspace, (call.actor.key, PERSON.key)
    for log in checkout.logs.values():
        during = {
            each.number for each in log.revisions if each.authors == suspects and each.at >= call.started_at
        }
        if during and report.says_written(workspace.repo.file(log.path)):
            with suppress(StoreUnavailable):
                settled = _with_author(log, during, call.actor, Evidence.OUTPUT)
                _replace(Place(workspace, log.path), log, settled)


def settle(
    place: Place,
    log: FileLog,
    history: LineHistory,
    author: Actor,
    whole: Collection[int],
    in_part: Collection[int] = (),
    indexes: Collection[int] = (),
) -> bool:
    """Give the author some revisions ``whole``, and of others what they did to the lines at ``indexes``.

    A revision of which only a part is settled becomes two, so that all who read the log find the right authors.
    Returns false, with nothing changed, if the file has had a new revision since ``log`` was read.
    """
    settled = _with_author(log, whole, author, Evidence.ADOPTED)
    for number in sorted(in_part, reverse=True):
        history = _split_history(history, number, indexes)
        settled = _with_author(_split_log(settled, history, number), [number], author, Evidence.ADOPTED)
    return _replace(place, log, settled, history if in_part else None)


def _with_author(log: FileLog, numbers: Collection[int], author: Actor, evidence: Evidence) -> FileLog:
    def settled(revision: Revision) -> Revision:
        cause = Cause.OUTSIDE if author == PERSON and revision.cause == Cause.COMMAND else revision.cause
        return replace(revision, authors=(author.key,), cause=cause, evidence=evidence)

    revisions = tuple(settled(each) if each.number in numbers else each for each in log.revisions)
    return replace(log, revisions=revisions, actors=tuple(distinct((*log.actors, author))))


def _split_history(history: LineHistory, number: int, indexes: Collection[int]) -> LineHistory:
    """Revision ``number`` keeps only its changes to these lines. Its others come next, and later ones move up."""

    def renumbered(start: int) -> Callable[[Origin], Origin]:
        def moved(changes: Sequence[Change]) -> tuple[Change, ...]:
            return tuple(replace(each, revision=_moved_up(each.revision, start)) for each in changes)

        return lambda origin: replace(
            origin,
            changes=moved(origin.changes),
            inherited=moved(origin.inherited),
            reads=tuple((reader, _moved_up(read, number)) for reader, read in origin.reads),
        )

    others = (at for at in range(len(history.texts)) if at not in indexes)
    return history.updated(others, renumbered(number)).updated(indexes, renumbered(number + 1))


def _split_log(log: FileLog, history: LineHistory, number: int) -> FileLog:
    """``history`` has been split already. A new name or mode goes with the part that stays unsure."""
    earlier = [each for each in log.revisions if each.number < number]
    later = [replace(each, number=each.number + 1) for each in log.revisions if each.number >= number]
    content = objects.content_id(lines.join(list(compress(history.texts, history.mask_at(number)))))
    mode = earlier[-1].mode if earlier and earlier[-1].content else later[0].mode
    first = replace(later[0], number=number, content=content, mode=mode, renamed_from="")
    reads = tuple(replace(each, revision=_moved_up(each.revision, number)) for each in log.reads)
    return replace(log, revisions=(*earlier, first, *later), reads=reads)


def _moved_up(number: int, start: int) -> int:
    return number + 1 if number >= start else number


def _replace(place: Place, old: FileLog, new: FileLog, history: LineHistory | None = None) -> bool:
    with place.workspace.local.transaction() as transaction:
        if logs.load(transaction, place) not in (old, None):  # one of very many new files has no log yet
            return False
        stored = checkpoints.with_checkpoint(place.workspace.state, new, history) if history else new
        if stored is None:
            raise StoreUnavailable("the file's line history could not be saved")
        logs.save(transaction, stored)
    return True
