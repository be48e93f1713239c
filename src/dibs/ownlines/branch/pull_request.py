"""A branch as its reviewer sees it: all that lies between its base and its tip."""

from dataclasses import dataclass

from dibs.applied.record import Applied, Branch
from dibs.errors import DibsError
from dibs.git.ancestry import commit_of, merge_base
from dibs.git.repo import Repo


@dataclass(frozen=True)
class PullRequest:
    base: str
    tip: str


def of_branch(repo: Repo, applied: Applied, name: str) -> PullRequest:
    """Any branch will do, applied or not, and a remote's too. A stacked one begins at the branch beneath it."""
    tip = commit_of(repo.root, f"refs/heads/{name}") or commit_of(repo.root, f"refs/remotes/{name}")
    if not tip:
        raise DibsError(f"there is no branch {name[:200]!r}; see `git branch -a`")
    branch = applied.named(name) or Branch(name)
    parent = commit_of(repo.root, branch.parent) if branch.parent else ""
    upstream = commit_of(repo.root, "@{upstream}")
    return PullRequest(
        merge_base(repo, tip, *filter(None, (applied.head, branch.base, parent, upstream))) or tip, tip
    )
