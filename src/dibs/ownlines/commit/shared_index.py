"""Keeping the checkout's own index in step, so that the next plain commit takes nothing back."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from dibs import limits
from dibs.errors import DibsError
from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blobs, Difference
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import GitError, git
from dibs.git.status import commit_of
from dibs.ownlines.commit import git_commit
from dibs.ownlines.refusals import Refused
from dibs.system import files
from dibs.textdiff.content import Content

Restage = Callable[[str, Content], Content | None]  # a path and its staged content give what to stage


def staged(repo: Repo, commit: str) -> dict[str, Difference]:
    return Index(repo.root).differences_from(index.tree_of(repo, commit))


def await_unlocked(repo: Repo) -> None:
    lock, deadline = os.path.join(repo.git_dir, "index.lock"), time.monotonic() + limits.STORE_LOCK_WAIT
    while os.path.exists(lock):
        if time.monotonic() > deadline:
            raise DibsError(f"another git command holds {lock}; try again, or remove it if no git is running")
        time.sleep(0.02)


@contextmanager
def following(repo: Repo, parent: str, paths: Iterable[str]) -> Iterator[None]:
    """Around a commit that ``follow`` comes after. Git cannot do both in one step, so a kill may come between."""
    await_unlocked(repo)
    files.write_atomic(_unfinished(repo), index.joined([parent, *paths]))
    try:
        yield
    except (git_commit.NotCommitted, git_commit.ParentMoved, Refused):
        files.remove(_unfinished(repo))
        raise


def follow(repo: Repo, parent: str, committed: Blobs, related: Collection[str], restage: Restage) -> None:
    """Give the index what a commit changed. Where something was staged there or in ``related``, ``restage`` decides."""
    tree = index.tree_of(repo, parent)
    await_unlocked(repo)
    differing = {
        path: each.new
        for path, each in staged(repo, parent).items()
        if (path in committed or path in related) and each.new != committed.get(path, each.old)
    }
    contents = {
        path: content and restage(path, content)
        for path, entry in differing.items()
        if committed.get(path, entry)
        for content in [conversion.content_of(repo, path, entry)]
    }
    put(repo, tree, {**committed, **conversion.store(repo, tree, contents)})
    files.remove(_unfinished(repo))


def put(repo: Repo, tree: str, entries: Blobs) -> None:
    deadline = time.monotonic() + limits.STORE_LOCK_WAIT
    while entries:
        await_unlocked(repo)
        try:
            git(repo.root, "update-index", "-z", "--index-info", stdin=index.index_info(entries, tree))
            return
        except GitError:  # another git may have been quicker to the lock
            if time.monotonic() > deadline:
                raise


def finish_interrupted(repo: Repo) -> None:
    """Bring up to date the entries that a killed ``dibs commit`` has left at its commit's parent."""
    if (noted := files.read_bytes(_unfinished(repo))) is None:
        return
    parent, *paths = os.fsdecode(noted).split("\0")
    head = commit_of(repo.root, "HEAD")
    if head != parent and head and commit_of(repo.root, parent or head):
        old = blobs.in_tree(repo, index.tree_of(repo, parent), filter(None, paths))
        behind = {
            path: each.old for path, each in staged(repo, head).items() if old.get(path, False) == each.new
        }
        put(repo, head, behind)
    files.remove(_unfinished(repo))


def _unfinished(repo: Repo) -> str:
    return os.path.join(repo.git_dir, git_commit.FOLDER, "unfinished")
