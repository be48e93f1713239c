"""Files that ``git update-index`` has told git not to look at. They may hold uncommitted work all the same."""

import os
import re
import tempfile
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from functools import cache, lru_cache

from dibs import limits
from dibs.git.index import Index, copy_of_shared, joined
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.system import freshness
from dibs.system.environment import Env


class IndexFlag(StrEnum):
    ASSUME_UNCHANGED = "assume-unchanged"  # a reset, a restore or a whole stash overwrites the file
    SKIP_WORKTREE = "skip-worktree"  # git leaves the file alone


def flagged(repo: Repo) -> dict[str, IndexFlag]:
    """The flag of each file that git has been told to overlook, by path, without those outside a sparse checkout."""
    is_folder = cache(os.path.isdir)  # whole folders are left out, with any number of files
    return {
        path: flag
        for path, flag in marked(repo).items()
        if flag == IndexFlag.ASSUME_UNCHANGED
        or (is_folder(os.path.dirname(file := repo.file(path))) and os.path.lexists(file))
    }


@contextmanager
def revealing(repo: Repo, flags: Mapping[str, IndexFlag]) -> Iterator[Env]:
    """The variables that give git a copy of the index in which these files have no flag."""
    if not flags:
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="dibs-index-", ignore_cleanup_errors=True) as folder:
        index = copy_of_shared(repo, os.path.join(folder, "index"))
        unmark(index, flags)
        yield index.env


def marked(repo: Repo) -> Mapping[str, IndexFlag]:
    """Like ``flagged``, with the files that a sparse checkout leaves out."""
    return _listed(repo, freshness.version(os.path.join(repo.git_dir, "index")))


def unmark(index: Index, paths: Collection[str]) -> None:
    for flag in IndexFlag if paths else ():  # a file may have both, and git clears one at a time
        index.git("update-index", f"--no-{flag}", "-z", "--stdin", stdin=joined(paths))


@lru_cache(maxsize=16)
def _listed(repo: Repo, _index_version: Hashable) -> dict[str, IndexFlag]:
    tagged = re.findall(
        rb"\0([hsS]) ([^\0]+)", b"\0" + git(repo.root, "ls-files", "-v", "-z", timeout=limits.HOOK_SECONDS)
    )
    return {
        os.fsdecode(path): IndexFlag.ASSUME_UNCHANGED if tag == b"h" else IndexFlag.SKIP_WORKTREE
        for tag, path in tagged
    }
