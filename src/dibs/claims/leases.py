"""Reading the claims that still hold, and clearing away those that do not."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from dibs import journal
from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.claims import shared_files
from dibs.claims.index import index_of
from dibs.claims.lease import Conflict, Lease, load_lease, overlaps
from dibs.claims.queue import FindConflicts
from dibs.errors import StoreUnavailable
from dibs.git.repo import Repo, added_at
from dibs.globs.overlap import Comparer
from dibs.store import LEASES, WAITERS, Snapshot, Transaction, records
from dibs.store.records import Json
from dibs.system import paths, process
from dibs.workspace import Workspace


def live(workspace: Workspace, view: Snapshot, kind: str = LEASES) -> list[Lease]:
    """The leases, or the waiters, that have not ended. Oldest first."""
    stored = view.all(kind)
    found = (
        index_of(workspace.state, workspace.fold).all(stored) if kind == LEASES else _decoded(stored.items())
    )
    return _still_held(workspace, view, found)


def live_with_ids(workspace: Workspace, view: Snapshot, ids: Iterable[str]) -> list[Lease]:
    """Those of these leases that have not ended, each read from the store itself and not from a cache."""
    return _still_held(workspace, view, _decoded((key, view.get(LEASES, key) or {}) for key in ids))


def covering(workspace: Workspace, view: Snapshot, paths: Sequence[str]) -> list[tuple[Lease, list[str]]]:
    """The live leases that cover any of the paths, each with those paths. Other leases add nothing to the cost."""
    stored = view.all(LEASES)
    claimable = (path for path in paths if not shared_files.is_shared(workspace, path))
    likely = index_of(workspace.state, workspace.fold).covering(stored, claimable) if stored else {}
    return [
        (lease, covered)
        for lease in (live_with_ids(workspace, view, likely) if likely else ())
        if (covered := [path for path in likely[lease.id] if lease.covers(path, workspace.fold)])
    ]


def lets_in(workspace: Workspace, lease: Lease, actor: Actor) -> bool:
    """Whether the actor may edit under the lease. A worktree's claim also lets in its actors' subagents.

    A checkout and its submodules count as one worktree.
    """
    if lease.admits(actor):
        return True
    if lease.session or (lease.named and not actor.subagent):
        return False
    here = workspace.repo.root
    if actor.worktree != here and any(each.repo.root == actor.worktree for each in workspace.nested):
        return lets_in(workspace, lease, replace(actor, worktree=here))
    if not actor.subagent:
        return False
    parent = actors.life_of(workspace.local.snapshot(), replace(actor, subagent=""))
    return parent is not None and lease.owned_by(parent.actor)


def sweep(workspace: Workspace, transaction: Transaction, kind: str = LEASES) -> list[Lease]:
    """Return the live leases, and remove and journal those that have ended."""
    kept = []
    for lease, end in _with_end_reasons(workspace, transaction, _decoded(transaction.all(kind).items())):
        if not end:
            kept.append(lease)
            continue
        transaction.delete(kind, lease.id)
        if kind == LEASES:
            log(transaction, "expire", lease.owner, lease, why=end)
    return _oldest_first(kept)


def sweep_if_possible(workspace: Workspace) -> None:
    """Like ``sweep``, for commands that only read and must work where the store cannot be written."""
    view = workspace.store.snapshot()
    if any(end for _, end in _with_end_reasons(workspace, view, _decoded(view.all(LEASES).items()))):
        with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
            sweep(workspace, transaction)
            sweep(workspace, transaction, WAITERS)


def made_in(lease: Lease, repo: Repo | None) -> Lease:
    """The lease with the branch and git folder of a worktree. None is a worktree on another machine."""
    if repo is None:
        return lease._replace(branch="", git_dir="", worktree_added_at=0.0)
    return lease._replace(
        branch=repo.branch(), git_dir=repo.git_dir, worktree_added_at=added_at(repo.git_dir)
    )


def save(transaction: Transaction, lease: Lease, kind: str = LEASES) -> None:
    if lease.held:
        transaction.put(kind, lease.id, records.dump(lease))
    else:
        transaction.delete(kind, lease.id)


def end(transaction: Transaction, actor: Actor, lease: Lease, why: str = "") -> None:
    """Delete the lease, and journal its release."""
    transaction.delete(LEASES, lease.id)
    log(transaction, "release", actor, lease, why=why)


def log(transaction: Transaction, event: str, actor: Actor, lease: Lease, **details: object) -> None:
    held = {"patterns": list(lease.patterns), "resources": list(lease.resources)}
    journal.add(transaction, event, actor, lease=lease.id, **held, **details)


def conflict_finder(workspace: Workspace) -> FindConflicts:
    """A function that finds the conflicts between a wanted lease and held ones. Its calls share one work limit."""
    comparer = Comparer(exact=workspace.settings.overlap == "exact")

    def find_conflicts(wanted: Lease, held: Iterable[Lease]) -> list[Conflict]:
        if not workspace.settings.shared:
            return overlaps(wanted, held, comparer, workspace.fold)
        by_id = {lease.id: lease for lease in held}
        ours, *theirs = (shared_files.without(workspace, lease) for lease in (wanted, *by_id.values()))
        found = overlaps(ours, theirs, comparer, workspace.fold)
        return [conflict._replace(holder=by_id[conflict.holder.id]) for conflict in found]

    return find_conflicts


def _oldest_first(leases: Iterable[Lease]) -> list[Lease]:
    return sorted(leases, key=lambda lease: (lease.created_at, lease.id))


def _decoded(stored: Iterable[tuple[str, Json]]) -> Iterator[Lease]:
    return filter(None, (load_lease(key, record) for key, record in stored))


def _still_held(workspace: Workspace, view: Snapshot, found: Iterable[Lease]) -> list[Lease]:
    return _oldest_first(lease for lease, end in _with_end_reasons(workspace, view, found) if not end)


def _with_end_reasons(
    workspace: Workspace, view: Snapshot, found: Iterable[Lease]
) -> Iterator[tuple[Lease, str]]:
    """Each lease with the reason that it has ended, which is empty while it holds."""
    is_gone = cache(process.is_gone)
    for stored in found:
        lease = _with_current_worktree(workspace, stored)
        if lease.expires_at <= view.now:
            yield lease, "time ran out"
        elif lease.process and is_gone(lease.process):
            yield lease, "its process is gone"
        else:
            yield lease, "its worktree is gone" if _lost_its_worktree(workspace, lease) else ""


def _belongs_to_a_worktree(workspace: Workspace, lease: Lease) -> bool:
    return bool(lease.git_dir) and not (lease.named or lease.session) and lease.machine == workspace.machine


def _with_current_worktree(workspace: Workspace, lease: Lease) -> Lease:
    """The lease with its worktree's present path, if that has been moved or is mounted elsewhere."""
    if not _belongs_to_a_worktree(workspace, lease) or os.path.exists(lease.worktree):
        return lease
    folder, name = os.path.split(lease.git_dir)
    common = workspace.repo.common_dir
    git_dir = os.path.join(common, "worktrees", name) if os.path.basename(folder) == "worktrees" else common
    moved = (repo for repo in (workspace.repo, *workspace.repo.worktrees()) if repo.git_dir == git_dir)
    return next((lease._replace(worktree=repo.root, git_dir=git_dir) for repo in moved), lease)


def _lost_its_worktree(workspace: Workspace, lease: Lease) -> bool:
    """Whether the lease's worktree was surely removed. In a container, an unmounted one looks missing too."""
    if not _belongs_to_a_worktree(workspace, lease):
        return False
    if os.path.dirname(lease.git_dir) != os.path.join(workspace.repo.common_dir, "worktrees"):
        return False
    if paths.is_missing(lease.git_dir) or 0 < lease.worktree_added_at < added_at(lease.git_dir):
        return True
    around = os.path.dirname(lease.worktree)
    return (
        os.path.isdir(around)
        and paths.is_missing(lease.worktree)
        and not _holds_a_mount(around, workspace.repo)
    )


def _holds_a_mount(folder: str, repo: Repo) -> bool:
    """Whether the repository is mounted below this folder, which a container then made and left empty."""
    mounted = (repo.common_dir, *(each.root for each in repo.worktrees()))
    device = os.stat(folder).st_dev
    return any(paths.relative(each, folder) and os.stat(each).st_dev != device for each in mounted)
