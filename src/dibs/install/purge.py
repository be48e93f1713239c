"""Deleting all that dibs has stored for a repository."""

import glob
import os
import re
import shutil
from collections.abc import Iterator

from dibs.errors import DibsError
from dibs.git.repo import Repo, enclosing
from dibs.install import Site
from dibs.ownlines.commit.staging import FOLDER
from dibs.ownlines.private_tree import locations
from dibs.store.local import PRIVATE_FOLDERS

_OURS = re.compile(
    r"leases|waiters|agents|notes|alerts|local|cache|health|history|writer|lock|(refs)?\.lock|tidied|\.tmp-\w+"
    r"|journal.*\.jsonl|(config|clone|installed|worktrees|pending|outage)\.json"
)


def purge_copies(repo: Repo) -> list[str]:
    """Delete the copies of files that lie outside the state folder. Says what had to be left, and why."""
    repos = list(_with_submodules(repo))
    # A submodule that is not checked out has only its git folder.
    unused = os.path.join(glob.escape(repo.common_dir), "modules", "**", "objects", os.pardir)
    submodules = {*(each.common_dir for each in repos[1:]), *glob.glob(unused, recursive=True)}
    folders = [os.path.join(each, "dibs", name) for each in submodules for name in PRIVATE_FOLDERS]
    folders += [os.path.join(worktree.git_dir, FOLDER) for each in repos for worktree in each.worktrees()]
    for folder in folders:
        shutil.rmtree(os.path.normpath(folder), ignore_errors=True)
    return list(dict.fromkeys(left for each in repos for left in locations.delete_trees(each)))


def _with_submodules(repo: Repo) -> Iterator[Repo]:
    yield repo
    for worktree in repo.worktrees():
        for root in (os.path.normpath(worktree.file(path)) for path in worktree.submodules()):
            if (inner := next(enclosing(root), None)) and inner.root == root:
                yield from _with_submodules(inner)


def purge(site: Site, *, dry_run: bool = False) -> bool:
    """Delete the state folder. Returns whether there was one."""
    if not os.path.isdir(site.state):
        return False
    # DIBS_STATE_DIR can name any folder, the user's home included.
    if site.state != site.git_file("dibs").path or os.path.islink(site.state):
        names = os.listdir(site.state)
        if os.path.islink(site.state) or not all(map(_OURS.fullmatch, names)):
            raise DibsError(f"{site.state} may hold files that are not dibs's; look, and delete it yourself")
    if not dry_run:
        shutil.rmtree(site.state)
    return True
