"""Commits as dibs compares them: the same work has another id after a rebase or a cherry-pick."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dibs.git.repo import Repo
from dibs.git.run import git, split_z
from dibs.text import quoted

MOST_LISTED = 2000
_PATHS_KEPT = 50
_FORMAT = "--format=%x01" + "%x02".join(["%H", "%T", "%P", "%ae", "%at", "%ct", "%S", "%s"])
# The user's settings for ``git log`` must not change what it prints.
_PLAIN = ("--no-show-signature", "--no-follow", "--no-renames", "--no-relative", "--encoding=UTF-8", "--root")


@dataclass(frozen=True)
class GitCommit:
    id: str = ""
    tree: str = ""
    parents: tuple[str, ...] = ()
    author: str = ""  # the address. Git keeps it and the next when it rewrites a commit.
    authored_at: int = 0
    committed_at: int = 0
    subject: str = ""
    paths: tuple[str, ...] = ()  # the first few that it changes; none for a merge

    @property
    def shown(self) -> str:
        return f"{short(self.id)} {quoted(self.subject, 72)}"

    def is_copy_of(self, other: "GitCommit") -> bool:
        """Whether one of the two commits is a copy of the other, made by a rebase or a cherry-pick."""
        amended = self.parents == other.parents and self.tree != other.tree
        return self.subject == other.subject and not amended and self.is_rewrite_of(other)

    def is_rewrite_of(self, other: "GitCommit") -> bool:
        """Whether the one is the other copied, amended or reworded.

        Agents share an address, and two may commit in one second. Their commits then differ in their paths.
        """
        if (self.author, self.authored_at) != (other.author, other.authored_at):
            return False
        if other.id in self.parents or self.id in other.parents:
            return False
        same_files = not {*self.paths}.isdisjoint(other.paths) or self.paths == other.paths
        made_later = max(self.committed_at, other.committed_at) > self.authored_at
        return same_files or (made_later and self.subject == other.subject)

    def may_share_paths_with(self, other: "GitCommit") -> bool:
        return bool(self.paths) and (
            len(other.paths) == _PATHS_KEPT or not {*self.paths}.isdisjoint(other.paths)
        )


def short(commit_id: str) -> str:
    return commit_id[:10]


def listed(
    repo: Repo,
    tips: Iterable[str],
    without: Iterable[str] = (),
    flags: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
) -> dict[GitCommit, str]:
    """The commits that lead to ``tips`` and not to ``without``, children first, each with a tip that has it."""
    wanted = list(dict.fromkeys(tips))
    if not wanted:
        return {}
    revisions = "".join(f"{each}\n" for each in [*wanted, *(f"^{each}" for each in {*without})])
    command = ("log", "-z", "--name-only", _FORMAT, *_PLAIN, f"--max-count={MOST_LISTED}")
    output = git(
        repo.root, *command, "--ignore-missing", "--stdin", *flags, stdin=os.fsencode(revisions), env=env
    )
    entries: list[list[str]] = []
    for field in split_z(output):
        if field.startswith("\x01"):
            entries.append([field[1:]])
        else:
            entries[-1].append(field.removeprefix("\n"))
    return dict(_read(header, paths) for header, *paths in entries)


def named(repo: Repo, ids: Iterable[str], env: Mapping[str, str] | None = None) -> list[GitCommit]:
    """These very commits, in this order, as far as they exist. A range stands for all that are in it."""
    return list(listed(repo, ids, (), ["--max-count=-1", "--no-walk=unsorted"], env))


def possible_copies(
    repo: Repo, originals: Sequence[GitCommit], tips: Iterable[str], env: Mapping[str, str] | None = None
) -> list[GitCommit]:
    """The commits that lead to ``tips`` and are worth comparing with these by ``is_copy_of``."""
    if not originals:
        return []
    subjects = [f"--grep={subject[:30]}" for subject in {each.subject for each in originals}]
    since = f"--max-age={min(each.authored_at for each in originals)}"
    return list(listed(repo, tips, (), ["--fixed-strings", *subjects[:500], since], env))


def _read(header: str, paths: list[str]) -> tuple[GitCommit, str]:
    commit, tree, parents, author, authored_at, committed_at, tip, subject = header.split("\x02", 7)
    times, kept = (int(authored_at or 0), int(committed_at or 0)), tuple(paths[:_PATHS_KEPT])
    return GitCommit(commit, tree, tuple(parents.split()), author, *times, subject, kept), tip
