"""Runs the tests' ``dibs`` commands in forks of one interpreter that has dibs loaded already.

A command still has a process of its own, but does not pay for its imports. ``fork_client`` is the other end.
"""

import atexit
import gc
import marshal
import os
import pkgutil
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import dibs

REAL_DIBS = Path(sys.executable).with_name("dibs")
_NOT_LOADED = ("dibs.dashboard", "dibs.mcp", "dibs.store.postgres.")  # their libraries make each fork slower


@contextmanager
def forking_dibs():
    """The path of a program that behaves as ``dibs`` does."""
    if sys.platform == "win32":
        yield REAL_DIBS
        return
    # A socket's path must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/socket")
        listener.listen(128)
        client = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fork_client.py"))]
        program = Path(folder, "dibs")
        program.write_text(f'#!/bin/sh\nexec {shlex.join([*client, address, str(REAL_DIBS)])} "$@"\n')
        program.chmod(0o755)
        with subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            cwd=Path(__file__).parents[2],
            env={"LANG": "C.UTF-8"},
            stdin=subprocess.PIPE,  # it ends when this closes
            pass_fds=[listener.fileno()],
        ):
            listener.close()
            yield program


def _serve(listener):
    from tests.support.fork_client import circumstances

    del sys.path[0]  # the project's folder, which a real dibs does not search
    signal.signal(signal.SIGCHLD, _reap)
    own, loaded = circumstances(), False
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        if not loaded:
            _load_dibs()
            loaded = True
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                try:
                    listener.close()
                    _answer(connection, own)
                finally:
                    os._exit(0)


def _reap(*_):
    """Ignoring the signal would do too, but then `time` would not count the forks."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _load_dibs():
    for module in pkgutil.walk_packages(dibs.__path__, "dibs."):
        if not module.name.startswith(_NOT_LOADED):
            import_module(module.name)
    gc.freeze()  # or a collection in a fork would copy every page


def _answer(connection, own_circumstances):
    *streams, folder = socket.recv_fds(connection, 1, 4)[1]
    circumstances, words, environment, umask = marshal.load(connection.makefile("rb"))
    if circumstances != own_circumstances:
        return
    connection.sendall(b".")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if command := os.fork():
        for stream in streams:
            os.close(stream)
        threading.Thread(target=_kill_with_client, args=[connection, command], daemon=True).start()
        connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
        return
    connection.close()
    os.fchdir(folder)
    os.umask(umask)
    os.environb.clear()
    os.environb.update(environment)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in (*streams, folder):
        os.close(descriptor)
    sys.stdin = open(0, errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    sys.argv = [str(REAL_DIBS), *words]
    os._exit(_exit_code_of_dibs())


def _exit_code_of_dibs():
    try:
        code = import_module("dibs.__main__").main()
    except SystemExit as stop:
        code = stop.code or 0
    except BaseException:
        traceback.print_exc()
        code = 1
    atexit._run_exitfuncs()
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError:
        return 120  # as Python does
    return code


def _kill_with_client(connection, command):
    connection.recv(1)
    with suppress(ProcessLookupError):
        os.kill(command, signal.SIGKILL)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
