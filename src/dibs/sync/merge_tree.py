"""Merging and rebasing in git's object store, with no checkout."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dibs.branches import commits
from dibs.branches.commits import Commit
from dibs.conflicts import clashes, merge_tree
from dibs.conflicts.model import ConflictingFile
from dibs.git.repo import Repo
from dibs.git.run import git

# For commits that exist only to give a merge its base, so that they need neither a signature nor an identity.
_STAND_IN = {f"GIT_{role}_{part}": "dibs" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


@dataclass(frozen=True)
class Merged:
    tree: str
    clashes: Sequence[ConflictingFile]


class Conflicted(Exception):
    """Commits do not merge. ``commit`` is the local one that could not be rebased, if it was a rebase."""

    def __init__(self, found: Sequence[ConflictingFile], commit: Commit | None = None) -> None:
        self.clashes, self.commit = found, commit


def merge_trees(repo: Repo, base: str, ours: str, theirs: str, *, follow_folders: bool = True) -> Merged:
    """Merge two trees from a chosen base. Git learned ``--merge-base`` only in 2.40, so stand-ins give it one."""
    root = _stand_in(repo, base, [])
    pair = _stand_in(repo, ours, [root]), _stand_in(repo, theirs, [root])
    settings = () if follow_folders else ("-c", "merge.directoryRenames=false")
    return _merged(repo, pair, settings)


def merge(repo: Repo, head: str, incoming: str, message: str, *, signed: bool) -> str:
    """A merge commit."""
    merged = _merged(repo, (head, incoming), ())
    if merged.clashes:
        raise Conflicted(merged.clashes)
    return _commit(repo, merged.tree, [head, incoming], os.fsencode(f"{message}\n"), signed, {})


def rebase(repo: Repo, head: str, onto: str, fork_point: str, *, signed: bool) -> str:
    """The tip of copies of HEAD's own commits. As in git, merges and what upstream has already are left out."""
    flags = ("--reverse", "--topo-order", "--no-merges", "--cherry-pick", "--right-only")
    own = git(repo.root, "rev-list", *flags, f"{onto}...{head}", f"^{fork_point}").decode().split()
    tip, tree = onto, git(repo.root, "rev-parse", f"{onto}^{{tree}}").decode().strip()
    for commit in commits.named(repo, own):
        merged = merge_trees(repo, commit.parents[0], commit.tree, tree)
        if merged.clashes:
            raise Conflicted(merged.clashes, commit)
        if merged.tree != tree or not commit.paths:  # one that was empty from the start is kept
            tip, tree = _copy(repo, commit, merged.tree, tip, signed), merged.tree
    return tip


def _merged(repo: Repo, pair: tuple[str, str], settings: Sequence[str]) -> Merged:
    tree, failures = merge_tree.merge_one(repo.root, pair, settings=settings)
    return Merged(tree, clashes.describe(repo.root, {}, [(pair, failures)])[0])


def _copy(repo: Repo, commit: Commit, tree: str, parent: str, signed: bool) -> str:
    flags = ("-1", "--no-show-signature", "--date=raw", "--format=format:%an%x00%ae%x00%ad%x00%B")
    *author, message = git(repo.root, "log", *flags, commit.id, "--").split(b"\0", 3)
    names = (f"GIT_AUTHOR_{part}" for part in ("NAME", "EMAIL", "DATE"))
    return _commit(
        repo, tree, [parent], message, signed, dict(zip(names, map(os.fsdecode, author), strict=True))
    )


def _stand_in(repo: Repo, tree: str, parents: list[str]) -> str:
    return _commit(repo, f"{tree}^{{tree}}", parents, b"", False, _STAND_IN)


def _commit(
    repo: Repo, tree: str, parents: list[str], message: bytes, signed: bool, env: Mapping[str, str]
) -> str:
    flags = [
        "--gpg-sign" if signed else "--no-gpg-sign",
        *(word for each in parents for word in ("-p", each)),
    ]
    return git(repo.root, "commit-tree", *flags, tree, stdin=message, env=env).decode().strip()
