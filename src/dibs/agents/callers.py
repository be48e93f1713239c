"""Finding out who is calling."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from dibs.agents import actors, calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor, inside_host, outside_host
from dibs.errors import DibsError
from dibs.events import Session
from dibs.names import explicit_name
from dibs.system import environment, process
from dibs.text import without_passwords
from dibs.workspace import Workspace


class AmbiguousCaller(DibsError):
    def __init__(self, advice: str, cause: str = "several agents made this call at once") -> None:
        super().__init__(f"{cause}, so dibs cannot tell which you are; {advice}")


def of_session(workspace: Workspace, name: str | None, session: Session | None) -> Actor:
    """The actor behind a hook's event. ``name`` is the one given by flag, if any."""
    name = _name(name)
    if session is None or not session.id:
        return outside_host(name, workspace.repo.root, workspace.machine)
    session = _rooted(workspace, session)
    actor = inside_host(name, workspace.repo.root, workspace.machine, session, process.identify(session.pid))
    if actor.process:
        return actor
    # A sandbox cannot see the host's process and a server is not told it, but spawned hooks have seen it.
    known = actors.life_of(workspace.local.snapshot(), replace(actor, subagent=""))
    seen = known.actor.process if known and not known.ended else ""
    return replace(
        actor, process=seen if seen and not process.is_gone(seen) else process.identify(session.parent)
    )


def of_command(
    workspace: Workspace, name: str | None, sessions: Sequence[Session], words: Sequence[str], *, strict: bool
) -> Actor:
    """The actor behind a shell command.

    ``sessions`` is what the environment says, which at best names a session. Which of its subagents
    is calling shows in the ticket that the pre-tool hook left, found by the command's ``words``.
    """
    running = _tickets(workspace)
    tickets = [
        call for call in running if call.running and (not call.is_lingering or (words and _runs(call, words)))
    ]
    if sessions:
        unsure = {session.host for session in sessions if session.unsure}
        subagents = [call for call in tickets if call.actor.subagent and call.actor.host in unsure]
        tickets = [call for call in tickets if any(_could_be(call.actor, session) for session in sessions)]
        tickets = tickets or subagents
    else:  # a host that leaves no mark in the environment, or a person's terminal
        tickets = [call for call in tickets if call.ticket.anonymous and words and _runs(call, words)]
    tests: list[Callable[[OpenCall], bool]] = [
        lambda call: _runs(call, words[:1]),
        lambda call: _runs(call, words),
        lambda call: not call.is_lingering,
        lambda call: call.actor.worktree == workspace.repo.root and _runs(call, words[:1]),
    ]
    for test in tests:
        tickets = list(filter(test, tickets)) or tickets
    if len({call.actor.key for call in tickets}) == 1:
        return replace(_renamed(tickets[0].actor, name), worktree=workspace.repo.root)
    if tickets and strict:
        raise AmbiguousCaller("use the dibs MCP tool (such as dibs_claim), or run the command again")
    return of_session(workspace, name, next((session for session in sessions if session.id), None))


def of_mcp_call(
    workspace: Workspace,
    name: str | None,
    session: Session | None,
    call_id: str,
    ticket: str,
    *,
    needs_ticket: bool,
) -> tuple[Actor, str]:
    """The actor behind an MCP request, and the folder that it is working in.

    ``needs_ticket`` says that the request names no subagent, so only a hook's ticket tells one from its parent.
    """
    tickets = [call for call in _tickets(workspace) if call.ticket.mcp]
    by_id = [call for call in tickets if call.key.endswith(calls.id_suffix(call_id))] if call_id else []
    alike = [call for call in tickets if call.ticket.mcp == ticket]
    # A server's environment may name an earlier session, or the host from whose shell this one was started.
    alike = [call for call in alike if session and _could_be(call.actor, session)] or alike
    if found := by_id or ([] if call_id and session and session.id else alike):
        if len({call.actor.key for call in found}) > 1:
            raise AmbiguousCaller("call the tool again")
        # A server in a container has the repository at another path than the hook does.
        cwd = found[0].ticket.cwd
        return _renamed(found[0].actor, name), cwd if os.path.isdir(cwd) else workspace.cwd
    if session and session.parent and not session.subagent:
        # The id in a server's environment goes stale when its client starts a new session.
        view, token = workspace.local.snapshot(), process.identify(session.parent)
        running = [
            life for life in actors.everyone(view) if token and life.actor.process == token and not life.ended
        ]
        if len(ids := {life.actor.session for life in running}) == 1:
            session = replace(session, id=ids.pop())
    actor = of_session(workspace, name, session)
    if needs_ticket and _has_live_subagents(workspace, actor):
        raise AmbiguousCaller(
            "run the `dibs` command in your shell instead, and have your user run `dibs doctor`",
            cause="this session has several agents and no hook announced this call",
        )
    return actor, workspace.cwd


def _has_live_subagents(workspace: Workspace, actor: Actor) -> bool:
    live = (life.actor for life in actors.live(workspace.local.snapshot()))
    return any(each.subagent and each.session == actor.session for each in live)


def _rooted(workspace: Workspace, session: Session) -> Session:
    """The session with its true id. For a subagent's subagent, a host may give the parent's id in its place."""
    if not session.subagent:
        return session
    view = workspace.local.snapshot()
    if actors.life_of(view, Actor(session=session.id)):
        return session
    parents = (life.actor for life in actors.everyone(view) if life.actor.subagent == session.id)
    return next((replace(session, id=parent.session) for parent in parents), session)


def _name(flag: str | None) -> str:
    return explicit_name(flag) or explicit_name(environment.variables().get("DIBS_AGENT"))


def _tickets(workspace: Workspace) -> list[OpenCall]:
    view = workspace.local.snapshot()
    return [call for call in calls.in_flight(view) if not call.is_abandoned(view.now)]


def _could_be(actor: Actor, session: Session) -> bool:
    return (
        actor.host == session.host
        and session.id in ("", actor.session)
        and session.subagent in ("", actor.subagent)
    )


def _runs(call: OpenCall, words: Sequence[str]) -> bool:
    """Whether the command's text has all these words. Quoting is ignored."""
    spelled = (call.ticket.command, *map(without_passwords, words))
    text, *wanted = (re.sub(r"[\"'\\]", "", each) for each in spelled)
    return all(re.search(rf"(?<![\w./-]){re.escape(word)}(?![\w./-])", text) for word in wanted)


def _renamed(actor: Actor, flag: str | None) -> Actor:
    name = _name(flag)
    return replace(actor, name=name, named=True) if name else actor
