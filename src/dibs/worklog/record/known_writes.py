"""Recording files whose author dibs knows without a call that announced them."""

from collections.abc import Sequence

from dibs.agents import calls
from dibs.agents.identity import Actor
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage.recorded import Explanation
from dibs.worklog.storage.revisions import PERSON, Cause
from dibs.workspace import Workspace


def note_written(
    workspace: Workspace,
    actor: Actor,
    paths: Sequence[str],
    cause: Cause = Cause.TOOL,
    *,
    existed: bool = False,
) -> None:
    """Record files that dibs itself has just written for an actor. Outside a host, that is the person."""
    target = calls.Target(existed=existed)
    known = Explanation(cause, (actor if actor.session else PERSON,), target)
    tracking.track_files(Recorder(workspace, actor, known=known), paths)
