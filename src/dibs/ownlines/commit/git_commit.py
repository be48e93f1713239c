"""Making a real git commit of given contents, with no use of the shared index or the working files.

Where there is a pre-commit hook, git runs in a private tree. So the hook checks what is being committed, and
a tool that hides unstaged edits, rolls them back or stages whole files finds nobody's to lose.
"""

import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from dibs import limits
from dibs.errors import DibsError
from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blobs, Difference
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import messages, run_git
from dibs.git.status import commit_of
from dibs.ownlines.commit import announcement
from dibs.ownlines.commit.announcement import Announcement
from dibs.ownlines.commit.user_hooks import Hooks
from dibs.ownlines.private_tree import trees
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Contents

FOLDER = "dibs-commit"  # in the checkout's git folder, where settings that depend on that path still apply


class NotCommitted(DibsError):
    """Git or a hook said no. ``output`` is what they printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class ParentMoved(Exception):
    """Someone else's commit landed first."""


@dataclass(frozen=True)
class Order:
    parent: str  # empty on an unborn branch
    contents: Contents  # the files that differ from the parent's
    message: str
    branch: str = ""  # one that is not checked out; empty to move the checkout's HEAD
    untracked: Sequence[str] = ()  # files of the checkout that the hooks may need
    announcement: Announcement = field(default_factory=Announcement)


@dataclass(frozen=True)
class Made:
    commit: str
    output: str  # what the hooks printed
    entries: Blobs  # where it differs from its parent
    staged_by_hooks: Mapping[str, Difference]  # from what was ordered to what was committed
    left_by_hooks: Mapping[str, Difference]  # what they changed in its files besides, and did not stage


def commit(repo: Repo, order: Order) -> Made:
    hooks, tree = Hooks.of(repo), index.tree_of(repo, order.parent)
    branch = order.branch or repo.branch()
    head = order.parent if branch == "HEAD" else f"refs/heads/{branch}"
    entries = conversion.store(repo, tree, order.contents)
    with _scratch(repo) as scratch:
        run = _Run(repo, order, entries, scratch)
        if order.branch:
            trees.make_git_dir(repo, run.git_dir, head)
        hooks.write_callers(run.hooks_folder, order.parent, with_post_commit=bool(order.branch))
        if not hooks.look_at_files():
            staging = index.copy_of_shared(repo, os.path.join(scratch, "index"))
            staging.become(tree, entries)
            return run.commit(staging)
        with trees.reserved(repo) as private:
            private.fill(head, tree, order.contents, order.untracked)
            private.index.become(tree, entries)
            private.link_git_folder(run.git_dir)
            try:
                made = run.commit(private.index, private.lock)
            except NotCommitted:
                # The pre-commit framework fails whenever it has fixed a file, and expects to be run again.
                if not _stage_hooks_changes(private.index, order):
                    raise
                made = run.commit(private.index, private.lock)
            if _stage_hooks_changes(private.index, order):
                return replace(made, left_by_hooks=private.index.differences_from(made.commit))
            return made


@dataclass(frozen=True)
class _Run:
    repo: Repo
    order: Order
    entries: Blobs  # the order's contents
    scratch: str

    @property
    def git_dir(self) -> str:
        """For another branch, one whose HEAD is that branch."""
        return os.path.join(self.scratch, "git") if self.order.branch else self.repo.git_dir

    @property
    def hooks_folder(self) -> str:
        return os.path.join(self.scratch, "hooks")

    def commit(self, staging: Index, *locks: int) -> Made:
        repo, order = self.repo, self.order
        # Maintenance would outlive the scratch folder, and take this index for the checkout's.
        settings = [f"core.hooksPath={self.hooks_folder}", "core.splitIndex=false", "maintenance.auto=false"]
        env = {**order.announcement.save(self.scratch), **staging.env}
        if (staging.folder, self.git_dir) != (repo.root, repo.git_dir):
            settings.append("core.fsmonitor=false")
            env |= {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": staging.folder}
        done = run_git(
            staging.folder,
            *(word for setting in settings for word in ("-c", setting)),
            *("commit", "--untracked-files=no", "--file=-"),
            stdin=order.message.encode("utf-8", "surrogateescape"),
            env=env,
            timeout=limits.HOUR,
            keep_open=locks,
        )
        output = messages(done)
        if summary := re.match(rb"\[.*? ([0-9a-f]{4,})\] ", done.stdout):
            return self._made(commit_of(repo.root, summary[1].decode()), output)
        if refusal := announcement.refusal_in(self.scratch):
            raise Refused(refusal.text, {"held": list(refusal.held)})
        if commit_of(repo.root, f"refs/heads/{order.branch}" if order.branch else "HEAD") != order.parent:
            raise ParentMoved
        if done.stdout:  # git's status, which it prints in place of an empty commit
            raise NotCommitted("nothing to commit: after the hooks and filters, no change is left", output)
        raise NotCommitted("git or a hook refused the commit, and nothing was changed", output)

    def _made(self, commit: str, output: str) -> Made:
        tree, ordered = index.tree_of(self.repo, self.order.parent), self.entries
        changes = blobs.between(self.repo, tree, commit)
        entries = {path: each.new for path, each in changes.items()}
        final = entries | blobs.in_tree(self.repo, tree, ordered.keys() - entries.keys())
        intended = {**{path: each.old for path, each in changes.items()}, **ordered}
        by_hooks = {
            path: Difference(intended[path], each) for path, each in final.items() if each != intended[path]
        }
        return Made(commit, output, entries, by_hooks, {})


def _stage_hooks_changes(staging: Index, order: Order) -> bool:
    """Whether a hook had changed files of the commit without staging them."""
    if changed := [path for path in staging.unstaged() if order.contents.get(path)]:
        before = staging.write_tree()
        staging.git("update-index", "--remove", "-z", "--stdin", stdin=index.joined(changed))
        return staging.write_tree() != before
    return False


@contextmanager
def _scratch(repo: Repo) -> Iterator[str]:
    """What a killed dibs has left stays for a day, since its git may still be running."""
    home = os.path.join(repo.git_dir, FOLDER)
    with suppress(FileNotFoundError), os.scandir(home) as found:
        for each in found:
            if each.is_dir() and time.time() - each.stat().st_mtime > limits.DAY:
                shutil.rmtree(each.path, ignore_errors=True)
    folder = os.path.join(home, os.urandom(6).hex())
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
