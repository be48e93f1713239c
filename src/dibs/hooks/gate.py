"""Where every host's hook arrives, whether it was spawned or is answered by the MCP server."""

import os

from dibs import health
from dibs.agents import actors, callers
from dibs.errors import DibsError
from dibs.events import Event, Verdict
from dibs.hooks import aftermath, briefing
from dibs.hooks.turn import Turn
from dibs.system import paths
from dibs.workspace import Workspace


def workspace_of(event: Event) -> Workspace | None:
    """Where the actor is, or if that is no repository, where it is writing or where it began."""
    written = (paths.absolute(write.path, event.cwd) for call in event.calls for write in call.writes)
    for folder in filter(None, (event.cwd, *map(os.path.dirname, written), event.home)):
        try:
            return Workspace.open(folder, lenient=True, for_hook=True)
        except DibsError:
            continue
    return None


def handle(workspace: Workspace, event: Event, name: str | None = None) -> Verdict:
    actor = callers.of_session(workspace, name, event.session)
    if actor.session:
        health.note_firing(workspace.state, actor.host)
    for problem in workspace.settings_problems:
        health.note_fault(workspace.state, event.session.host, problem)
    if event.moment == "end":
        from dibs.hooks import endings

        endings.end(workspace, actor, event.home)
        return Verdict()
    turn = Turn(workspace, event, actors.arrive(workspace, actor, event.moment))
    if event.moment == "before":
        from dibs.hooks import precheck

        if refusal := precheck.judge(turn):
            return Verdict(refusal="dibs: " + "\n".join([refusal, *turn.said]))  # those count as told by now
    elif actor.session:
        aftermath.settle(turn)
    lines = briefing.compose(turn)
    return Verdict(context="dibs: " + "\n".join(lines) if lines else "")
