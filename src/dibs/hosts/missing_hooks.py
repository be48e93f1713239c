"""Noticing a session whose host is not running our hooks, when its agent uses a command or an MCP tool.

A host can skip hooks without a word: they are not trusted, turned off, or not read where it was started.
"""

from collections.abc import Sequence

from dibs import health, hosts
from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.events import Session
from dibs.inbox import notified
from dibs.install import Site, user_state
from dibs.workspace import Workspace


def warning(workspace: Workspace, caller: Actor, sessions: Sequence[Session]) -> str:
    """What to tell, once, a caller whose hooks are not running. ``sessions`` are those that its environment shows."""
    try:
        host = _host_without_hooks(workspace, caller, sessions)
    except (DibsError, OSError):  # `dibs doctor` reports an unreadable store or settings file
        return ""
    if not host:
        return ""
    health.note_missed_session(workspace.state, host)
    if not notified.untold(
        workspace, caller, [f"no hooks {host} {health.last_fired(workspace.state, host)}"]
    ):
        return ""
    return (
        f"no hook of this {host} session has reached this repository, so your edits may be going unchecked. "
        "Tell your user, who can run `dibs doctor` and restart you."
    )


def _host_without_hooks(workspace: Workspace, caller: Actor, sessions: Sequence[Session]) -> str:
    if not sessions or workspace.settings.is_off:
        return ""
    seen = [life.actor for life in actors.everyone(workspace.local.snapshot()) if not life.ended]
    if any(
        actor.session == caller.session or _may_be_among(actor, sessions) for actor in seen if actor.session
    ):
        return ""
    site = Site(workspace.repo, workspace.state, only=(workspace.repo.root, workspace.repo.main_root()))
    installers = (hosts.installer(each.host) for each in sessions)
    expected = (
        each.name
        for each in installers
        if user_state.has_hooks(each.name) or each.was_installed(site) or each.is_installed(site)
    )
    return next(expected, "")


def _may_be_among(actor: Actor, sessions: Sequence[Session]) -> bool:
    return any(
        actor.host == each.host and (each.unsure or each.id in ("", actor.session)) for each in sessions
    )
