"""Where a commit is put together: an index of its own and, if a hook may look at files, a private tree.

So a hook checks what is being committed, and a tool that hides unstaged edits, rolls them back or stages whole
files finds nobody's to lose.
"""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from dibs import limits
from dibs.git import index
from dibs.git.blobs import Blobs
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.ownlines.commit.user_hooks import ON_THE_MESSAGE, POST_COMMIT, PRE_COMMIT, UserHooks
from dibs.ownlines.private_tree import trees
from dibs.ownlines.private_tree.trees import Tree
from dibs.ownlines.selection import Contents

FOLDER = "dibs-commit"  # in the checkout's git folder, where settings that depend on that path still apply


@dataclass(frozen=True)
class TreeToCommit:
    """What is to be committed."""

    parent: str  # empty on an unborn branch
    contents: Contents  # the files that differ from the parent's
    entries: Blobs  # the same as git stores them, and besides them submodules and oversized files
    branch: str = ""  # one that is not checked out; empty for the checkout's HEAD
    untracked: Sequence[str] = ()  # files of the checkout that the hooks may need


@dataclass(frozen=True)
class Staging:
    hooks: UserHooks
    snapshot: TreeToCommit
    index: Index  # it holds the snapshot
    scratch: str  # an empty folder
    tree: Tree | None = None  # without one, the hooks run in the checkout


@contextmanager
def prepared(hooks: UserHooks, snapshot: TreeToCommit) -> Iterator[Staging]:
    repo, base = hooks.repo, index.tree_of(hooks.repo, snapshot.parent)
    branch = snapshot.branch or repo.branch()
    head = snapshot.parent if branch == "HEAD" else f"refs/heads/{branch}"
    # Only in a private tree can a hook find that another branch is the current one.
    events = PRE_COMMIT + ON_THE_MESSAGE + POST_COMMIT if snapshot.branch else PRE_COMMIT
    with _scratch(repo) as scratch:
        own_git_dir = os.path.join(scratch, "git")
        git_dir = own_git_dir if snapshot.branch else repo.git_dir
        if snapshot.branch:
            trees.make_git_dir(repo, own_git_dir, head)
        if not hooks.exist_for(events):
            copy = index.copy_of_shared(repo, os.path.join(scratch, "index"))
            if snapshot.branch:  # the other half of a split index is in the checkout's git folder
                copy.git("update-index", "--no-split-index")
            staged = Index(repo.root, {**copy.env, "GIT_DIR": git_dir, "GIT_WORK_TREE": repo.root})
            staged.become(base, snapshot.entries)
            yield Staging(hooks, snapshot, staged, scratch)
            return
        with trees.reserved(repo) as tree:
            tree.fill(head, base, snapshot.contents, snapshot.untracked)
            _stage(tree, base, snapshot)
            # A submodule has this setting, which would lead the hooks to the checkout.
            if hooks.config.get("core.worktree"):
                trees.make_git_dir(repo, own_git_dir, head)
                settings = f"{own_git_dir}/config.worktree"
                git(repo.root, "config", "--file", settings, "core.worktree", tree.root)
            tree.link_git_folder(own_git_dir if os.path.isdir(own_git_dir) else repo.git_dir)
            staged = Index(tree.root, {**tree.index.env, "GIT_DIR": git_dir})
            yield Staging(hooks, snapshot, staged, scratch, tree)


def _stage(tree: Tree, base: str, snapshot: TreeToCommit) -> None:
    """Put the snapshot into the tree's index, and have git write the files whose contents are not in memory."""
    tree.index.become(base, snapshot.entries)
    others = {path: entry for path, entry in snapshot.entries.items() if path not in snapshot.contents}
    for path in (path for path, entry in others.items() if not entry):
        with suppress(OSError):
            os.remove(os.path.join(tree.root, path))
    if stored := [path for path, entry in others.items() if entry]:
        tree.index.check_out(stored)


@contextmanager
def _scratch(repo: Repo) -> Iterator[str]:
    """An empty folder in the git folder. One that a killed dibs left stays for a day, since its git may still run."""
    home = os.path.join(repo.git_dir, FOLDER)
    with os.scandir(home) as found:
        for each in found:
            is_syncs = each.name.startswith("sync-")  # a conflict may wait there for days
            if each.is_dir() and not is_syncs and time.time() - each.stat().st_mtime > limits.DAY:
                shutil.rmtree(each.path, ignore_errors=True)
    folder = os.path.join(home, os.urandom(6).hex())
    os.mkdir(folder, 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
