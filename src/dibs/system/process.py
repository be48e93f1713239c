"""Proof that a process is gone.

A pid alone proves nothing: it is reused, and it means another process in another container or
sandbox. So a process is named by a token, ``SPACE/PID/START``, that only its own space may judge.
"""

import os
import sys
from contextlib import suppress
from functools import cache
from types import ModuleType

from dibs.system import files
from dibs.system.interpreter import load_site_packages

# Git for Windows runs hooks in a shell that numbers its processes in its own way.
SHELL_KNOWS_PIDS = sys.platform != "win32"


def identify(pid: int) -> str:
    """The token of a running process; empty if it cannot be seen from here."""
    try:
        start = _start_time(pid) if pid > 0 else None
        return f"{_space()}/{pid}/{start}" if start else ""
    except OSError:
        return ""


def is_gone(token: str) -> bool:
    """Whether the process with this token has certainly ended. False if that cannot be seen from here."""
    try:
        space, pid, start = token.rsplit("/", 2)
        return space == _space() and _start_time(int(pid)) != start
    except (OSError, ValueError, OverflowError):
        return False


def arguments(pid: int) -> list[str]:
    """The command line of a process; empty if it cannot be seen."""
    with suppress(OSError):
        if sys.platform == "linux":
            return os.fsdecode(files.read_bytes(f"/proc/{pid}/cmdline") or b"").split("\0")[:-1]
        psutil = _psutil()
        with suppress(psutil.Error):
            return list(psutil.Process(pid).cmdline())
    return []


def _psutil() -> ModuleType:
    """The library is installed only where there is no ``/proc``."""
    load_site_packages()
    import psutil

    return psutil


def _proc_start_time(pid: int) -> str | None:
    try:
        os.kill(pid, 0)  # /proc may hide other users' processes; this does not
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            fields = file.read().rpartition(b")")[2].split()
    except ProcessLookupError:
        return None
    return None if fields[0] in (b"Z", b"X") else fields[19].decode()


def _psutil_start_time(pid: int) -> str | None:
    psutil = _psutil()
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else f"{process.create_time():.2f}"
    except psutil.NoSuchProcess:
        return None
    except psutil.AccessDenied as error:
        raise PermissionError(pid) from error


_start_time = _proc_start_time if sys.platform == "linux" else _psutil_start_time


@cache
def _space() -> str:
    """Where a pid has its meaning: this machine and boot, and on Linux this pid namespace."""
    if sys.platform == "linux":
        boot = (files.read_bytes("/proc/sys/kernel/random/boot_id") or b"").decode().strip()
        return f"{host_name()}:{boot}:{os.stat('/proc/self/ns/pid').st_ino}"
    return f"{host_name()}:{_psutil().boot_time():.0f}"  # in a team, two laptops may well share a name


def host_name() -> str:
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME", "")
    return os.uname().nodename
