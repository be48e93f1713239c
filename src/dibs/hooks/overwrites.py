"""Recording the files that a call is about to write, and putting its overwrites to the unseen-change guard."""

import os
import time
from collections.abc import Sequence
from functools import cache

from dibs.agents import calls
from dibs.agents.actors import Life
from dibs.events import ToolCall, Write, WriteKind
from dibs.guards.overwrites import Overwrite, check_overwrites
from dibs.hooks import reductions
from dibs.hooks.context import Hook
from dibs.hooks.refusals import Refusals
from dibs.ownlines import three_way
from dibs.system import paths
from dibs.worklog import checkpoints, lines, objects, refused_writes, tracking
from dibs.worklog.contents import Contents, is_generated, lines_of
from dibs.worklog.disk import Content
from dibs.worklog.protection import Roster
from dibs.worklog.recording import Recorder
from dibs.worklog.refused_writes import RefusedWrite
from dibs.worklog.revisions import FileLog
from dibs.worklog.unseen import Unseen
from dibs.workspace import Place, by_worktree


def check(
    hook: Hook, writer: Life, call: ToolCall, writes: Sequence[tuple[Place, Write]], refusals: Refusals
) -> str:
    """The refusal, if any. The call must hold the edit locks on these files."""
    logs: dict[str, FileLog] = {}
    for workspace, some in by_worktree(place for place, _ in writes):
        outcome = tracking.track_files(
            Recorder(workspace, hook.actor, opening=calls.key_of(hook.actor, call)), some
        )
        reductions.report_unsaved(hook, outcome)
        logs |= {workspace.repo.file(path): log for path, log in outcome.logs.items()}
    whole = [
        (place, logs[place.file], write)
        for place, write in writes
        if place.file in logs and _is_whole(place, write)
    ]
    roster = Roster(whole[0][0].workspace.local.snapshot()) if whole else None
    overwrites = {
        place: _overwrite(hook, place, log, write, unseen)
        for place, log, write in whole
        if roster and (unseen := roster.to_be_seen(log, writer, removing=write.kind == WriteKind.REMOVE))
        if not is_generated(place)
    }
    if not overwrites:
        return ""
    same_for_same = objects.content_id(
        repr((call.command, [write.content for _, write in writes])).encode(errors="replace")
    )
    places = {place.path: place for place in overwrites}

    @cache
    def refused(path: str) -> RefusedWrite | None:
        return _for_merging(overwrites[places[path]], writer)

    def mergeable(path: str) -> str:
        write, place = refused(path), places[path]
        current = Contents(place.workspace).data(overwrites[place].log.content, path) if write else None
        if (
            not write
            or current is None
            or three_way.merge(*map(Content, (write.seen, current, write.proposed))).clashes
        ):
            return ""
        from_here = paths.relative(os.path.normpath(place.file), hook.workspace.cwd)
        return from_here if from_here and not from_here.startswith("-") else place.file

    objection = check_overwrites(
        list(overwrites.values()), writer.actor.key, same_for_same, refusals, time.time(), mergeable
    )
    for path in objection.paths if objection else ():
        refused_writes.keep(places[path], writer.actor, refused(path))
    return refusals.refuse([objection])


def _is_whole(place: Place, write: Write) -> bool:
    """Whether it takes no notice of what the file holds. A move within the worktree takes every line along."""
    is_kept = write.moved_to and paths.relative(write.moved_to, place.workspace.repo.root) is not None
    return write.kind == WriteKind.REPLACE or (write.kind == WriteKind.REMOVE and not is_kept)


def _overwrite(hook: Hook, place: Place, log: FileLog, write: Write, unseen: set[int]) -> Overwrite:
    proposed: Sequence[str] | None = [] if write.kind == WriteKind.REMOVE else None
    if write.content is not None:
        data = write.content.encode("utf-8", "replace")
        proposed = lines_of(data)
    if place.workspace.time_left() < 0:
        reductions.report_out_of_time(hook)
        return Overwrite(log, None, unseen, proposed)
    return Overwrite(log, checkpoints.history_of(log, Contents(place.workspace)), unseen, proposed)


def _for_merging(overwrite: Overwrite, writer: Life) -> RefusedWrite | None:
    if not overwrite.history or not overwrite.proposed:
        return None
    seen = Unseen(overwrite.log, overwrite.history, writer.actor.key, overwrite.to_be_seen).as_seen()
    if any(map(lines.whole_content_id, [*seen[:1], *overwrite.proposed[:1]])):
        return None
    return RefusedWrite(lines.join(seen), lines.join(overwrite.proposed))
