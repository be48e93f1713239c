"""Where jobs are written down: a folder for each checkout, and beside it that checkout's lock."""

import os

LOCK_SUFFIX = ".lock"


def home(state: str) -> str:
    return os.path.join(state, "writer")


def existing(state: str) -> list[str]:
    """The folders of the jobs that are running or were interrupted, in any checkout."""
    try:
        names = os.listdir(home(state))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [os.path.join(home(state), name) for name in names if not name.endswith(LOCK_SUFFIX)]
