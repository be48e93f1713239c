"""A job's changes to the checkout's index and refs, and taking those to the index back."""

import os
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from dibs import limits
from dibs.errors import DibsError
from dibs.git import blobs, index, index_flags
from dibs.git.ancestry import commit_of, is_ancestor
from dibs.git.blobs import Blob
from dibs.git.index_flags import IndexFlag
from dibs.git.repo import Repo
from dibs.git.run import GitError, messages, run_git, try_git
from dibs.text import listing
from dibs.worklog.writer.job import Job, RefUpdate, Stale


@dataclass(frozen=True)
class IndexStep:
    path: str = ""
    old: Blob = Blob()
    new: Blob = Blob()
    old_flag: IndexFlag | None = None
    new_flag: IndexFlag | None = None

    def reversed(self) -> "IndexStep":
        return IndexStep(self.path, self.new, self.old, self.new_flag, self.old_flag)


def staged(repo: Repo, paths: Iterable[str]) -> dict[str, Blob]:
    """What the checkout's index holds for these paths."""
    return blobs.in_tree(repo, blobs.INDEX, paths)


def index_steps(repo: Repo, job: Job) -> tuple[IndexStep, ...]:
    changed = {path: each for path, each in job.index.items() if each.old != each.new or path in job.intended}
    flags = index_flags.marked(repo) if changed else {}
    new_flags = {**flags, **dict.fromkeys(job.skip_worktree, IndexFlag.SKIP_WORKTREE)}
    return tuple(
        IndexStep(path, each.old, each.new, flags.get(path), new_flags.get(path))
        for path, each in changed.items()
    )


def await_index(repo: Repo, patience: float = limits.STORE_LOCK_WAIT) -> None:
    lock, deadline = os.path.join(repo.git_dir, "index.lock"), time.monotonic() + patience
    while os.path.exists(lock):
        if time.monotonic() > deadline:
            raise DibsError(f"another git command holds {lock}; try again, or remove it if no git is running")
        time.sleep(0.02)


def require_index_as_planned(repo: Repo, steps: Sequence[IndexStep]) -> None:
    await_index(repo)
    found = staged(repo, (step.path for step in steps))
    if changed := [step.path for step in steps if found[step.path] != step.old]:
        raise Stale(f"what is staged of {listing(changed)}")


def update_index(repo: Repo, steps: Sequence[IndexStep], lock: int) -> None:
    if not steps:
        return
    require_index_as_planned(repo, steps)
    entries = index.index_info({step.path: step.new for step in steps}, (steps[0].old or steps[0].new).id)
    _update_index(repo, "--index-info", stdin=entries, lock=lock)
    for flag in IndexFlag:  # a new entry has none
        if flagged := [step.path for step in steps if step.new and step.new_flag == flag]:
            _update_index(repo, f"--{flag}", "--stdin", stdin=index.joined(flagged), lock=lock)


def roll_back_index(repo: Repo, steps: Sequence[IndexStep], committed: Collection[str], lock: int) -> None:
    """Put the old entries back, except where someone has staged something else or committed the path meanwhile."""
    found = staged(repo, (step.path for step in steps))
    taken = [step for step in steps if found[step.path] == step.new and step.path not in committed]
    update_index(repo, [step.reversed() for step in taken], lock)


def refresh_index(repo: Repo) -> None:
    """Have git note the files' times in the index. Until then, every status reads the file of each new entry."""
    try_git(repo.root, "update-index", "-q", "--unmerged", "--ignore-missing", "--refresh")


def update_refs(repo: Repo, refs: Sequence[RefUpdate], message: str, lock: int) -> None:
    """Move the refs together. Git inherits the job's lock, so if dibs is killed, nobody settles the job too early."""
    if not refs:
        return
    lines = (
        f"update {ref.name} {ref.new or _zeros(ref)}"
        + ("" if ref.old is None else f" {ref.old or _zeros(ref)}")
        for ref in refs
    )
    reason = ["-m", message] if message else []
    commands = os.fsencode("".join(f"{line}\n" for line in lines))
    done = run_git(
        repo.root, "update-ref", *reason, "--stdin", stdin=commands, timeout=limits.HOUR, keep_open=[lock]
    )
    if done.returncode:
        require_refs_as_planned(repo, refs)
        raise GitError(f"git did not move {refs[0].name}, so dibs changed nothing: {messages(done)}")


def require_refs_as_planned(repo: Repo, refs: Sequence[RefUpdate]) -> None:
    for ref in refs:
        if ref.old is not None and commit_of(repo.root, ref.name) != ref.old:
            raise Stale(ref.name)


def has_moved(repo: Repo, ref: RefUpdate) -> bool:
    """Whether the ref has reached its new commit, on which others may have been made since."""
    now = commit_of(repo.root, ref.name)
    return now == ref.new or (now != ref.old and is_ancestor(repo, ref.new, now))


def _zeros(ref: RefUpdate) -> str:
    return "0" * len(ref.new or ref.old or "")


def _update_index(repo: Repo, *options: str, stdin: bytes, lock: int) -> None:
    deadline = time.monotonic() + limits.STORE_LOCK_WAIT
    while (
        done := run_git(repo.root, "update-index", "-z", *options, stdin=stdin, keep_open=[lock])
    ).returncode:
        if "index.lock" not in messages(done) or time.monotonic() > deadline:
            raise GitError(f"git could not update the index: {messages(done)}")
        await_index(repo)  # another git was quicker to the lock
