"""The processes and sockets of this machine, as psutil sees them. Each fact is read when it is first needed."""

import os
import socket
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from dibs.system.process import load_psutil

_Fact = TypeVar("_Fact")
_LONGEST_COMMAND_LINE = 4096


class Process:
    """One process. A fact that is hidden, or that went with the process, is empty."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self.pid: int = handle.pid

    @cached_property
    def parent_id(self) -> int:
        return _or_else(self._handle.ppid, 0)

    @cached_property
    def group_id(self) -> int:
        return _or_else(self._group_id, 0)

    @cached_property
    def name(self) -> str:
        return _or_else(self._handle.name, "")

    @cached_property
    def arguments(self) -> list[str]:
        return _or_else(self._handle.cmdline, [])

    @cached_property
    def command_line(self) -> str:
        return " ".join(self.arguments)[:_LONGEST_COMMAND_LINE].strip() or self.name

    @cached_property
    def environment(self) -> Mapping[str, str]:
        return _or_else(self._handle.environ, {})

    @cached_property
    def cwd(self) -> str:
        return _or_else(self._handle.cwd, "")

    @cached_property
    def program(self) -> str:
        return _or_else(self._handle.exe, "")

    @cached_property
    def files(self) -> set[str]:
        """The real paths of its program, its folder and the regular files that it has open."""
        opened: list[Any] = _or_else(self._handle.open_files, [])
        return {self.program, self.cwd, *(each.path for each in opened)}

    @cached_property
    def devices(self) -> set[int]:
        """The file systems that its ``files`` are on."""
        found = set()
        for path in self.files:
            with suppress(OSError):
                found.add(os.stat(path).st_dev)
        return found

    @cached_property
    def user(self) -> str:
        return _or_else(self._handle.username, "")

    @cached_property
    def user_id(self) -> int:
        return 0 if sys.platform == "win32" else _or_else(lambda: int(self._handle.uids().real), -1)

    @cached_property
    def started_at(self) -> float:
        """On Linux this may be up to a second early, since the time of booting is known in whole seconds."""
        return _or_else(self._handle.create_time, 0.0)

    @property
    def is_running(self) -> bool:
        return _or_else(lambda: bool(self._handle.status() != load_psutil().STATUS_ZOMBIE), False)

    def connections(self, kind: str) -> list[Any]:
        return _or_else(lambda: self._handle.net_connections(kind), [])

    def _group_id(self) -> int:
        if sys.platform == "win32":
            return 0
        return os.getpgid(self.pid)


@dataclass(frozen=True)
class Socket:
    """One internet socket of one process."""

    pid: int  # 0 if the process is hidden
    protocol: str
    port: int
    remote_port: int
    is_listening: bool


class ProcessTable:
    """One look at the machine, which serves one question."""

    def __init__(self) -> None:
        self._known: dict[int, Process] = {}
        self._sockets: dict[str, list[Socket]] = {}

    def get(self, pid: int) -> Process | None:
        psutil = load_psutil()
        if pid > 0 and pid not in self._known:
            with suppress(psutil.Error, OverflowError):
                self._known[pid] = Process(psutil.Process(pid))
        return self._known.get(pid)

    @cached_property
    def everything(self) -> list[Process]:
        return list(filter(None, map(self.get, load_psutil().pids())))

    def lineage(self, process: Process | None) -> Iterator[Process]:
        """The process, its parent, and so on. On Windows a dead parent's id may have gone to a younger process."""
        seen = set()
        while process and process.pid not in seen:
            seen.add(process.pid)
            yield process
            parent = self.get(process.parent_id)
            process = parent if parent and parent.started_at <= process.started_at else None

    def sockets(self, protocol: str = "") -> list[Socket]:
        """Those of "tcp" or "udp", or both. Each kind takes the system milliseconds to list."""
        kind = protocol or "inet"
        if kind not in self._sockets:
            if sys.platform == "darwin":  # only root may ask about all processes at once
                found = [(each.pid, one) for each in self.everything for one in each.connections(kind)]
            else:
                every: list[Any] = _or_else(lambda: load_psutil().net_connections(kind), [])
                found = [(each.pid or 0, each) for each in every]
            self._sockets[kind] = list(dict.fromkeys(_socket(pid, each) for pid, each in found if each.laddr))
        return self._sockets[kind]


def _socket(pid: int, connection: Any) -> Socket:
    is_tcp, remote = connection.type == socket.SOCK_STREAM, connection.raddr
    is_listening = connection.status == "LISTEN" if is_tcp else not remote
    return Socket(
        pid, "tcp" if is_tcp else "udp", connection.laddr.port, remote.port if remote else 0, is_listening
    )


def _or_else(read: Callable[[], _Fact], otherwise: _Fact) -> _Fact:
    try:
        return read()
    except (load_psutil().Error, OSError):
        return otherwise
