"""Whether this server would give the very answer that a new process would. If not, it declines.

A request brings its own folder and environment. What it cannot bring must be the same on both sides: the
code, the namespaces, the umask, and the variables that PostgreSQL's library reads for itself.
"""

import os
import shutil
import socket
import struct
import sys
import sysconfig
from collections.abc import Mapping
from glob import glob

from dibs import client
from dibs.client.protocol import HookRun
from dibs.client.sockets import Connection
from dibs.errors import DibsError
from dibs.system import environment
from dibs.workspace import Workspace

# Paths, pids and a database's address mean the same to two processes that share these.
_VIEW = ("ns/mnt", "ns/pid", "ns/net", "ns/user", "root")
_FRONT_ENDS = tuple(os.path.join(name, "") for name in ("cli", "dashboard", "install", "mcp"))


class InstalledCode:
    """The files that a hook's answer depends on, as they were when this process loaded them."""

    def __init__(self) -> None:
        names = glob("**/*.py", root_dir=client.PACKAGE, recursive=True)
        sources = [os.path.join(client.PACKAGE, name) for name in names if not name.startswith(_FRONT_ENDS)]
        self._paths = [client.LAUNCHER, *sources]
        self._loaded = self._change_times()

    def has_changed(self) -> bool:
        try:
            return self._change_times() != self._loaded
        except OSError:
            return True

    def _change_times(self) -> list[int]:
        # An installer may keep a file's time of modification, but not its time of change.
        return [os.stat(path).st_ctime_ns for path in self._paths]


class Eligibility:
    def __init__(self) -> None:
        self._umask = client.current_umask()
        self._view = _view_of("self")
        self._database_variables = _database_variables(os.environ)

    def accepts(self, connection: Connection, run: HookRun) -> bool:
        return (
            run.umask == self._umask
            and self._shares_view(connection)
            and (_database_variables(run.env) == self._database_variables or not _uses_database(run))
        )

    def _shares_view(self, connection: Connection) -> bool:
        if sys.platform == "linux":
            credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
            pid, _, _ = struct.unpack("3i", credentials)  # 0 if the client's pid namespace is hidden from us
            return _view_of(str(pid)) == self._view
        return True


def hook_words(run: HookRun) -> list[str]:
    """The host's name and the flags. Empty if the run's command starts another install of dibs."""
    match run.argv:
        case [_, "-I", "-S", launcher, *words] | [launcher, "hook", *words] if _is_ours(launcher, run):
            return words if client.is_hook_call(words) else []
    return []


def _is_ours(program: str, run: HookRun) -> bool:
    if program == client.LAUNCHER:
        return True
    found = program if os.path.isabs(program) else shutil.which(program, path=run.env.get("PATH", ""))
    script = shutil.which("dibs", path=sysconfig.get_path("scripts"))
    return os.path.realpath(found or os.sep) in map(os.path.realpath, filter(None, (client.LAUNCHER, script)))


def _view_of(pid: str) -> list[tuple[int, int]]:
    try:
        return [((found := os.stat(f"/proc/{pid}/{name}")).st_dev, found.st_ino) for name in _VIEW]
    except OSError:
        return []


def _database_variables(env: Mapping[str, str]) -> dict[str, str]:
    """HOME is where the password file and the certificates are."""
    return {name: value for name, value in env.items() if name.startswith("PG") or name == "HOME"}


def _uses_database(run: HookRun) -> bool:
    try:
        with environment.of_caller(run.env):
            return bool(Workspace.open(run.cwd, lenient=True).team_url)
    except DibsError:
        return False
