"""Agent hosts. Each is one module with the functions of ``Host``, and knows nothing but its host."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from dibs import client, install
from dibs.events import Event, Moment, Session, Verdict
from dibs.store.records import Json

NAMES = client.HOSTS

Env = Mapping[str, str]


@dataclass(frozen=True)
class Request:
    """One call of a hook."""

    payload: Json
    flags: Sequence[str]  # the words after the host's name in the installed command
    env: Env
    cwd: str  # of the process, for payloads that have none
    delivery: str = ""  # see ``Event.delivery``

    @property
    def folder(self) -> str:
        """Where the agent is."""
        return text_at(self.payload, "cwd") or self.cwd


@dataclass(frozen=True)
class Answer:
    """What a hook prints for its host, and its exit code."""

    stdout: str = ""
    stderr: str = ""
    code: int = 0
    follow_up: Callable[[], None] | None = None  # to call once the host has the answer; it never raises


class Host(Protocol):
    def parse(self, request: Request) -> Event | None:
        """The event that a payload describes, or None if it is of no interest. If this raises, the hook fails open."""

    def answer(self, request: Request, verdict: Verdict) -> Answer:
        """The verdict in the host's format. After a failure, and for an event of no interest, the verdict is empty."""

    def session_in(self, env: Env, meta: Json) -> Session | None:
        """The caller, if a shell command's environment or an MCP request's ``_meta`` shows this host."""

    def setup(self, site: install.Site) -> install.Setup: ...


def load(name: str) -> Host:
    return cast(Host, import_module(f"dibs.hosts.{name}"))


def installer(name: str) -> install.Installer:
    return install.Installer(name, load(name).setup)


def sessions_in(env: Env, meta: Json | None = None) -> list[Session]:
    """The host sessions that an environment shows. There are several if one host was started from another's shell."""
    return [session for name in NAMES if (session := load(name).session_in(env, meta or {}))]


def sender_of(name: str, request: Request) -> str:
    """The host that sent a request to the hook of the host ``name``.

    Copilot and Cursor also run Claude Code's hooks, with payloads of their own. Their modules then get the request,
    with the flag ``--as-claude``.
    """
    if name != "claude" or request.env.get("CLAUDE_CODE_SESSION_ID", 0) == request.payload.get("session_id"):
        return name
    if "cursor_version" in request.payload:
        return "cursor"
    return "copilot" if request.env.get("COPILOT_CLI") and "tool_use_id" not in request.payload else name


def event_of(name: str, request: Request) -> Event | None:
    """The event that a request of this host describes, or None if it is of no interest.

    Hooks see every tool that might write. One that will not may run beside an edit or a command, so it does not
    show that those are over. Only Claude Code runs nothing beside a call that writes.
    """
    event = load(name).parse(request)
    if name == "claude" or not event or event.moment != Moment.BEFORE:
        return event
    return event if any(call.writes or call.command or call.mcp for call in event.calls) else None


def text_at(fields: object, *keys: str) -> str:
    """The first of these fields that holds text. Payloads are not trusted to have the right types."""
    values = (fields.get(key) for key in keys) if isinstance(fields, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")
