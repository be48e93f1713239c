"""Proof that a process is gone.

A pid alone proves nothing: it is reused, and it means another process in another container or
sandbox. So a process is named by a token, ``SPACE/PID/START``, that only its own space may judge.
"""

import os
import sys
from collections.abc import Container
from contextlib import suppress
from functools import cache
from types import ModuleType

from dibs import limits
from dibs.system import files
from dibs.system.interpreter import load_site_packages

if sys.platform == "win32":
    import winreg
elif sys.platform == "darwin":
    import ctypes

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


def seems_alive(token: str, silent_for: float) -> bool:
    """Whether the process with this token is running. Where that cannot be seen, a long silence says no."""
    with suppress(OSError, ValueError, OverflowError):
        space, pid, start = token.rsplit("/", 2)
        if space == _space():
            return _start_time(int(pid)) == start
    return silent_for < limits.SILENCE


def pid_of(token: str) -> int:
    """The id in a token, if it has its meaning here. Otherwise 0."""
    with suppress(OSError, ValueError):
        space, pid, _ = token.rsplit("/", 2)
        if space == _space():
            return int(pid)
    return 0


def arguments(pid: int) -> list[str]:
    """The command line of a process; empty if it cannot be seen."""
    with suppress(OSError):
        if sys.platform == "linux":
            return os.fsdecode(files.read_bytes(f"/proc/{pid}/cmdline") or b"").split("\0")[:-1]
        psutil = load_psutil()
        with suppress(psutil.Error):
            return list(psutil.Process(pid).cmdline())
    return []


def running_in(name: str, folders: Container[str]) -> list[int]:
    """The processes of this program whose working folder is one of these, as far as they can be seen."""
    if sys.platform != "linux":
        described = (each.info for each in load_psutil().process_iter(["pid", "name", "cwd"]))
        return [
            each["pid"]
            for each in described
            if each["name"] in (name, f"{name}.exe") and each["cwd"] in folders
        ]
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            is_named_so = files.read_bytes(f"/proc/{pid}/comm") == f"{name}\n".encode()
            if is_named_so and os.readlink(f"/proc/{pid}/cwd") in folders:
                found.append(int(pid))
    return found


def load_psutil() -> ModuleType:
    """Imported late, since on Linux an edit's hook does without it."""
    load_site_packages()
    import psutil

    return psutil


def _proc_start_time(pid: int) -> str | None:
    try:
        with suppress(PermissionError):
            os.kill(pid, 0)  # /proc may hide other users' processes; this does not
        descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
        try:
            fields = os.read(descriptor, 4096).rpartition(b")")[2].split(maxsplit=20)
        finally:
            os.close(descriptor)
    except ProcessLookupError:
        return None
    return None if fields[0] in (b"Z", b"X") else fields[19].decode()


def _psutil_start_time(pid: int) -> str | None:
    """Windows stores when a process started. On macOS psutil corrects that time whenever the clock is set, but
    not the one by which it tells processes apart, and which it offers only as their hash.
    """
    psutil = load_psutil()
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return f"{process.create_time():.2f}" if sys.platform == "win32" else f"{hash(process):x}"
    except psutil.NoSuchProcess:
        return None
    except psutil.AccessDenied as error:
        raise PermissionError(pid) from error


_start_time = _proc_start_time if sys.platform == "linux" else _psutil_start_time


@cache
def _space() -> str:
    """Where a pid has its meaning. Neither the time of booting nor a Mac's name will do, since both drift."""
    if sys.platform == "linux":
        boot = (files.read_bytes("/proc/sys/kernel/random/boot_id") or b"").decode().strip()
        return f"{host_name()}:{boot}:{os.stat('/proc/self/ns/pid').st_ino}"
    if sys.platform == "win32":
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SOFTWARE\Microsoft\Cryptography") as key:
            return f"{host_name()}:{winreg.QueryValueEx(key, 'MachineGuid')[0]}"
    if sys.platform == "darwin":
        boot_id = ctypes.create_string_buffer(64)
        size = ctypes.c_size_t(len(boot_id))
        ask = ctypes.CDLL(None).sysctlbyname
        if ask(b"kern.bootsessionuuid", boot_id, ctypes.byref(size), None, ctypes.c_size_t(0)) == 0:
            return boot_id.value.decode()
    raise OSError("on this system a process has no identity that outlasts a change of the clock")


def host_name() -> str:
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME", "")
    return os.uname().nodename
