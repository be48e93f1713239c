"""This user's private folder among the temporary files, where a host's sandbox lets a command write.

Each folder in it is in use for as long as the lock file beside it is held, so a kill leaves none in use.
"""

import getpass
import glob
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from dibs.client import sockets
from dibs.errors import DibsError
from dibs.system import locking

_SCRATCH = "scratch"


def home() -> str:
    path = os.path.join(os.path.realpath(tempfile.gettempdir()), _home_name())
    os.makedirs(path, 0o700, exist_ok=True)
    if not sockets.is_private(path):
        raise DibsError(f"{path} is open to other users; remove it, or set TMPDIR to another folder")
    return path


def likely_homes() -> set[str]:
    """Those that exist in the usual places. A sandbox sets TMPDIR to a folder inside the system's."""
    parents = {tempfile.gettempdir(), "/tmp"}
    patterns = (
        os.path.join(glob.escape(each), below, _home_name()) for each in parents for below in ("", "*")
    )
    return {os.path.realpath(found) for pattern in patterns for found in glob.glob(pattern)}


@contextmanager
def reserved(name: str) -> Iterator[tuple[str, int]]:
    """The first folder of this name that nobody is using, as it was left, and the descriptor of its lock."""
    with ExitStack() as held:
        for number in itertools.count():
            path = os.path.join(home(), f"{name}-{number}")
            with suppress(TimeoutError):
                lock = held.enter_context(locking.locked(f"{path}.lock", 0))
                break
        yield path, lock


@contextmanager
def folder() -> Iterator[str]:
    """An empty folder for the length of the block. What a kill leaves goes when its name is next used."""
    with reserved(_SCRATCH) as (path, _):
        delete(path)
        inner = os.path.join(path, os.urandom(4).hex())  # a git that outlived its dibs may still write
        os.makedirs(inner)
        try:
            yield inner
        finally:
            delete(path)


def delete_leftovers(home: str) -> None:
    """Delete what killed users of ``folder`` have left."""
    for path in glob.glob(os.path.join(glob.escape(home), f"{_SCRATCH}-*[0-9]")):
        delete_if_unused(path)


def delete_if_unused(path: str) -> None:
    with suppress(OSError), locking.locked(f"{path}.lock", 0):
        delete(path)


def delete(path: str) -> None:
    """A command may have left folders that cannot be written, as Go's module cache does."""
    for parent, names, _ in os.walk(path):
        for inner in (os.path.join(parent, name) for name in names):
            if not os.path.islink(inner):
                with suppress(OSError):
                    os.chmod(inner, 0o700)
    shutil.rmtree(path, ignore_errors=True)


def _home_name() -> str:
    return f"dibs-trees-{os.geteuid() if hasattr(os, 'geteuid') else getpass.getuser()}"
