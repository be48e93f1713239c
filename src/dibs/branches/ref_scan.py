"""Comparing the refs with how they were last seen, which finds new commits and whatever was not foreseen.

Hooks call ``catch_up`` before and after each command that may write. So whatever has changed since the last time
is the doing of a command that is still in flight, or else of the person.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dibs import limits
from dibs.branches import accidental_reverts, credits, refs
from dibs.branches.interval import Interval
from dibs.branches.ref_changes import compare
from dibs.branches.refs import Checkout, Refs
from dibs.errors import StoreUnavailable
from dibs.git import operations
from dibs.git.repo import Repo
from dibs.git.run import GitError
from dibs.names import fingerprint
from dibs.store import Snapshot, records
from dibs.system import freshness, locking
from dibs.workspace import MARKS, Workspace

_WATCHED, _REFS = "refs-watched", "refs"


@dataclass(frozen=True)
class _Watched:
    """The files and folders that git changes whenever it moves a ref. They only say when to ask git again."""

    common_dir: str = ""
    paths: tuple[str, ...] = ()
    signature: str = ""


def catch_up(workspace: Workspace) -> None:
    """Record new commits, and tell whoever has lost something. If no ref has moved, no git is started."""
    if _is_current(workspace):
        return
    lock = os.path.join(workspace.state, "refs.lock")
    # What cannot be compared now is compared the next time.
    with suppress(StoreUnavailable, GitError, OSError), locking.locked(lock, limits.STORE_LOCK_WAIT):
        if not _is_current(workspace):
            _look(workspace)


def current_refs(workspace: Workspace) -> Refs:
    seen = _last_seen(workspace.local.snapshot()) if _is_current(workspace) else None
    return seen or refs.read(workspace.repo)


def _is_current(workspace: Workspace) -> bool:
    watched = records.load(_Watched, workspace.local.snapshot().get(MARKS, _WATCHED)) or _Watched()
    is_ours = watched.common_dir == workspace.repo.common_dir
    return is_ours and watched.signature == _signature(watched.paths)


def _look(workspace: Workspace) -> None:
    paths = tuple(_paths_to_watch(workspace.repo))
    watched = _Watched(workspace.repo.common_dir, paths, _signature(paths))
    before, after = _last_seen(workspace.local.snapshot()), refs.read(workspace.repo)
    if before and before != after:
        compare(Interval(workspace, before, after))
    elif not before and (head := after.tips.get(refs.checkout_of(workspace.repo).ref)):
        accidental_reverts.drift_of(workspace, head)
    with workspace.local.transaction() as transaction:
        if before != after:
            checkouts = [records.dump(each) for each in after.checkouts.values()]
            transaction.put(MARKS, _REFS, {"v": records.VERSION, "tips": after.tips, "checkouts": checkouts})
        transaction.put(MARKS, _WATCHED, records.dump(watched))
    credits.update_daily(workspace)


def _last_seen(view: Snapshot) -> Refs | None:
    match view.get(MARKS, _REFS):
        case {"tips": dict(tips), "checkouts": list(stored)} if all(
            type(tip) is str for tip in tips.values()
        ):
            return Refs(tips, {each.head: each for each in records.load_all(Checkout, stored)})
    return None


def _paths_to_watch(repo: Repo) -> Iterator[str]:
    yield from (f"{repo.common_dir}/{name}" for name in ("packed-refs", "refs", "worktrees"))
    for kind in (refs.HEADS, refs.REMOTES):
        yield from (folder for folder, _, _ in os.walk(f"{repo.common_dir}/{kind}"))
    for git_dir in {repo.common_dir, *(each.git_dir for each in repo.worktrees())}:
        yield from (f"{git_dir}/{name}" for name in ("HEAD", "reftable", *operations.OPERATION_MARKERS))
    yield from (each.file(".git") for each in repo.worktrees() if each.git_dir != each.common_dir)


def _signature(paths: Sequence[str]) -> str:
    return fingerprint(repr(freshness.version(*paths)))
