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
from dibs.hooks.write_targets import WriteTarget
from dibs.names import fingerprint
from dibs.ownlines import three_way
from dibs.system import paths
from dibs.worklog import checkpoints, lines, refused_writes, tracking
from dibs.worklog.contents import Contents, is_generated, lines_of
from dibs.worklog.disk import Content
from dibs.worklog.protection import Roster
from dibs.worklog.recording import Recorder
from dibs.worklog.refused_writes import RefusedWrite
from dibs.worklog.revisions import FileLog
from dibs.worklog.unseen import Unseen
from dibs.workspace import Place, by_worktree


def check(
    hook: Hook, writer: Life, call: ToolCall, files: Sequence[tuple[Place, WriteTarget]], refusals: Refusals
) -> str:
    """The refusal, if any. The files are of one repository, and the call holds their edit locks."""
    logs = _record(hook, call, [place for place, _ in files])
    whole = [
        (place, each.write) for place, each in files if place.file in logs and _replaces_whole_file(each)
    ]
    if not whole:
        return ""
    roster, overwrites = Roster(whole[0][0].workspace.local.snapshot()), {}
    for place, write in whole:
        unseen = roster.to_be_seen(logs[place.file], writer, removing=write.kind == WriteKind.REMOVE)
        if unseen and not is_generated(place):
            overwrites[place] = _overwrite(hook, place, logs[place.file], write, unseen)
    if not overwrites:
        return ""
    written = fingerprint(repr((call.command, [write.content for _, write in whole])))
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
        list(overwrites.values()), writer.actor.key, written, refusals, time.time(), mergeable
    )
    for path in objection.paths if objection else ():
        refused_writes.keep(places[path], writer.actor, refused(path))
    return refusals.refuse([objection])


def _record(hook: Hook, call: ToolCall, places: Sequence[Place]) -> dict[str, FileLog]:
    """Keep what the files hold now. Returns their logs, by absolute path."""
    logs: dict[str, FileLog] = {}
    for workspace, some in by_worktree(places):
        recorder = Recorder(workspace, hook.actor, opening=calls.key_of(hook.actor, call))
        outcome = tracking.track_files(recorder, some)
        reductions.report_unsaved(hook, outcome)
        logs |= {workspace.repo.file(path): log for path, log in outcome.logs.items()}
    return logs


def _replaces_whole_file(target: WriteTarget) -> bool:
    return target.write.kind == WriteKind.REPLACE or (
        target.write.kind == WriteKind.REMOVE and not target.moved_to
    )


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
