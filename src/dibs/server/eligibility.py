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
import threading
from collections.abc import Mapping
from glob import glob

from dibs import client
from dibs.client import commands
from dibs.client.protocol import HookRun
from dibs.client.sockets import Connection
from dibs.errors import DibsError
from dibs.system import environment
from dibs.system.folder_watch import FolderWatch
from dibs.workspace import Workspace

# Paths, pids and a database's address mean the same to two processes that share these.
_VIEW = ("ns/mnt", "ns/pid", "ns/net", "ns/user", "root")
_NEVER_ASKED = tuple(os.path.join(name, "") for name in ("dashboard", "mcp"))
# A process reads these as it starts, and they can change the times that a command prints.
_READ_AT_START = ("TZ", "TZDIR", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES")


class InstalledCode:
    """The files that an answer depends on, as they were when this process loaded them."""

    def __init__(self) -> None:
        names = glob("**/*.py", root_dir=client.PACKAGE, recursive=True)
        sources = [os.path.join(client.PACKAGE, name) for name in names if not name.startswith(_NEVER_ASKED)]
        self._watch = FolderWatch(set(map(os.path.dirname, sources)))
        self._loaded = {path: _changed_at(path) for path in (client.LAUNCHER, *sources)}
        self._lock = threading.Lock()
        self._has_changed = False

    def has_changed(self) -> bool:
        """Looking at every file takes as long as a hook, so the launcher alone is looked at while all is quiet.

        That one shows a whole install that has been swapped for another, which writes nothing in the old one.
        """
        with self._lock:
            paths = self._loaded if self._watch.may_have_changed() else [client.LAUNCHER]
            self._has_changed |= any(_changed_at(path) != self._loaded[path] for path in paths)
            return self._has_changed


def _changed_at(path: str) -> int | None:
    """An installer may keep a file's time of modification, but not its time of change."""
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return None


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


def command_words(run: HookRun) -> list[str]:
    """Where the output goes, and then the words after ``dibs``. Empty unless this server may run that command."""
    match run.argv:
        case [client.LAUNCHER, commands.TO_TERMINAL | commands.TO_PIPE, *words] if commands.only_reads(words):
            starts_alike = all(run.env.get(name) == os.environ.get(name) for name in _READ_AT_START)
            return run.argv[1:] if starts_alike and sys.getfilesystemencoding() == "utf-8" else []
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
