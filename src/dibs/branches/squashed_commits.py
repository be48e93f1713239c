"""Which earlier commits a squash or an amended commit has taken in. Git does not say, but their lines do."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from dibs.branches.commits import GitCommit
from dibs.git.repo import Repo
from dibs.git.run import git

FEWEST_LINES = 3  # that two features would not both write by chance


@dataclass
class LineKeys:
    """The lines that a commit changes: the ``key_of`` each that it adds, and the negative of each that it deletes."""

    every: set[int] = field(default_factory=set)
    worded: set[int] = field(default_factory=set)  # blank lines and lone brackets show nothing


def key_of(line: bytes) -> int:
    return zlib.crc32(line.strip()) + 1


def line_keys(repo: Repo, commit_ids: Iterable[str]) -> Mapping[str, LineKeys]:
    """A commit that git no longer has changes no line."""
    request = "".join(f"{each}\n" for each in commit_ids).encode()
    flags = ("--stdin", "--root", "--patch", "--unified=0", "--no-renames")
    found: dict[str, LineKeys] = defaultdict(LineKeys)
    keys, is_in_hunk = LineKeys(), False
    for line in git(repo.root, "diff-tree", *flags, stdin=request).split(b"\n") if request else ():
        if re.fullmatch(rb"[0-9a-f]{40,64}", line):
            keys = found[line.decode()]
        elif line.startswith((b"diff ", b"@@")):
            is_in_hunk = line.startswith(b"@@")
        elif line.startswith((b"+", b"-") if is_in_hunk else b"Binary files "):
            key = -key_of(line[1:]) if line.startswith(b"-") else key_of(line[1:])
            keys.every.add(key)
            if re.search(rb"[\w\x80-\xff]", line):
                keys.worded.add(key)
    return found


def taken_in(
    commit: GitCommit, earlier: Sequence[GitCommit], keys: Mapping[str, LineKeys], merged: Collection[str]
) -> list[GitCommit]:
    """Those of the earlier commits whose changes this one makes again. It may lack a third, as after a review.

    A line that one of them adds and another deletes is not looked for. ``merged`` are known to be in it.
    """
    made = keys[commit.id].worded
    taken_back = {-key for each in earlier for key in keys[each.id].worded}

    def is_contained(other: GitCommit) -> bool:
        wanted = keys[other.id].worded
        lasting = wanted - (taken_back - made)
        return other.id in merged or (bool(wanted) and 3 * len(lasting & made) >= 2 * len(lasting))

    contained = list(filter(is_contained, earlier))
    evident = [each for each in contained if keys[each.id].worded & made]
    beneath = {parent for each in evident for parent in each.parents}
    return [each for each in contained if each in evident or each.id in beneath]
