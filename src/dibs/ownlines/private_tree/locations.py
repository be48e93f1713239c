"""Where private trees are kept, and when they go.

They hold copies of files, ignored ones too. So the repository lists the temporary folders that have any,
since whoever wants those copies gone may have another TMPDIR.
"""

import glob
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dibs import limits
from dibs.client import sockets
from dibs.git.repo import Repo
from dibs.names import fingerprint
from dibs.system import files, paths, temporary

_HOMES = "dibs-trees"  # in the git folder: a file for each temporary folder, with its path
_CHECKOUT = "checkout"  # in a tree's folder: the path of the checkout's git folder, written at each use
_DOOMED = "doomed"  # in the folder of a tree that was in use when it should have been deleted


@contextmanager
def reserved(repo: Repo) -> Iterator[tuple[str, int]]:
    """The folder of the first of this checkout's trees that nobody is using, and the descriptor of its lock."""
    home = temporary.home()
    for folder, git_dir, used_at in _trees_in(home):
        if time.time() - used_at > limits.RECORD_AGE or not os.path.isdir(git_dir) or _is_doomed(folder):
            temporary.delete_if_unused(folder)
    _list_home(repo, home)
    with temporary.reserved(fingerprint(repo.root)) as (folder, lock):
        files.write_atomic(os.path.join(folder, _CHECKOUT), os.fsencode(repo.git_dir))
        try:
            yield folder, lock
        finally:
            if _is_doomed(folder):
                temporary.delete(folder)


def lasting(repo: Repo, name: str) -> str:
    """An empty folder for a tree that outlasts its command. It goes like any other: by age, or with a purge."""
    folder = os.path.join(temporary.home(), name)
    temporary.delete(folder)
    _list_home(repo, temporary.home())
    files.write_atomic(os.path.join(folder, _CHECKOUT), os.fsencode(repo.git_dir))
    return folder


def delete_trees(repo: Repo) -> list[str]:
    """Delete the trees of all its worktrees and submodules, and leftover scratch files. Says what is left, and why."""
    listing = os.path.join(repo.common_dir, _HOMES)
    entries = glob.glob(os.path.join(glob.escape(listing), "*"))
    listed = {os.fsdecode(files.read_if_possible(entry) or b""): entry for entry in entries}
    left = []
    for home in sorted({*listed, *temporary.likely_homes()}):
        if os.path.isdir(home) and not sockets.is_private(home):
            left.append(f"{home} is another user's, and may hold copies; have that user run this command too")
        elif in_use := _delete_trees_in(home, repo):
            left += [f"{folder} is in use, and goes when its command ends" for folder in in_use]
        elif home in listed:
            files.remove(listed[home])
    with suppress(OSError):
        os.rmdir(listing)
    return left


def _list_home(repo: Repo, home: str) -> None:
    with suppress(OSError):  # a sandbox may not write there
        listed = os.path.join(repo.common_dir, _HOMES, fingerprint(home))
        if not os.path.exists(listed):
            files.write_atomic(listed, os.fsencode(home))


def _delete_trees_in(home: str, repo: Repo) -> list[str]:
    """Delete the repository's trees in one temporary folder. Returns those that are in use, which go later."""
    in_use = []
    temporary.delete_leftovers(home)
    for folder, git_dir, _ in _trees_in(home):
        if paths.relative(git_dir, repo.common_dir) is not None or not os.path.isdir(git_dir):
            temporary.delete_if_unused(folder)
            if os.path.isdir(folder):
                files.write_atomic(os.path.join(folder, _DOOMED), b"")
                in_use.append(folder)
    return in_use


def _trees_in(home: str) -> Iterator[tuple[str, str, float]]:
    """Each tree's folder, the git folder of its checkout, and when it was last used."""
    for marker in glob.glob(os.path.join(glob.escape(home), "*", _CHECKOUT)) if os.path.isabs(home) else ():
        with suppress(OSError):
            git_dir = os.fsdecode(files.read_bytes(marker) or b"")
            yield os.path.dirname(marker), git_dir, os.path.getmtime(marker)


def _is_doomed(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, _DOOMED))
