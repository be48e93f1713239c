"""What each worktree holds beyond its HEAD."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from dibs.conflicts.changes import Changes
from dibs.conflicts.model import Side
from dibs.git.repo import Repo
from dibs.git.run import GitError, git, split_z
from dibs.system import environment, files

Warn = Callable[[str], object]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignore-submodules=dirty"),
)
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10}


@dataclass(frozen=True)
class WorktreeState:
    repo: Repo
    head: str  # empty on an unborn branch
    merging: list[str]  # the commits of a merge in progress
    uncommitted: Changes
    unstaged: set[str]  # where the index is behind the disk
    missing: set[str]  # those of them that are not on disk
    unresolved: set[str]  # those of them that a merge left for someone to resolve

    @property
    def side(self) -> Side:
        return Side(self.repo.root, self.repo.branch())


def read_worktrees(
    worktrees: Sequence[Repo], under: Sequence[str] = (), warn: Warn | None = None
) -> list[WorktreeState]:
    """The state of each worktree that has a commit and that git can read, below the literal paths ``under``."""
    works = for_each(lambda repo: _work_of(repo, under), worktrees, warn)
    return [work for work in works if work and work.head]


def for_each(
    job: Callable[[_Item], _Result], items: Sequence[_Item], warn: Warn | None
) -> list[_Result | None]:
    """Run ``job`` for several worktrees at once. A worktree that git cannot read gives None."""

    env = environment.variables()  # a new thread would see the server's, not the caller's

    def attempt(item: _Item) -> _Result | None:
        try:
            with environment.of_caller(env):
                return job(item)
        except (GitError, OSError) as error:
            if warn:
                warn(f"a worktree was left out: {error}")
            return None

    with ThreadPoolExecutor() as pool:
        return list(pool.map(attempt, items))


def _work_of(repo: Repo, under: Sequence[str]) -> WorktreeState:
    entries = split_z(git(repo.root, *_STATUS, "--", *under, env={"GIT_LITERAL_PATHSPECS": "1"}))
    head = next(entry.split()[2] for entry in entries if entry.startswith("# branch.oid "))
    merging = (files.read_bytes(os.path.join(repo.git_dir, "MERGE_HEAD")) or b"").decode().split()
    work = WorktreeState(repo, "" if head == "(initial)" else head, merging, Changes(), set(), set(), set())
    for entry in entries:
        _note(work, entry)
    return work


def _note(work: WorktreeState, entry: str) -> None:
    kind = entry[0]
    if kind == "?" and not entry.endswith("/"):  # a folder here is a nested worktree or repository
        work.uncommitted.note(entry[2:], "A")
        work.unstaged.add(entry[2:])
    elif kind in _FIELDS_BEFORE_PATH:
        _, letters, *_, path = entry.split(" ", _FIELDS_BEFORE_PATH[kind])
        work.uncommitted.note(path, "AD" if kind == "u" else letters)
        if letters[1] != ".":
            work.unstaged.add(path)
        if kind == "u":
            work.unresolved.add(path)
        elif letters[1] == "D":
            work.missing.add(path)
