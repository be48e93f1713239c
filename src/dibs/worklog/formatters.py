"""A hook that formats a file after each edit works for the editor, though it runs outside the edit's call."""

from dibs.agents import calls
from dibs.agents.identity import Actor
from dibs.textdiff.syntax import layout
from dibs.worklog.blame.contents import Contents, lines_of
from dibs.worklog.record import known_writes, scan
from dibs.worklog.record.authorship import Calls
from dibs.worklog.storage import disk, logs
from dibs.worklog.storage.revisions import Cause, FileLog
from dibs.workspace import Place

_HOOK_SECONDS = 30.0


def credit_to_editor(place: Place, editor: Actor) -> None:
    """Call when the host says that all hooks of the editor's edit to this file have run."""
    workspace, view = place.workspace, place.workspace.local.snapshot()
    log, on_disk = logs.load(view, place), disk.look(place.file)
    if not log or log.last.authors != (editor.key,) or scan.is_current(workspace.state, log, on_disk):
        return
    data = disk.read(place, on_disk)
    if (
        data is None
        or disk.identify(data, on_disk) == log.content
        or (on_disk.changed_at or 0) - log.last.at > _HOOK_SECONDS
    ):
        return
    other = Calls(calls.in_flight(view), view.now).explain(calls.target_at(place), on_disk.changed_at)
    # Beside a running command, only what a formatter plainly did is the editor's.
    if other.cause == Cause.OUTSIDE or (not other.target and _differs_in_layout_alone(place, log, data)):
        known_writes.note_written(workspace, editor, [place.path], Cause.COMMAND, existed=True)


def _differs_in_layout_alone(place: Place, log: FileLog, data: bytes) -> bool:
    recorded = Contents(place.workspace).lines_or_whole(log.content, place.path)
    return layout.is_all_that_differs(recorded, lines_of(data), place.path)
