"""The branches that ``dibs commit --branch`` made in the release before branches were applied.

It kept one file for each, named by a fingerprint, with what each actor had sent there. The lines stayed uncommitted.
"""

import glob
import os
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.applied.record import Applied, Branch
from dibs.git import ancestry, status
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.names import fingerprint
from dibs.store import records
from dibs.system import files


@dataclass(frozen=True)
class _SentFile:
    """One file, as one actor last committed it to the branch."""

    path: str = ""
    sender: Actor = Actor()
    commit: str = ""


@dataclass(frozen=True)
class _SideBranch:
    """All that was sent to one branch, the latest last."""

    sent: tuple[_SentFile, ...] = ()


def from_side_branches(repo: Repo) -> Applied:
    """A branch is applied if a file that was sent to it is still uncommitted, and otherwise shelved.

    The result has no ``head``, so ``state.load`` works out each branch's base and changes.
    """
    folder = os.path.join(repo.git_dir, "dibs-commit")
    if not glob.glob("branch-*.json", root_dir=folder):
        return Applied()
    uncommitted, found = {each.path for each in status.uncommitted(repo.root)}, []
    for name in os.fsdecode(
        git(repo.root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/")
    ).split():
        stored = files.read_record(os.path.join(folder, f"branch-{fingerprint(name)}.json"))
        if sent := (records.load(_SideBranch, stored) or _SideBranch()).sent:
            last = ancestry.commit_of(repo.root, sent[-1].commit)
            held = last if any(each.path in uncommitted for each in sent) else ""
            owners = tuple({each.sender.key: each.sender for each in sent}.values())
            found.append(Branch(name, last, held=held, has_commits=True, owners=owners))
    return Applied(branches=tuple(found))
