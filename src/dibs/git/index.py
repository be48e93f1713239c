"""Indexes other than the checkout's own, in which a tree can be put together."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from dibs.git import blobs
from dibs.git.blobs import Blob, Blobs, Difference
from dibs.git.repo import Repo
from dibs.git.run import git, split_z
from dibs.system.environment import Env

# An index of ours must stand alone, and must not start the user's hooks or file watcher.
_PRIVATE = (
    *("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}"),
    *("-c", "hook.post-index-change.enabled=false", "-c", "hook.reference-transaction.enabled=false"),
)


@dataclass(frozen=True)
class Index:
    """The index that git finds from this folder with these variables."""

    folder: str
    env: Env = field(default_factory=dict)

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git(self.folder, *_PRIVATE, *args, stdin=stdin, env=self.env)

    def differences_from(self, tree: str) -> dict[str, Difference]:
        """The paths at which this index (``new``) differs from a tree (``old``)."""
        return blobs.differences(self.git("diff-index", "--cached", *blobs.RAW_FORMAT, tree, "--"))

    def unstaged(self) -> list[str]:
        """The files that may differ from their entries."""
        return split_z(self.git("diff-files", "--name-only", "-z", "--ignore-submodules=all"))

    def untracked(self) -> list[str]:
        """Files and whole folders, except those that are ignored."""
        return split_z(self.git("ls-files", "-z", "--others", "--directory", "--exclude-standard"))

    def untracked_files(self) -> list[str]:
        """Each file by itself, except those that are ignored or are in a nested repository."""
        listed = split_z(self.git("ls-files", "-z", "--others", "--exclude-standard"))
        return [path for path in listed if not path.endswith("/")]

    def set_entries(self, entries: Blobs, any_id: str) -> None:
        """A false blob removes its entry. ``any_id`` shows how long this repository's ids are."""
        self.git("update-index", "-z", "--index-info", stdin=index_info(entries, any_id))

    def check_out(self, paths: Iterable[str]) -> None:
        """Write these entries' files, over whatever is there."""
        self.git("checkout-index", "-f", "-u", "-z", "--stdin", stdin=joined(paths))

    def become(self, tree: str, overlay: Blobs) -> Blobs:
        """Come to hold the tree with these entries laid over it. Returns what had to change for that.

        Entries that are right already are left alone, so that git still knows their files to be unchanged.
        """
        found = self.differences_from(tree)
        wanted = {path: each.old for path, each in found.items()} | dict(overlay)
        # What ``git add -N`` has made looks like the entry of an empty file, so a new file's is written anyway.
        right = {path for path, each in found.items() if each.old and each.new == wanted[path]}
        needed = {path: blob for path, blob in wanted.items() if path not in right}
        if needed:
            self.set_entries(needed, tree)
        return needed

    def write_tree(self) -> str:
        return self.git("write-tree", "--missing-ok").decode().strip()


def copy_of_shared(repo: Repo, file: str) -> Index:
    with suppress(FileNotFoundError):
        # With its time, by which git knows the entries that it must not trust.
        shutil.copy2(os.path.join(repo.git_dir, "index"), file)
    return Index(repo.root, {"GIT_INDEX_FILE": file})


def index_info(entries: Blobs, any_id: str) -> bytes:
    """Input for ``git update-index -z --index-info``. Removals come first, as a folder may give way to a file."""
    ordered = sorted(entries.items(), key=lambda item: bool(item[1]))
    removal = Blob("0" * len(any_id), "0")
    return joined(f"{(each or removal).mode} {(each or removal).id}\t{path}" for path, each in ordered)


def joined(paths: Iterable[str]) -> bytes:
    """Input for a git command with ``-z --stdin``."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def tree_of(repo: Repo, commit: str) -> str:
    """The commit, which git accepts as a tree. For an unborn branch, which has no commit, the empty tree."""
    return commit or git(repo.root, "hash-object", "-t", "tree", "--stdin").decode().strip()
