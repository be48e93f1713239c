"""Where HEAD has been lately, and what moved it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile

from dibs.errors import DibsError
from dibs.git.repo import Repo, discover
from dibs.git.run import try_git
from dibs.system.freshness import Version

_LOOKED_AT = 200  # a rebase leaves an entry for each commit


@dataclass(frozen=True)
class Move:
    before: str
    after: str
    second: int
    action: str  # such as "reset", "commit (amend)" or "pull --rebase (start)"


@dataclass(frozen=True)
class ReflogEntry:
    commit: str
    second: int
    action: str


def entries(repo: Repo, ref: str = "HEAD", most: int = _LOOKED_AT) -> list[ReflogEntry]:
    """The latest entries of a ref's reflog, newest first."""
    flags = (f"--max-count={most}", "--date=unix", "--format=%H %gd %gs", "--no-show-signature")
    listed = os.fsdecode(try_git(repo.root, "log", "--walk-reflogs", *flags, ref, "--") or b"")
    found = re.findall(r"(?m)^(\w+) \S+?@\{(\d+)\} ?(.*?)(?:: |$)", listed)
    return [ReflogEntry(commit, int(second), action) for commit, second, action in found]


def moves(repo: Repo) -> list[Move]:
    """HEAD's moves, newest first, without those that left it where it was."""
    return moves_in(entries(repo))


def moves_in(listed: list[ReflogEntry]) -> list[Move]:
    pairs = ((later, earlier) for later, earlier in pairwise(listed) if later.commit != earlier.commit)
    return [Move(earlier.commit, later.commit, later.second, later.action) for later, earlier in pairs]


def has_commit_after(worktree: str, head: str) -> bool:
    """Whether a commit has been made there since HEAD came to ``head``. Git runs only when HEAD has moved."""
    with suppress(DibsError):
        repo = discover(worktree)
        return _has_commit_after(repo, head, repo.head_version())
    return False


@lru_cache(maxsize=16)
def _has_commit_after(repo: Repo, head: str, _head_version: Version) -> bool:
    since = takewhile(lambda move: move.after != head, moves(repo))
    return any(move.action.startswith("commit") for move in since)
