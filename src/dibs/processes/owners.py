"""Whose a process is: the actor's whose command started it, as its environment or its ancestry shows."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile

from dibs import client
from dibs.agents import actors, calls, ownership, presence
from dibs.agents.actors import Life
from dibs.agents.calls import OpenCall
from dibs.agents.identity import RUN, Actor
from dibs.errors import DibsError
from dibs.git.repo import enclosing
from dibs.processes.table import Process, ProcessTable
from dibs.shell import command
from dibs.store import Snapshot
from dibs.system import process as tokens
from dibs.workspace import Workspace

START_SLACK = 1.5  # see ``Process.started_at``
_PROCESSES_FOLLOWED = 10  # of one command
_SHORTEST_ID = 8  # a shorter id of a session could be any variable's value by chance
_HOST_PROGRAMS = {*client.HOSTS, "cursor-agent", "kilocode"}
_DIBS = r"""(?:^|[\s/\\'"])(?:py)?dibs(?:\.exe|[/\\]\w+\.py)?['"]? """
_DIBS_SERVER = re.compile(rf"{_DIBS}mcp(?: --.*)?$")
_DIBS_HOOK = re.compile(rf"{_DIBS}hook |[/\\]dibs-hook\b|[/\\]dibs[/\\]launch\.py\b")


class Role(Enum):
    COMMAND = auto()  # an actor's command started it
    HOST = auto()
    DIBS_SERVER = auto()


@dataclass(frozen=True)
class OwnedProcess:
    """A process that agents depend on."""

    process: Process
    role: Role
    actors: tuple[Actor, ...] = ()  # several if it is unclear which started it, or if they share a host
    is_live: bool = True  # whether one of them is

    def may_be_of(self, caller: Actor) -> bool:
        return self.role == Role.COMMAND and any(_is_the_caller(each, caller) for each in self.actors)

    def is_of(self, caller: Actor) -> bool:
        """Whether it is surely the caller's. A session answers for what any of its subagents may have started."""
        sessions = {each.session for each in self.actors}
        is_sure = len(self.actors) == 1 or (sessions == {caller.session} and not caller.subagent)
        return is_sure and self.may_be_of(caller)


class Owners:
    """Finds the owners of processes, among the actors of this repository and of the one that each runs in."""

    def __init__(self, workspace: Workspace, table: ProcessTable, shared: Snapshot | None) -> None:
        self._workspace, self._table, self._shared = workspace, table, shared
        self._repositories = {workspace.state: _RepositoryActors(workspace.local.snapshot(), table)}

    def here(self, process: Process) -> OwnedProcess | None:
        """The process with its owner, if that is an actor of this repository."""
        found = self._repositories[self._workspace.state].own(process) or self._by_name(process)
        return self._with_role(process, found)

    def anywhere(self, process: Process) -> OwnedProcess | None:
        """Like ``here``, for any repository. A host or a dibs server is found even if its actors are not."""
        found = self._repositories[self._workspace.state].own(process) or self._by_name(process)
        if not found and (there := self._repository_at(process.cwd)):
            found = there.own(process)
        if not found and _is_host_program(process.arguments):
            found = OwnedProcess(process, Role.HOST)
        return self._with_role(process, found)

    def _with_role(self, process: Process, found: OwnedProcess | None) -> OwnedProcess | None:
        if found and found.role == Role.HOST:
            return found
        if _DIBS_SERVER.search(process.command_line):
            return OwnedProcess(process, Role.DIBS_SERVER)
        # A hook is gone by the time that the command runs.
        return None if process.pid == os.getpid() or _DIBS_HOOK.search(process.command_line) else found

    def _by_name(self, process: Process) -> OwnedProcess | None:
        """The owner that ``DIBS_AGENT`` names in a process's environment. That is how actors outside a host show."""
        if self._shared and (name := process.environment.get("DIBS_AGENT")):
            for each in presence.everyone(self._shared):
                if each.name == name and each.host in ("", RUN) and each.machine == self._workspace.machine:
                    return OwnedProcess(process, Role.COMMAND, (each.actor,), each.is_live(self._shared.now))
        return None

    def _repository_at(self, folder: str) -> "_RepositoryActors | None":
        with suppress(DibsError, OSError):
            if folder and (repo := next(enclosing(folder), None)):
                there = self._workspace.at(repo)
                if there.state not in self._repositories and there.is_in_use():
                    self._repositories[there.state] = _RepositoryActors(there.local.snapshot(), self._table)
                return self._repositories.get(there.state)
        return None


def left_running(workspace: Workspace, call: OpenCall) -> tuple[str, ...]:
    """The tokens of the processes that the call's actor has started since the call began, oldest first."""
    table = ProcessTable()
    owners = Owners(workspace, table, None)
    recent = [each for each in table.everything if each.started_at + START_SLACK >= call.started_at]
    owned = (owners.here(each) for each in sorted(recent, key=lambda each: each.started_at))
    found = (tokens.identify(each.process.pid) for each in owned if each and each.may_be_of(call.actor))
    return tuple(filter(None, found))[:_PROCESSES_FOLLOWED]


class _RepositoryActors:
    """The actors of one repository, by the traces that they leave on a process."""

    def __init__(self, view: Snapshot, table: ProcessTable) -> None:
        self._view, self._table = view, table
        self._live = actors.live(view)
        self._by_id = {life.actor.subagent or life.actor.session: life for life in actors.everyone(view)}
        self._by_host: dict[int, list[Life]] = {}
        for life in self._live:
            if pid := tokens.pid_of(life.actor.process):
                self._by_host.setdefault(pid, []).append(life)

    def own(self, process: Process) -> OwnedProcess | None:
        if hosted := self._by_host.get(process.pid):
            return OwnedProcess(process, Role.HOST, _sessions_first(hosted))
        below_host = list(takewhile(lambda each: each.pid not in self._by_host, self._table.lineage(process)))
        host = self._table.get(below_host[-1].parent_id)
        hosted = self._by_host.get(host.pid, []) if host else []
        # What a host has itself inherited names whoever started the host.
        inherited = set(host.environment.values()) if host and hosted else set()
        named = next(filter(None, (self._named_by(each, inherited) for each in below_host)), None)
        if named and not actors.is_live(named, self._view.now):
            heir = self._heir(named)
            if not heir:
                owner = ownership.owner(self._view, named.actor)
                return OwnedProcess(process, Role.COMMAND, (owner,), is_live=False)
            if named.actor.subagent:
                return OwnedProcess(process, Role.COMMAND, (heir,))
            hosted = [life for life in self._live if life.actor.session == heir.session]
        elif named and named.actor.subagent:
            hosted = [named]
        elif named:
            hosted = [life for life in self._live if life.actor.session == named.actor.session]
        starters = (
            self._starters(_sessions_first(hosted), below_host)
            if hosted
            else self._starters_of_orphan(below_host)
        )
        return OwnedProcess(process, Role.COMMAND, starters) if starters else None

    def _named_by(self, process: Process, inherited: set[str]) -> Life | None:
        """The actor whose session or subagent id is in the process's environment, under whatever name its host uses."""
        values = {value for value in process.environment.values() if len(value) >= _SHORTEST_ID} - inherited
        named = (self._by_id[value] for value in values if value in self._by_id)
        return max(named, key=lambda life: life.remembers_since, default=None)

    def _heir(self, ended: Life) -> Actor | None:
        """A subagent's parent, or the session that has taken this one's place in its host, as after ``/clear``."""
        if ended.actor.subagent:
            return ownership.heir(self._view, ended.actor)
        successors = [
            life
            for life in self._live
            if ended.actor.process and life.actor.process == ended.actor.process and not life.actor.subagent
        ]
        is_replaced = len(successors) == 1 and successors[0].started_at >= ended.worked_at
        return successors[0].actor if is_replaced else None

    def _starters(self, possible: tuple[Actor, ...], lineage: Sequence[Process]) -> tuple[Actor, ...]:
        """Those of several actors whose running command fits the process best. All, if none fits."""
        if len(possible) == 1:
            return possible
        fitting = self._calls_fitting(lineage, possible)
        latest = max((call.started_at for call in fitting), default=0.0)
        keys = {call.actor.key for call in fitting if call.started_at >= latest - 2 * START_SLACK}
        return tuple(each for each in possible if each.key in keys) or possible

    def _starters_of_orphan(self, lineage: Sequence[Process]) -> tuple[Actor, ...]:
        """The actors whose commands fit a process with no session id.

        A variable such as ``GEMINI_CLI`` shows the host.
        """
        process = lineage[0]
        hosts = {name.lower().partition("_")[0] for name in process.environment if "_CLI" in name}
        fitting = self._calls_fitting(
            lineage, [life.actor for life in self._live if life.actor.host in hosts]
        )
        return tuple(dict.fromkeys(call.actor for call in fitting))

    def _calls_fitting(self, lineage: Sequence[Process], possible: Iterable[Actor]) -> list[OpenCall]:
        """These actors' commands that began before the process, and share a word with it or its ancestors."""
        words = {
            os.path.basename(word) for each in lineage for word in re.split(r"""[\s'"]""", each.command_line)
        }
        return [
            call
            for actor in possible
            for call in calls.in_flight(self._view, actor)
            if call.started_at <= lineage[0].started_at + START_SLACK
            and not words.isdisjoint(_last_words(call))
        ]


def _last_words(call: OpenCall) -> set[str]:
    """The last word of each program in a command, which a launcher or an interpreter leaves in place."""
    programs = command.parse(call.ticket.command, call.ticket.cwd, call.ticket.dialect).programs
    return {os.path.basename(argv[-1]) for argv in programs if argv[0] not in ("cd", "echo")} - {""}


def _sessions_first(lives: Iterable[Life]) -> tuple[Actor, ...]:
    return tuple(sorted((life.actor for life in lives), key=lambda actor: bool(actor.subagent)))


def _is_the_caller(owner: Actor, caller: Actor) -> bool:
    return owner.key == caller.key or (owner.host in ("", RUN) and owner.name == caller.name)


def _is_host_program(arguments: Sequence[str]) -> bool:
    names = [os.path.basename(word).removesuffix(".exe") for word in arguments if not word.startswith("-")]
    program = names[1:2] if names[:1] in (["node"], ["bun"]) else names[:1]
    return not _HOST_PROGRAMS.isdisjoint(program)
