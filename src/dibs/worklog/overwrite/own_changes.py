"""Noticing that a write was made from a read which is older than the writer's own edits. No I/O.

An agent may take back what it wrote. But if that has been committed, and the write was plainly made from the
older text in order to do something else, then the commit would be reverted by accident.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import compress

from dibs.textdiff import diff
from dibs.worklog.blame.line_history import Kind, LineHistory
from dibs.worklog.overwrite import reverts
from dibs.worklog.overwrite.reverts import Footprint
from dibs.worklog.storage.revisions import Cause, FileLog, Revision


def since_last_read(log: FileLog, writer: str) -> list[Revision]:
    """The writer's revisions since it last read or wrote the whole file. None if it never did."""
    read = log.read_through(writer)
    later = (each for each in log.revisions if 0 < read < each.number)
    return [each for each in later if each.authors == (writer,) and each.cause != Cause.GIT]


def are_forgotten(history: LineHistory, read: int, own: Collection[int], proposed: Sequence[str]) -> bool:
    """Whether the content is revision ``read`` with something new, and with no trace of the ``own`` revisions."""
    indexes = list(compress(range(len(history.texts)), history.mask_at(read)))
    old = [history.texts[at] for at in indexes]
    changes = reverts.footprints(history, lambda change: change.revision in own and change.kind == Kind.TEXT)
    written = {history.texts[at] for each in changes.values() for at in each.remaining}
    new = {text for text in set(proposed) - set(old) if any(map(str.isalnum, text))}
    if new & written or new <= set(history.lines):
        return False
    kept = diff.matches(old, proposed)
    kept_indexes = {indexes[at] for at in kept}

    def is_as_before(change: Footprint) -> bool:
        if change.removed:
            return kept_indexes.issuperset(change.removed)
        below, places = bisect_left(indexes, change.remaining[0]), {-1: -1, len(old): len(proposed)} | kept
        return below in places and places.get(below - 1) == places[below] - 1

    return 2 * len(kept) > len(old) and any(map(is_as_before, changes.values()))
