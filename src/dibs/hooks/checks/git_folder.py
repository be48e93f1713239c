"""Commands that would remove a repository's git folder, or a lock in it that a running git holds."""

import os
from collections.abc import Iterator, Sequence

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.events import Write, WriteKind
from dibs.git.repo import Repo, enclosing
from dibs.guards import git_folder as guard
from dibs.guards.objection import Objection
from dibs.hooks.context import Hook
from dibs.shell.git.worktree_commands import global_options
from dibs.system import files, paths, process
from dibs.worklog.record.authorship.in_flight import InFlight
from dibs.worklog.storage.disk import CLOCK_TICK
from dibs.workspace import Workspace

_VITAL = ("", "HEAD", "objects", "objects/pack", "refs", "refs/heads", "packed-refs", "reftable", "dibs")
_LOCKING = {
    *("add", "am", "apply", "branch", "checkout", "cherry-pick", "commit", "config", "fetch", "gc"),
    *("maintenance", "merge", "mv", "pack-refs", "pull", "read-tree", "rebase", "reset", "restore"),
    *("revert", "rm", "stash", "sparse-checkout", "status", "submodule", "switch", "tag", "update-index"),
    *("update-ref", "worktree"),
}


def objections(hook: Hook, writes: Sequence[Write]) -> Iterator[Objection]:
    for write in writes:
        if write.kind == WriteKind.REMOVE and os.path.lexists(write.path):
            path = paths.real_or_link(write.path)
            if ".git" in path or os.path.isdir(path):
                yield from _to_removing(hook, path, is_moved=bool(write.moved_to))


def _to_removing(hook: Hook, path: str, *, is_moved: bool) -> Iterator[Objection]:
    for repo in dict.fromkeys([hook.workspace.repo, *enclosing(path)]):
        workspace = hook.workspace.at(repo)
        inside = paths.relative(path, repo.common_dir)
        takes_it_along = inside is None and paths.relative(repo.common_dir, path) is not None and not is_moved
        if inside in _VITAL or path == os.path.join(repo.root, ".git") or takes_it_along:
            if _is_shared(hook, workspace):
                yield guard.removal(path if inside is not None or not takes_it_along else repo.common_dir)
        elif inside and inside.endswith(".lock") and not inside.startswith("dibs"):
            holders, pids = _callers_of_git(workspace, hook.actor, path), _running_gits(repo, path)
            if holders or pids:
                yield guard.held_lock(path, holders, pids)


def _is_shared(hook: Hook, workspace: Workspace) -> bool:
    """Whether the session began in this repository, or another works there. Its own scratch clones are its own."""
    home = next(enclosing(paths.real(hook.event.home or hook.event.cwd)), None)
    if home and home.common_dir == workspace.repo.common_dir:
        return True
    live = actors.live(workspace.local.snapshot()) if workspace.is_in_use() else ()
    return any(life.actor.session != hook.actor.session for life in live)


def _callers_of_git(workspace: Workspace, caller: Actor, lock: str) -> list[Actor]:
    """The other actors whose git commands began before the lock was made. A sandbox may hide their processes."""
    view, made_at = workspace.local.snapshot(), files.changed_at(os.lstat(lock))
    roots = _roots_sharing(workspace.repo, lock)
    return [
        call.actor
        for call in InFlight(view).commands
        if call.actor.key != caller.key and not call.is_lingering and call.reach.runs_git(*_LOCKING)
        if call.started_at - CLOCK_TICK <= made_at and not roots.isdisjoint(call.worktrees)
    ]


def _running_gits(repo: Repo, lock: str) -> list[int]:
    """The running gits that may hold the lock. They are found by folder, since git changes to its worktree's root."""
    return [
        pid
        for pid in process.running_in("git", _roots_sharing(repo, lock))
        if not _LOCKING.isdisjoint(global_options(process.arguments(pid)[1:]).operands[:1])
    ]


def _roots_sharing(repo: Repo, lock: str) -> set[str]:
    """The worktrees in which a git could have made this lock."""
    every = repo.worktrees()
    is_one_worktrees = os.path.basename(lock) in ("index.lock", "HEAD.lock")
    return {each.root for each in every if not is_one_worktrees or each.git_dir == os.path.dirname(lock)}
