"""A file that dibs itself writes for an agent, such as a lesson, is that agent's work."""

from contextlib import suppress

from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.worklog import tracking
from dibs.workspace import Workspace, patterns


def note_written(workspace: Workspace, actor: Actor, path: str) -> None:
    """Only inside a host, as for every other write. A sandbox may allow the file and not the record."""
    for place in patterns.places_of(workspace, workspace.repo.file(path))[:1] if actor.session else ():
        with suppress(StoreUnavailable), tracking.watching(place.workspace) as watcher:
            watcher.observe(place, OpenCall(actor=actor, targets=(calls.target_at(place, "replace"),)))
