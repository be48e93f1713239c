"""The kernel's advisory lock. It dies with its process, so there is never a stale one to break."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from dibs.system import environment, files

# How often a waiter extends its wait while the lock's holders make progress.
# A host gives a whole hook 30 seconds.
_ROUNDS = 4

# A hook takes a lock several times, and waiting in full each time for a stuck holder would outlast its host.
_SECOND_WAIT = 0.25
_stuck: dict[str, int] = {}  # by path, the last sign of progress on a lock that this process has given up on

Wait = Callable[[float], bool]  # says whether the lock was won within so many seconds

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def _start_waiting(descriptor: int) -> Wait:
        """Wait for the lock by polling, since Windows's own wait goes in whole seconds."""

        def wait(timeout: float) -> bool:
            deadline = time.monotonic() + timeout
            while not (won := _try_lock(descriptor)) and time.monotonic() < deadline:
                time.sleep(0.005)
            return won

        return wait

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _start_waiting(descriptor: int) -> Wait:
        """Wait in the kernel's queue, which is fair. It has no timeout, so another thread does the blocking."""

        def block(copy: int) -> None:
            try:
                fcntl.flock(copy, fcntl.LOCK_EX)
                won.set()
            finally:
                os.close(copy)  # if the original has been closed meanwhile, this gives the lock up

        won = threading.Event()
        threading.Thread(target=block, args=(os.dup(descriptor),), daemon=True).start()
        return won.wait

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def locked(path: str, patience: float) -> Iterator[int]:
    """Exclude other processes and threads. Raises TimeoutError after ``patience`` seconds without progress.

    Gives the descriptor that holds the lock. The file is never removed:
    a waiter would then lock a file that a newcomer cannot see.
    """
    descriptor = files.create(path, os.O_RDWR, files.PRIVATE)
    try:
        if not _try_lock(descriptor):
            _await_turn(path, descriptor, patience)
        _stuck.pop(path, None)
        try:
            environment.stop_if_caller_left()
            yield descriptor
        finally:
            _unlock(descriptor)
    finally:
        os.close(descriptor)


def show_progress(path: str) -> None:
    """Touch the lock file, so that waiters can tell a busy holder from one that is stuck."""
    with suppress(OSError):
        os.utime(path)


def _await_turn(path: str, descriptor: int, patience: float) -> None:
    wait = _start_waiting(descriptor)
    for _ in range(_ROUNDS):
        last_sign = os.fstat(descriptor).st_mtime_ns
        if wait(min(patience, _SECOND_WAIT) if _stuck.get(path) == last_sign else patience):
            show_progress(path)
            return
        if os.fstat(descriptor).st_mtime_ns == last_sign:
            _stuck[path] = last_sign
            raise TimeoutError(f"another process has held {path} for over {patience:g}s")
    raise TimeoutError(f"other processes have kept {path} busy for over {_ROUNDS * patience:g}s")
