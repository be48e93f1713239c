"""Noticing that something outside any tool call, such as Claude Code's ``/rewind``, has put an actor's files back."""

from dibs.agents import calls
from dibs.hooks.context import Hook
from dibs.worklog.overwrite import watched_files
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import disk
from dibs.workspace import by_worktree


def look(hook: Hook) -> None:
    """Record the watched files that have changed, which tells whoever has lost work in them."""
    workspace, view = hook.workspace, hook.workspace.local.snapshot()
    watched = watched_files.signatures(view, hook.actor)
    changed = {file: now for file, was in watched.items() if (now := disk.look(file).signature) != was}
    if not changed:
        return
    being_written = {target.key for call in calls.in_flight(view) for target in call.locks.targets}
    places = [place for file in changed for place in list(workspace.places(file))[:1]]
    for there, paths in by_worktree(each for each in places if calls.file_key(each) not in being_written):
        tracking.track_files(Recorder(there, hook.actor), paths)
    watched_files.update(workspace, hook.actor, changed)
