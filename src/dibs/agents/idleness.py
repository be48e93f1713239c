"""Warning an agent that is advised to wait for another, or to ask it, when that other is idle."""

from collections.abc import Iterable

from dibs.agents import actors
from dibs.agents.identity import Actor, distinct
from dibs.times import format_duration
from dibs.workspace import Workspace

_SHOWN = 3


def warnings(workspace: Workspace, others: Iterable[Actor]) -> list[str]:
    """A line for each of them that is idle on this machine."""
    view = workspace.local.snapshot()
    return [
        f"{actor.shown} has been idle for {format_duration(max(0, view.now - since))}, and reads no note until a "
        "person prompts it. If you cannot go on without it, tell your user."
        for actor in distinct(others)
        if (since := actors.idle_since(view, actor)) is not None
    ][:_SHOWN]
