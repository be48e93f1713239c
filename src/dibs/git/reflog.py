"""Where HEAD has been lately, and what moved it."""

import os
import re
from dataclasses import dataclass
from itertools import pairwise

from dibs.git.repo import Repo
from dibs.git.run import try_git

_LOOKED_AT = 200  # a rebase leaves an entry for each commit


@dataclass(frozen=True)
class Move:
    before: str
    after: str
    second: int
    action: str  # such as "reset", "commit (amend)" or "pull --rebase (start)"


def moves(repo: Repo) -> list[Move]:
    """HEAD's latest reflog entries, newest first, without those that left it where it was."""
    flags = (f"--max-count={_LOOKED_AT}", "--date=unix", "--format=%H %gd %gs", "--no-show-signature")
    listed = os.fsdecode(try_git(repo.root, "log", "--walk-reflogs", *flags, "HEAD", "--") or b"")
    entries = re.findall(r"(?m)^(\w+) HEAD@\{(\d+)\} ?(.*?)(?:: |$)", listed)
    return [
        Move(before, after, int(second), action)
        for (after, second, action), (before, _, _) in pairwise(entries)
        if before != after
    ]
