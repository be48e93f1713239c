"""Where every branch and checkout of a repository stands at one moment."""

import os
from dataclasses import dataclass

from dibs.git import operations
from dibs.git.repo import Repo
from dibs.git.run import git

HEADS, REMOTES, TAGS = "refs/heads/", "refs/remotes/", "refs/tags/"
MAIN_HEAD = "main-worktree/HEAD"
DETACHED = "HEAD"  # in place of a branch's name, as ``Repo.branch`` has it


@dataclass(frozen=True)
class Checkout:
    head: str = ""  # git's name for its HEAD from any worktree, such as ``worktrees/fix/HEAD``
    root: str = ""
    branch: str = DETACHED  # during a rebase, the one that is being rebased
    operation: str = ""  # that has stopped halfway: merge, rebase, cherry-pick, revert or am

    @property
    def is_detached(self) -> bool:
        return self.branch == DETACHED or self.operation == "rebase"

    @property
    def ref(self) -> str:
        """The ref that a commit here moves."""
        return self.head if self.is_detached else HEADS + self.branch


@dataclass(frozen=True)
class Refs:
    tips: dict[str, str]  # by full name: branches, remote-tracking branches and detached HEADs
    checkouts: dict[str, Checkout]  # by ``head``

    def checkout_of(self, ref: str) -> Checkout | None:
        return next(
            (each for each in self.checkouts.values() if ref in (each.head, HEADS + each.branch)), None
        )


def read(repo: Repo) -> Refs:
    listed = git(repo.root, "for-each-ref", "--format=%(refname) %(objectname)", HEADS, REMOTES)
    pairs = (line.split(" ") for line in os.fsdecode(listed).split("\n")[:-1])
    tips = {ref: commit for ref, commit in pairs if not ref.endswith("/HEAD")}
    checkouts = {each.head: each for each in map(checkout_of, [repo, *repo.other_checkouts()])}
    if detached := [head for head, checkout in checkouts.items() if checkout.is_detached]:
        names = os.fsencode("\n".join([*detached, ""]))
        found = os.fsdecode(git(repo.root, "cat-file", "--batch-check=%(objectname)", stdin=names)).split(
            "\n"
        )
        tips |= {head: commit for head, commit in zip(detached, found, strict=False) if " " not in commit}
    return Refs(tips, checkouts)


def checkout_of(repo: Repo) -> Checkout:
    return Checkout(head_of(repo), repo.root, operations.working_branch(repo), operations.operation(repo))


def head_of(repo: Repo) -> str:
    is_main = repo.git_dir == repo.common_dir
    return MAIN_HEAD if is_main else f"worktrees/{os.path.basename(repo.git_dir)}/HEAD"


def is_remote(ref: str) -> bool:
    return ref.startswith(REMOTES)


def short_name(ref: str) -> str:
    """``main``, ``origin/main``, or ``HEAD`` for a detached one."""
    return ref.removeprefix(HEADS).removeprefix(REMOTES) if ref.startswith("refs/") else DETACHED


def remote_and_branch(ref: str) -> tuple[str, str]:
    """The two parts of a remote-tracking branch's name. Any other ref has no remote."""
    remote, _, branch = short_name(ref).partition("/")
    return (remote, branch) if is_remote(ref) else ("", short_name(ref))
