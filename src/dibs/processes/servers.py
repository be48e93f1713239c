"""The servers that agents have started: their processes that listen on a port."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from dibs.agents import presence
from dibs.agents.identity import Actor
from dibs.events import NATIVE_DIALECT, Dialect
from dibs.processes.owners import Owners, Role
from dibs.processes.table import ProcessTable
from dibs.store.records import Json
from dibs.system import listeners
from dibs.system.process import identify
from dibs.text import clip, listing
from dibs.times import format_time
from dibs.workspace import ACTORS, Workspace

# By the listening sockets that the machine last had: the token of each process that held some, and its ports.
_last_seen: dict[frozenset[int], dict[int, tuple[str, tuple[int, ...]]]] = {}


@dataclass(frozen=True)
class AgentServer:
    """A process of an agent's that listens. Its command line is left out, since that may hold a secret."""

    owner: Actor
    is_left: bool  # its owner has ended
    pid: int
    program: str
    ports: tuple[int, ...]
    started_at: float

    def describe(self) -> str:
        return describe(self.program, self.pid, self.ports)

    @property
    def end_command(self) -> str:
        return kill_command([self.pid], NATIVE_DIALECT)

    def to_json(self) -> Json:
        return {
            "agent": self.owner.name,
            "label": self.owner.label,
            "left": self.is_left,
            "pid": self.pid,
            "program": self.program,
            "ports": list(self.ports),
            "started_at": format_time(self.started_at),
        }


def describe(program: str, pid: int, ports: tuple[int, ...] = ()) -> str:
    """As in ``node (process 412, port 3000)``."""
    listening = f", {'ports' if ports[1:] else 'port'} {listing(map(str, ports))}" if ports else ""
    return f"{clip(program, 40)} (process {pid}{listening})"


def kill_command(pids: Sequence[int], dialect: Dialect) -> str:
    """The command that ends these processes, to offer as advice."""
    if dialect == Dialect.POWERSHELL:
        return f"Stop-Process -Id {','.join(map(str, pids))}"
    if sys.platform == "win32":  # Git Bash's own ``kill`` numbers processes in another way
        return f"taskkill //F {' '.join(f'//PID {pid}' for pid in pids)}"
    return f"kill {' '.join(map(str, pids))}"


def listening_ports(table: ProcessTable) -> dict[int, tuple[int, ...]]:
    """By process id, its TCP ports. Those of hidden processes are under 0."""
    found = defaultdict(set)
    for socket in table.sockets("tcp"):
        if socket.is_listening:
            found[socket.pid].add(socket.port)
    return {pid: tuple(sorted(ports)) for pid, ports in found.items()}


def find(workspace: Workspace) -> list[AgentServer]:
    """The servers of this repository's agents on this machine, by port."""
    shared = workspace.store.snapshot()
    if not workspace.local.snapshot().keys(ACTORS) and not any(
        each.named for each in presence.everyone(shared)
    ):
        return []
    table = ProcessTable()
    owners, found = Owners(workspace, table, shared), []
    for pid, ports in _remembered_ports(table).items():
        if (process := table.get(pid)) and (owned := owners.here(process)) and owned.role == Role.COMMAND:
            found.append(
                AgentServer(owned.actors[0], not owned.is_live, pid, process.name, ports, process.started_at)
            )
    return sorted(found, key=lambda each: each.ports)


def _remembered_ports(table: ProcessTable) -> dict[int, tuple[int, ...]]:
    """Like ``listening_ports``, which is asked again only when a socket has come or gone, or its holder has."""
    sockets = listeners.inodes()
    if sockets is None:
        return listening_ports(table)
    known = _last_seen.get(sockets)
    if known is None or any(identify(pid) != token for pid, (token, _) in known.items()):
        known = {pid: (identify(pid), ports) for pid, ports in listening_ports(table).items()}
        _last_seen.clear()
        _last_seen[sockets] = known
    return {pid: ports for pid, (_, ports) in known.items()}
