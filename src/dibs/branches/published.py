"""A local branch's copy on a remote, and which commits each of the two has ever had."""

import os
from dataclasses import dataclass

from dibs.branches import refs
from dibs.git.ancestry import commit_of
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import try_git

_REFLOG_READ = 100


@dataclass(frozen=True)
class RemoteBranch:
    remote: str
    branch: str

    @property
    def name(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def ref(self) -> str:
        return refs.REMOTES + self.name


def counterpart(repo: Repo, config: Config, branch: str, parent: str = "") -> RemoteBranch | None:
    """Where the branch is pushed, or would be. ``git push origin NAME`` sets no upstream, so none is needed.

    An upstream that is only what the branch started from, as after ``git checkout -b NAME origin/main``, is not it.
    """
    head, remotes = repo.branch(), config.remotes()
    remote, merged = (
        config.get(f"branch.{branch}.{key}").removeprefix(refs.HEADS) for key in ("remote", "merge")
    )
    bases = (
        head,
        config.get(f"branch.{head}.merge").removeprefix(refs.HEADS),
        parent,
        parent.partition("/")[2],
    )
    if remote in remotes and merged and merged not in bases:
        return RemoteBranch(remote, merged)
    preferred = config.get(f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{head}.remote")
    ordered = [
        RemoteBranch(each, branch)
        for each in sorted(remotes, key=lambda each: (each != preferred, each != "origin"))
    ]
    pushed = (each for each in ordered if ordered[1:] and commit_of(repo.root, each.ref))
    return next(pushed, ordered[0] if ordered else None)


def past_tips(repo: Repo, ref: str) -> list[str]:
    """Where a ref is and has been, the latest first. Empty if it does not exist."""
    if not (tip := commit_of(repo.root, ref)):
        return []
    logged = try_git(repo.root, "rev-list", "--walk-reflogs", f"--max-count={_REFLOG_READ}", ref, "--")
    return list(dict.fromkeys([tip, *os.fsdecode(logged or b"").split()]))
