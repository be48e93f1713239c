"""The kernel's advisory lock. It dies with its process, so there is never a stale one to break."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from dibs.system import files

if sys.platform == "win32":
    import msvcrt
    import time

    def _lock(descriptor: int, timeout: float) -> bool:
        """By polling, since Windows's own wait goes in whole seconds."""
        deadline = time.monotonic() + timeout
        while True:
            try:
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            except PermissionError:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.005)
            else:
                return True

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int, timeout: float) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return _wait_in_line(descriptor, timeout)
        return True

    def _wait_in_line(descriptor: int, timeout: float) -> bool:
        """Polling would starve some of a crowd. The kernel's queue has no timeout, so a thread stands in it."""
        import threading

        def wait(copy: int) -> None:
            try:
                fcntl.flock(copy, fcntl.LOCK_EX)
                won.set()
            finally:
                os.close(copy)  # if the original has been closed meanwhile, this gives the lock up

        won = threading.Event()
        threading.Thread(target=wait, args=(os.dup(descriptor),), daemon=True).start()
        return won.wait(timeout)

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def locked(path: str, timeout: float) -> Iterator[None]:
    """Exclude other processes and threads, or raise TimeoutError.

    The file is never removed: a waiter would then lock a file that a newcomer cannot see.
    """
    descriptor = files.create(path, os.O_RDWR)
    try:
        if not _lock(descriptor, timeout):
            raise TimeoutError(f"another process has held {path} for over {timeout:g}s")
        try:
            yield
        finally:
            _unlock(descriptor)
    finally:
        os.close(descriptor)
