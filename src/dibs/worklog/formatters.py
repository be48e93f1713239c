"""Crediting the editor with what a formatter's hook changes after an edit, though it runs outside the edit's call."""

from dataclasses import replace

from dibs.agents.calls import Target
from dibs.agents.identity import Actor
from dibs.worklog.blame.contents import Contents
from dibs.worklog.record import scan, tracking
from dibs.worklog.record.authorship import files
from dibs.worklog.record.authorship.file_changes import FileChange
from dibs.worklog.record.authorship.in_flight import InFlight
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import disk, logs
from dibs.workspace import Place

_HOOK_SECONDS = 30.0


def credit_to_editor(place: Place, editor: Actor) -> None:
    """Call when the host says that all hooks of the editor's edit to this file have run."""
    workspace, view = place.workspace, place.workspace.local.snapshot()
    log, on_disk = logs.load(view, place), disk.look(place.file)
    if not log or log.last.authors != (editor.key,) or scan.is_current(workspace.state, log, on_disk):
        return
    data = disk.read(place, on_disk)
    content = disk.identify(data, on_disk)
    if data is None or content == log.content or (on_disk.changed_at or 0) - log.last.at > _HOOK_SECONDS:
        return
    contents, in_flight = Contents(workspace), InFlight(view)
    change = FileChange(
        place, on_disk.changed_at, log.content, content, lambda each: contents.data(each, place.path)
    )
    if not in_flight.declaration(change.file, change.changed_at):
        known = replace(files.after_edit(change, in_flight, editor), target=Target())
        if editor in known.authors:
            tracking.track_files(Recorder(workspace, editor, known=known), [place.path])
