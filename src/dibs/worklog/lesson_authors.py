"""A file that dibs itself writes for an agent, such as a lesson, is that agent's work."""

from dibs.agents.identity import Actor
from dibs.worklog.record import known_writes
from dibs.workspace import Workspace, patterns


def note_written(workspace: Workspace, actor: Actor, path: str) -> None:
    """Record a lesson's file as the actor's work. Outside a host nothing is recorded, as for any other write."""
    for place in patterns.places_of(workspace, workspace.repo.file(path))[:1] if actor.session else ():
        known_writes.note_written(place.workspace, actor, [place.path])
