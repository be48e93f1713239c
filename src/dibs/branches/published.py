"""A local branch's copy on a remote, and which commits each of the two has ever had."""

import os
import re
from dataclasses import dataclass
from itertools import chain

from dibs.branches import refs
from dibs.git.ancestry import commit_of
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.system import files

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
    remotes = sorted(remotes, key=lambda each: (each != preferred, each != "origin"))
    ordered = [RemoteBranch(each, branch) for each in remotes]
    former = [name for name in _former_names(repo, branch) if name not in bases]
    pushed = (each for each in ordered if (ordered[1:] or former) and commit_of(repo.root, each.ref))
    before_a_rename = (
        each
        for name in former
        for each in (RemoteBranch(remote, name) for remote in remotes)
        if _was_pushed_to(repo, branch, each)
    )
    return next(chain(pushed, before_a_rename, ordered), None)


def _former_names(repo: Repo, branch: str) -> list[str]:
    """The latest first. Git notes a rename in the branch's reflog, which is read from its file if it has one."""
    logged = files.read_if_possible(os.path.join(repo.common_dir, "logs", refs.HEADS + branch))
    if logged is None:
        search = (
            "log",
            "--walk-reflogs",
            "--format=%x09%gs",
            "--no-show-signature",
            refs.HEADS + branch,
            "--",
        )
        logged = b"\n".join((try_git(repo.root, *search) or b"").splitlines()[::-1])
    return re.findall(r"\tBranch: renamed refs/heads/(\S+) to ", os.fsdecode(logged))[::-1]


def _was_pushed_to(repo: Repo, branch: str, remote: RemoteBranch) -> bool:
    """Whether the remote's branch came from this one. The name may be a stranger's there, or be in use here again."""
    own = set(past_tips(repo, refs.HEADS + branch)[:-1])  # without the commit at which it started
    return not own.isdisjoint(past_tips(repo, remote.ref)) and not commit_of(
        repo.root, refs.HEADS + remote.branch
    )


def past_tips(repo: Repo, ref: str) -> list[str]:
    """Where a ref is and has been, the latest first. Empty if it does not exist."""
    if not (tip := commit_of(repo.root, ref)):
        return []
    logged = try_git(repo.root, "rev-list", "--walk-reflogs", f"--max-count={_REFLOG_READ}", ref, "--")
    return list(dict.fromkeys([tip, *os.fsdecode(logged or b"").split()]))
