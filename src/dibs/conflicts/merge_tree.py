"""Asking ``git merge-tree`` to merge commits in memory, and reading its answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dibs.conflicts.history import Pair
from dibs.conflicts.scratch import Scratch
from dibs.errors import DibsError
from dibs.git.run import GitError, git, messages, run_git, split_z

BASE, OURS, THEIRS = "123"

_COMMAND = ("merge-tree", "--write-tree", "-z", "--messages")
# By the start of git's stable name for a conflict. Its other names are used as they are.
_KINDS = {
    "contents": "content",
    "distinct modes": "file type",
    "directory rename": "directory rename",
    "file in way": "directory rename",
    "rename involved": "rename/add",
    "submodule": "submodule",
}


@dataclass(frozen=True)
class Failure:
    path: str
    kind: str
    blobs: dict[str, str]  # by stage
    marked_up: str  # names the merged blob, which has conflict markers; empty if there is none


def version(root: str, purpose: str = "predicting conflicts") -> tuple[int, int]:
    """Git's version. Raises DibsError if it is too old to merge without a working tree."""
    said = re.search(r"(\d+)\.(\d+)", git(root, "version").decode())
    found = (int(said[1]), int(said[2])) if said else (0, 0)
    if found < (2, 38):
        raise DibsError(f"{purpose} needs git 2.38 or newer, not {found[0]}.{found[1]}; upgrade git")
    return found


def merge(scratch: Scratch, pairs: Sequence[Pair], git_version: tuple[int, int]) -> list[list[Failure]]:
    """Merge each pair of related commits in memory, and return what failed in each merge."""
    if git_version < (2, 39):  # which brought --stdin
        return [merge_one(scratch.root, pair, scratch.env)[1] for pair in pairs]
    request = "".join(f"{ours} {theirs}\n" for ours, theirs in pairs).encode()
    fields = iter(split_z(git(scratch.root, *_COMMAND, "--stdin", stdin=request, env=scratch.env)))
    return [_read(fields, pair, clean=next(fields) == "1") for pair in pairs]


def merge_one(
    root: str, pair: Pair, env: Mapping[str, str] | None = None, settings: Sequence[str] = ()
) -> tuple[str, list[Failure]]:
    """The merged tree, and what would not merge. ``settings`` are options for git itself."""
    done = run_git(root, *settings, *_COMMAND, *pair, env=env)
    if done.returncode > 1 or not done.stdout:
        raise GitError(f"git merge-tree failed: {messages(done)}")
    fields = split_z(done.stdout + b"\0")
    return fields[0], _read(iter(fields), pair, clean=done.returncode == 0)


def _read(fields: Iterator[str], pair: Pair, *, clean: bool) -> list[Failure]:
    """Read git's output for one merge: the tree, the unmerged entries, then the messages."""
    tree = next(fields)
    unmerged: dict[str, dict[str, str]] = {}
    while entry := next(fields):
        _, blob, stage, path = re.split("[ \t]", entry, maxsplit=3)
        unmerged.setdefault(path, {})[stage] = blob
    kinds: dict[str, list[str]] = {}
    for paths, kind in _complaints(fields):
        # Some conflicts of directory renames leave no file unmerged.
        for path in [path for path in paths if path in unmerged] or paths[:1]:
            kinds.setdefault(path, []).append(kind)
    if clean:
        return []
    return [
        _failure(tree, pair, path, kinds.get(path, []), unmerged.get(path, {})) for path in unmerged | kinds
    ]


def _complaints(fields: Iterator[str]) -> Iterator[tuple[list[str], str]]:
    # The list ends with an empty field, into which some versions print advice about submodules.
    while (number := next(fields)).isdigit():
        paths = [next(fields) for _ in range(int(number))]
        name, _ = next(fields), next(fields)
        if conflict := re.fullmatch(r"CONFLICT ?\((.*)\)", name):
            yield paths, next((_KINDS[key] for key in _KINDS if conflict[1].startswith(key)), conflict[1])


def _failure(tree: str, pair: Pair, path: str, kinds: list[str], blobs: dict[str, str]) -> Failure:
    plain = "add/add" if blobs.keys() == {OURS, THEIRS} else "content"
    kind = next((kind for kind in kinds if kind != "content"), plain)
    has_markers = (
        "content" in kinds and {OURS, THEIRS} <= blobs.keys() and not {"binary", "submodule"} & {*kinds}
    )
    # Git moves a file that is in the way to PATH~COMMIT.
    name = path.removesuffix(f"~{pair[0]}").removesuffix(f"~{pair[1]}")
    return Failure(name, kind, blobs, f"{tree}:{path}" if has_markers else "")
