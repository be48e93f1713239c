"""Giving a private tree the files that git does not carry, such as ``.env`` and ``node_modules``."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress

from dibs.git import artifacts
from dibs.git.index import joined
from dibs.git.repo import Repo
from dibs.git.run import git, split_z
from dibs.ownlines.private_tree import mirror
from dibs.ownlines.private_tree.mirror import Mirror
from dibs.ownlines.private_tree.relocation import Relocation
from dibs.system import files, temporary
from dibs.system.paths import folders_above, is_behind_a_link

# SQLite would replay the one that a command left in the tree onto a fresh copy of the database.
_DATABASE_JOURNALS = ("-wal", "-shm", "-journal")


def to_copy(repo: Repo, untracked: Sequence[str]) -> list[str]:
    """The checkout's outermost ignored files and folders, with these others, but no build output.

    That is made from everyone's lines, so the tree builds its own.
    """
    listed = split_z(git(repo.root, "ls-files", "-z", "-oi", "--exclude-standard", "--directory"))
    every = {*(path.rstrip("/") for path in listed), *untracked}
    outermost = (path for path in sorted(every) if every.isdisjoint(folders_above(path)))
    return [path for path in outermost if not artifacts.is_build_output(path.rpartition("/")[2])]


def copy(
    repo: Repo, root: str, ledger: str, copied: Sequence[str], own: Collection[str], relocation: Relocation
) -> list[str]:
    """Copy these paths of the checkout into the tree at ``root``. Returns the files of those that are too large.

    ``own`` are the tree's own files, which stay as they are. ``ledger`` is a file that lists what was copied,
    so that the next use can remove what the checkout has lost.
    """
    earlier = set(split_z(files.read_bytes(ledger) or b""))
    if not copied and not earlier:
        return []
    parents = {path.rpartition("/")[0] for path in own} - {""}
    folders = parents.union(*map(folders_above, parents))
    copier = Mirror(
        relocation,
        can_link(),
        own_files=_Below(root, own),
        own_folders=_Below(root, folders),
        skipped={temporary.home(), *(each.root for each in repo.worktrees())},
    )
    journals = {path + ending for path in copied for ending in _DATABASE_JOURNALS}
    for path in (earlier | journals).difference(copied):
        if not is_behind_a_link(root, path):
            copier.remove(_below(root, path))
    files.write_atomic(ledger, joined(copied))
    too_large = []
    for path in copied:
        if not any(folder in own for folder in folders_above(path)):
            make_folders_above(root, path)
            if not copier.update(source := _below(repo.root, path), _below(root, path)):
                too_large.append(source)
    return too_large


def can_link() -> bool:
    """Windows lets few users make links, and some disks have none."""
    with temporary.folder() as scratch, suppress(OSError):
        os.symlink("probe", os.path.join(scratch, "link"))
        return True
    return False


def remove(root: str, path: str) -> None:
    """Remove something from a tree, but nothing that lies behind a link, which may be the checkout's."""
    if not is_behind_a_link(root, path):
        mirror.remove(os.path.join(root, path))


def make_folders_above(root: str, path: str) -> None:
    """Make the folders above a path in a tree. A file or a link that is in their way is removed."""
    for folder in folders_above(path):
        if os.path.islink(above := os.path.join(root, folder)) or os.path.isfile(above):
            remove(root, folder)
    files.make_folder(os.path.dirname(os.path.join(root, path)))


class _Below:
    """Some paths below a root, to be asked for by their absolute names."""

    def __init__(self, root: str, relative: Collection[str]) -> None:
        self._prefix, self._relative = os.path.join(root, ""), relative

    def __contains__(self, path: object) -> bool:
        return str(path).removeprefix(self._prefix).replace(os.sep, "/") in self._relative


def _below(root: str, path: str) -> str:
    return os.path.normpath(os.path.join(root, path))
