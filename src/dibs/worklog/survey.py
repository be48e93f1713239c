"""Looking over a whole checkout, before and after a command whose effects cannot be foreseen.

The survey before keeps all uncommitted content. Whatever differs in the survey after, the command did.
"""

import time
from collections.abc import Iterator

from dibs import health, limits
from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.git import ignore, status
from dibs.store.records import Json
from dibs.worklog import history, tracking
from dibs.worklog.authorship import NOBODY, Tracked
from dibs.worklog.disk import on_disk
from dibs.worklog.tracking import Watcher
from dibs.workspace import FILES, Place, Workspace

_BATCH = 100  # files between releases of the local lock, so that others' edits get their turn


def look_if_possible(workspace: Workspace, actor: Actor, ended: OpenCall | None = None) -> None:
    """A survey that fails, say on a full disk, must not cost the other checks."""
    try:
        look(workspace, actor, ended)
    except (DibsError, OSError) as error:
        health.note_fault(workspace.state, actor.host, error)


def look(workspace: Workspace, actor: Actor, ended: OpenCall | None = None) -> None:
    """Bring every record up to date."""
    entries = status.uncommitted(workspace.repo.root)
    if not ended:
        _keep_staged(workspace, entries)
    dirty = {entry.path for entry in entries}
    changed = list(_changed(workspace, entries))
    for start in range(0, len(changed), _BATCH):
        with tracking.watching(workspace) as watcher:
            for path in changed[start : start + _BATCH]:
                _look_at(watcher, Place(workspace, path), actor, ended, dirty=path in dirty)


def _keep_staged(workspace: Workspace, entries: list[status.Entry]) -> None:
    """What is only in the index, its file having changed again, goes with a reset too."""
    paths = [entry.path for entry in entries if entry.staged and entry.unstaged and not entry.unmerged]
    for path, data in status.contents(workspace.repo, status.INDEX, paths[: limits.SURVEYED_FILES]).items():
        if data and not history.has(workspace.state, content := history.content_id(data)):
            with workspace.local.transaction() as transaction:
                history.keep(Place(workspace, path), data, content, NOBODY, transaction.now, executable=False)


def _changed(workspace: Workspace, entries: list[status.Entry]) -> Iterator[str]:
    """The paths that need a closer look: uncommitted ones up to the limits, and all that have a record."""
    root, now = workspace.repo.root, time.time()
    stored = workspace.local.snapshot().all(FILES).values()
    known = {str(each.get("path")): each for each in stored if each.get("worktree") == root}
    fresh = sorted(entries, key=lambda entry: entry.untracked)[: limits.SURVEYED_FILES]
    room = limits.HISTORY_BYTES // 2
    for path in dict.fromkeys([*(entry.path for entry in fresh), *known]):
        disk = on_disk(workspace.repo.file(path), now)
        room -= disk.size if disk.size <= limits.HISTORY_FILE_BYTES else 0
        record = known.get(path)
        if record is None:
            if room >= 0:
                yield path
            continue
        is_current = disk.signature and disk.signature == record.get("signature")
        if not is_current or (room >= 0 and _was_pruned(workspace, record, disk.size)):
            yield path


def _was_pruned(workspace: Workspace, record: Json, size: int) -> bool:
    return bool(record.get("version")) and not history.has(workspace.state, str(record.get("content")), size)


def _look_at(watcher: Watcher, place: Place, actor: Actor, ended: OpenCall | None, *, dirty: bool) -> None:
    if watcher.is_busy(calls.target_at(place, ""), actor):
        return
    known = tracking.load(watcher.transaction, place)
    if not dirty and not (known and known.changes) and watcher.writer_of(place, ended)[0] is None:
        # Committed and nobody's: there is nothing left to protect. It may still have crossed a claim.
        if known and ended and not ignore.is_ignored(place.workspace.repo, place.workspace.state, place.path):
            watcher.record(place, known, on_disk(place.file, watcher.transaction.now), ended)
        watcher.transaction.delete(FILES, calls.file_key(place))
        return
    if dirty:
        disk = on_disk(place.file, watcher.transaction.now)
        if known is None and disk.changed_at is None and ended:  # it was clean before, and has been deleted
            known = Tracked(place.workspace.repo.root, place.path, "as committed")
        tracked: Tracked | None = watcher.record(place, known, disk, ended)
    else:
        tracked = watcher.observe(place, ended)
    if tracked and tracked != known:
        watcher.save(place, tracked)
