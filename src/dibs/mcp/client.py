"""What the server knows of the program that started it, and of the agent behind each request."""

import os
import threading
from functools import cached_property
from typing import NamedTuple

from dibs import hosts
from dibs.errors import DibsError
from dibs.rules.events import Session
from dibs.rules.identity import Actor
from dibs.rules.records import Json
from dibs.services import callers
from dibs.services.workspace import Workspace


class Client(NamedTuple):
    name: str | None  # given by --agent
    pid: int
    cwd: str
    env: hosts.Env

    @classmethod
    def of_this_process(cls, name: str | None) -> "Client":
        # Claude Code gives its pid to shells and hooks but not to servers, so one found here is an outer client's.
        pid = os.getppid()
        return cls(name, pid, os.getcwd(), {**os.environ, "CLAUDE_PID": str(pid)})


class Call:
    """One call of a tool. One server serves a session and all its subagents, each in a folder of its own."""

    def __init__(self, client: Client, meta: Json, ticket: str) -> None:
        self.abandoned = threading.Event()  # set once nobody is listening for the answer
        self._client = client
        self._meta = meta
        self._ticket = ticket

    @property
    def actor(self) -> Actor:
        return self._caller[0]

    @property
    def workspace(self) -> Workspace:
        return self._caller[1]

    @cached_property
    def _caller(self) -> tuple[Actor, Workspace]:
        try:
            home = Workspace.open(self._client.cwd, lenient=True)
        except DibsError as error:
            raise DibsError(f"{error} (the dibs server works where its agent was started)") from None
        call_id = hosts.text_at(self._meta, "claudecode/toolUseId", "callId")
        actor, folder = callers.of_mcp_call(home, self._client.name, self._session(), call_id, self._ticket)
        return actor, Workspace.open(folder)

    def _session(self) -> Session | None:
        session = next(iter(hosts.sessions_in(self._client.env, self._meta)), None)
        return session and session._replace(pid=session.pid or self._client.pid)
