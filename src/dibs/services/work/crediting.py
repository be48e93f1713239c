"""A file that dibs itself writes for an agent, such as a lesson, is that agent's work."""

from contextlib import suppress

from dibs.errors import StoreUnavailable
from dibs.rules.identity import Actor
from dibs.services import patterns
from dibs.services.work import calls, tracking
from dibs.services.work.calls import OpenCall
from dibs.services.workspace import Workspace


def note_written(workspace: Workspace, actor: Actor, path: str) -> None:
    """Only inside a host, as for every other write. A sandbox may allow the file and not the record."""
    for place in patterns.places_of(workspace, workspace.repo.file(path))[:1] if actor.session else ():
        with suppress(StoreUnavailable), tracking.watching(place.workspace) as watcher:
            watcher.observe(place, OpenCall(actor=actor, targets=(calls.target_at(place, "replace"),)))
