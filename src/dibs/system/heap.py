"""Keeping a process that lives long and has many threads small."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_between_threads() -> None:
    """Have glibc keep one heap. With one for each thread, each stays as large as the largest job that it has done.

    Python runs one thread at a time, so they do not wait for each other's allocations. Call this before any starts.
    """
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_ARENA_MAX, 1)
