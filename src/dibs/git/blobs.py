"""The versions of files that git has, in commits and in the index."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from dibs import limits
from dibs.git.repo import Repo
from dibs.git.run import GitError, GitTimeout, git, split_z, try_git

INDEX = ":0"  # stands for the index where a revision is asked for
SUBMODULE = "160000"  # the mode of one
RAW_FORMAT = ("--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none")

_PATHS_AT_ONCE = 100  # more would not fit on every system's command line, so the whole tree is listed


@dataclass(frozen=True)
class Blob:
    """What a tree or an index holds for a path. Where it holds nothing, that is ``Blob()``, which is false."""

    id: str = ""
    mode: str = ""

    @classmethod
    def of(cls, blob_id: str, mode: str) -> "Blob":
        """Read git's output, which spells a missing file with zeros."""
        return cls(blob_id, mode) if blob_id.strip("0") else cls()

    def __bool__(self) -> bool:
        return bool(self.id)

    @property
    def is_submodule(self) -> bool:
        return self.mode == SUBMODULE


Blobs = Mapping[str, Blob]  # by path


@dataclass(frozen=True)
class Difference:
    """What two trees, or a tree and an index, hold for a path at which they differ."""

    old: Blob
    new: Blob
    unmerged: bool = False

    @classmethod
    def of(cls, raw: str) -> "Difference":
        """Read one entry of git's ``--raw`` format, without its path."""
        old_mode, new_mode, old_id, new_id, status = raw[1:].split()
        return cls(Blob.of(old_id, old_mode), Blob.of(new_id, new_mode), unmerged=status == "U")


def in_tree(repo: Repo, tree: str, paths: Iterable[str]) -> dict[str, Blob]:
    """What a tree, a commit or the ``INDEX`` holds for each path. Raises GitError if there is no such tree."""
    found = dict.fromkeys(paths, Blob())
    if not found:
        return found
    named = list(found) if len(found) <= _PATHS_AT_ONCE else []
    if tree == INDEX:
        command = ["ls-files", "-z", "--stage", "--"]
    else:
        command = ["ls-tree", "-z", "-r", "--end-of-options", tree]
    for line in split_z(git(repo.root, "--literal-pathspecs", *command, *named)):
        fields, _, path = line.partition("\t")
        # After the mode, a tree gives the type and the id, and an index the id and the stage.
        mode, second, third = fields.split()
        if path in found and tree != INDEX:
            found[path] = Blob(third, mode)
        elif path in found and third == "0":
            found[path] = Blob(second, mode)
    return found


def listed(repo: Repo, revision: str, paths: Sequence[str]) -> dict[str, Blob]:
    """Like ``in_tree``, but a revision that does not exist holds nothing, and a commit's submodule is no file."""
    try:
        found = in_tree(repo, revision, paths)
    except GitTimeout:
        raise
    except GitError:
        return dict.fromkeys(paths, Blob())
    return {path: Blob() if blob.is_submodule and revision != INDEX else blob for path, blob in found.items()}


def between(repo: Repo, old: str, new: str) -> dict[str, Difference]:
    """The paths at which two trees or commits differ."""
    no_index = {"GIT_INDEX_FILE": os.path.join(repo.git_dir, "no-index")}  # git would read it, for nothing
    return differences(git(repo.root, "diff-tree", "-r", *RAW_FORMAT, old, new, "--", env=no_index))


def changed_between(repo: Repo, old: str, new: str) -> dict[str, Blob]:
    """What ``old`` holds for each file that differs in ``new``. Nothing differs if either does not exist."""
    raw = try_git(repo.root, "diff-tree", "-r", *RAW_FORMAT, "--ignore-submodules", old, new)
    return {path: each.old for path, each in differences(raw or b"").items()}


def lately_at(repo: Repo, path: str, commits: int = 20) -> set[str]:
    """The blobs that a file had before and after each of the latest commits that changed it."""
    flags = (f"--max-count={commits}", "--format=", "--no-show-signature", "--no-follow", *RAW_FORMAT)
    changes = each_difference(try_git(repo.root, "log", *flags, "HEAD", "--", f":(literal){path}") or b"")
    return {blob.id for _, each in changes for blob in (each.old, each.new) if blob}


def differences(raw: bytes) -> dict[str, Difference]:
    """Read the output of a git command with ``RAW_FORMAT``."""
    return dict(each_difference(raw))


def each_difference(raw: bytes) -> Iterator[tuple[str, Difference]]:
    """The same for several commits, which may each have changed one path."""
    fields = split_z(raw)
    return zip(fields[1::2], map(Difference.of, fields[::2]), strict=True)


def existing(repo: Repo, ids: Iterable[str]) -> dict[str, int]:
    """Those of the blobs that git has, each with its size."""
    asked = [blob_id for blob_id in dict.fromkeys(ids) if blob_id.isalnum() and len(blob_id) >= 40]
    described = (line.split() for line in _cat_file(repo, "--batch-check", asked).decode().splitlines())
    return {each[0]: int(each[2]) for each in described if each[1:2] == ["blob"]}


def read(repo: Repo, ids: Iterable[str]) -> dict[str, bytes]:
    """Each blob as git stores it. Those that are missing or too large to keep are left out."""
    sizes = existing(repo, ids)
    sizes = {blob_id: size for blob_id, size in sizes.items() if size <= limits.HISTORY_FILE_BYTES}
    output, found, end = _cat_file(repo, "--batch", list(sizes)), {}, 0
    for blob_id, size in sizes.items():
        start = output.index(b"\n", end) + 1
        end = start + size + 1
        found[blob_id] = output[start : end - 1]
    return found


def _cat_file(repo: Repo, mode: str, ids: Sequence[str]) -> bytes:
    return git(repo.root, "cat-file", mode, stdin=os.fsencode("\n".join([*ids, ""]))) if ids else b""
