"""What the server knows of the program that started it, and of the agent behind each request."""

import os
import threading
from dataclasses import replace
from functools import cached_property

from dibs import hosts
from dibs.agents import callers
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.events import Session
from dibs.hosts import missing_hooks
from dibs.server import call_folders
from dibs.store.records import Json
from dibs.worklog import writer
from dibs.workspace import Workspace

_CLAUDES_CALL_ID = "claudecode/toolUseId"


class Client:
    def __init__(self, name: str | None) -> None:
        self.name = name  # given by --agent
        self.pid = os.getppid()
        self.cwd = os.getcwd()
        # Claude Code gives its pid to shells and hooks but not to servers, so one found here is an outer client's.
        self.env = {key: value for key, value in os.environ.items() if key != "CLAUDE_PID"}

    def is_where_dibs_works(self) -> bool:
        """A user-level server is also started outside any repository, and where dibs is turned off."""
        try:
            return not Workspace.open(self.cwd, lenient=True).settings.is_off
        except DibsError:
            return False


class ToolRequest:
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

    def warning(self) -> str:
        """What to tell a caller whose host is not running our hooks; otherwise empty."""
        sessions = hosts.sessions_in(self._client.env, self._meta)
        return missing_hooks.warning(self.workspace, self.actor, sessions)

    @cached_property
    def _caller(self) -> tuple[Actor, Workspace]:
        call_id = hosts.text_at(self._meta, _CLAUDES_CALL_ID, "callId")
        made_in = call_folders.find(call_id)  # a server in a container may not see that folder
        home = Workspace.open(made_in if os.path.isdir(made_in) else self._client.cwd, lenient=True)
        actor, folder = callers.of_mcp_call(
            home,
            self._client.name,
            self._session(),
            call_id,
            self._ticket,
            needs_ticket=_CLAUDES_CALL_ID in self._meta,
        )
        workspace = Workspace.open(folder, lenient=True)
        writer.finish_interrupted(workspace)
        return actor, workspace

    def _session(self) -> Session | None:
        session = next(iter(hosts.sessions_in(self._client.env, self._meta)), None)
        return session and replace(session, parent=self._client.pid)
