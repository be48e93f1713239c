"""Recording the files that a call is about to write, and finding those that it may overwrite unseen."""

from collections.abc import Sequence

from dibs.agents import calls
from dibs.agents.actors import Life
from dibs.events import ToolCall, WriteKind
from dibs.hooks import spare_copies
from dibs.hooks.checks import unseen_changes
from dibs.hooks.checks.refusals import Refusals
from dibs.hooks.checks.write_targets import WriteTarget
from dibs.hooks.context import Hook
from dibs.hooks.notices import reduced_protection
from dibs.names import fingerprint
from dibs.worklog.overwrite.protection import Roster
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.revisions import FileLog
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
    replaced = [logs[place.file] for place, _ in whole if place.workspace is whole[0][0].workspace]
    spare_copies.keep_large(hook, whole[0][0].workspace, replaced, {log.path for log in replaced})
    roster, overwrites = Roster(whole[0][0].workspace.local.snapshot()), {}
    for place, write in whole:
        unseen = roster.to_be_seen(logs[place.file], writer, removing=write.kind == WriteKind.REMOVE)
        if unseen and not is_generated(place):
            overwrites[place] = unseen_changes.overwrite(hook, place, logs[place.file], write, unseen)
    if not overwrites:
        return ""
    written = fingerprint(repr((call.command, [write.content for _, write in whole])))
    return refusals.refuse([unseen_changes.objection(hook, writer, overwrites, written, refusals)])


def _record(hook: Hook, call: ToolCall, places: Sequence[Place]) -> dict[str, FileLog]:
    """Keep what the files hold now. Returns their logs, by absolute path."""
    logs: dict[str, FileLog] = {}
    for workspace, some in by_worktree(places):
        recorder = Recorder(workspace, hook.actor, opening=calls.key_of(hook.actor, call))
        outcome = tracking.track_files(recorder, some)
        reduced_protection.report_unsaved(hook, outcome)
        logs |= {workspace.repo.file(path): log for path, log in outcome.logs.items()}
    return logs


def _replaces_whole_file(target: WriteTarget) -> bool:
    return target.write.kind == WriteKind.REPLACE or (
        target.write.kind == WriteKind.REMOVE and not target.moved_to
    )
