"""The kernel's advisory lock. It dies with its process, so there is never a stale one to break."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from dibs.lean import TYPE_CHECKING
from dibs.system import files

if TYPE_CHECKING:
    import threading

_queues: dict[str, "threading.Lock"] = {}

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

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

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def locked(path: str, timeout: float) -> Iterator[None]:
    """Exclude other processes and threads, or raise TimeoutError.

    The file is never removed: a waiter would then lock a file that a newcomer cannot see.
    """
    descriptor = files.create(path, os.O_RDWR)
    try:
        if not _try_lock(descriptor) and not _wait_for(descriptor, path, timeout):
            raise TimeoutError(f"another process has held {path} for over {timeout:g}s")
        try:
            yield
        finally:
            _unlock(descriptor)
    finally:
        os.close(descriptor)


def _wait_for(descriptor: int, path: str, timeout: float) -> bool:
    """Of a server's threads one polls and the rest queue, or their polling would starve the holder."""
    import threading

    deadline, pause = time.monotonic() + timeout, 0.0005
    queue = _queues.setdefault(path, threading.Lock())
    if not queue.acquire(timeout=max(timeout, 0)):
        return False
    try:
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                return False
            time.sleep(pause)
            pause = min(pause * 1.5, 0.01)
        return True
    finally:
        queue.release()
