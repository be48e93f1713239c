"""``dibs sync``: bring in upstream while everyone's uncommitted work stays in the checkout.

The result is worked out in git's object store first. Then the files change, then the index, then the branch. In
that order a kill leaves every uncommitted line in its file, and the next ``dibs sync`` finishes the job.
"""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from dibs import journal
from dibs.agents.identity import Actor
from dibs.branches import checkouts, commits, makers, ref_scan
from dibs.conflicts import merge_tree
from dibs.errors import DibsError, StoreUnavailable
from dibs.git import operations
from dibs.git.blobs import Difference
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import GitError, git
from dibs.git.status import commit_of
from dibs.inbox import alerts
from dibs.store.records import Json
from dibs.sync import uncommitted_lines, upstream
from dibs.sync.conflict_report import SyncConflict, of_commits, of_uncommitted_work
from dibs.sync.merge_tree import Conflicted
from dibs.sync.uncommitted_lines import Plan
from dibs.sync.upstream import Method, Upstream
from dibs.text import count, listing, printable
from dibs.textdiff.content import Content, Mode
from dibs.worklog.storage import disk
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.writer import rewriting
from dibs.workspace import Place, Workspace

__all__ = ["SyncConflict", "Synced", "sync"]

_ATTEMPTS = 5


@dataclass(frozen=True)
class Synced:
    upstream: str
    method: Method
    before: str  # the commits that HEAD was at and is at
    after: str
    paths: Sequence[str] = ()  # the working files that changed

    def to_json(self) -> Json:
        return {**vars(self), "paths": list(self.paths), "conflicts": []}

    def describe(self) -> str:
        name = printable(self.upstream)
        if self.method == Method.NONE:
            return f"Already up to date with {name}."
        done = {
            Method.FAST_FORWARD: "Fast-forwarded to",
            Method.MERGE: "Merged",
            Method.REBASE: "Rebased onto",
        }
        changed = f"{count(len(self.paths), 'file')} changed{': ' * bool(self.paths)}{listing(self.paths)}"
        return f"{done[self.method]} {name}; HEAD is now {commits.short(self.after)}. {changed}."


def sync(workspace: Workspace, caller: Actor, ref: str = "", rebase: bool | None = None) -> Synced:
    """Raises ``SyncConflict`` with nothing changed, if the commits or anyone's uncommitted lines conflict."""
    repo, config = workspace.repo, Config(workspace.repo)
    merge_tree.version(repo.root, "`dibs sync`")
    operations.require_none_in_progress(repo, "sync")
    source = upstream.fetch(repo, config, ref)
    ref_scan.catch_up(workspace)
    for _ in range(_ATTEMPTS):
        if synced := _attempt(workspace, caller, config, source, rebase):
            return synced
    raise DibsError("the checkout kept changing meanwhile, and nothing was synced; try again")


def _attempt(
    workspace: Workspace, caller: Actor, config: Config, source: Upstream, rebase: bool | None
) -> Synced | None:
    """None if someone has changed the checkout since the result was worked out."""
    repo = workspace.repo
    branch, head = repo.branch(), commit_of(repo.root, "HEAD")
    if not head:
        raise DibsError("this branch has no commit yet; use `git pull` for the first one")
    method = upstream.method_for(repo, config, head, source, rebase)
    if method == Method.NONE:
        return Synced(source.name, method, head, head)
    try:
        new_head = upstream.new_head(repo, config, head, source, method)
    except Conflicted as conflict:
        raise of_commits(workspace, head, source, conflict) from None
    plan = uncommitted_lines.plan(repo, head, new_head)
    if plan.clashes:
        raise of_uncommitted_work(workspace, caller, source, plan.clashes)
    synced = Synced(source.name, method, head, new_head, sorted(plan.files))
    concerned = checkouts.users_of(workspace, synced.paths)
    with tempfile.TemporaryDirectory(prefix="dibs-sync-") as folder:
        new = _contents(repo, plan.after.working, plan.files, os.path.join(folder, "new"))
        # Where a folder gives way to a file, it is the files in it that need locks.
        locked = [
            path for path in synced.paths if plan.files[path].old or not os.path.lexists(repo.file(path))
        ]
        with rewriting(workspace, caller, locked, kept_by_git=True) as files:
            now = (
                repo.branch(),
                commit_of(repo.root, "HEAD"),
                uncommitted_lines.snapshot(repo, plan.incoming)[0],
            )
            if now != (branch, head, plan.before):
                return None
            _apply(workspace, plan, new, synced)
            files.record(synced.paths, Cause.GIT)
    _tell(workspace, caller, synced, concerned)
    return synced


def _contents(
    repo: Repo, tree: str, changes: Mapping[str, Difference], folder: str
) -> dict[str, Content | None]:
    wanted = {path: Mode(each.new.mode) for path, each in changes.items() if each.new}
    uncommitted_lines.check_out(repo, tree, wanted, folder)
    return {
        path: _read(os.path.join(folder, path), wanted[path]) if path in wanted else None for path in changes
    }


def _read(file: str, mode: Mode) -> Content:
    if os.path.islink(file):
        return Content(os.fsencode(os.readlink(file)), mode)
    with open(file, "rb") as stream:
        return Content(stream.read(), mode)


def _apply(workspace: Workspace, plan: Plan, new: Mapping[str, Content | None], synced: Synced) -> None:
    """All or nothing: each step that has been taken is undone if a later one fails."""
    repo = workspace.repo
    with ExitStack() as undo:
        for path in _in_safe_order(new):
            old = plan.files[path].old
            undo.callback(
                _write, Place(workspace, path), _read(repo.file(path), Mode(old.mode)) if old else None
            )
            _write(Place(workspace, path), new[path])
        _move_index(repo, plan.before.staged, plan.after.staged)
        undo.callback(_move_index, repo, plan.after.staged, plan.before.staged)
        message = f"pull (dibs sync): {synced.method} {synced.upstream}"
        git(repo.root, "update-ref", "-m", message, "HEAD", synced.after, synced.before)
        undo.pop_all()
    with suppress(GitError):  # neither is needed for the result to be right
        git(repo.root, "update-ref", "ORIG_HEAD", synced.before)
        git(repo.root, "update-index", "-q", "--refresh")


def _write(place: Place, content: Content | None) -> None:
    """As in git, a folder goes with its last file."""
    disk.write(place, content)
    with suppress(OSError):
        for folder in () if content else reversed(_folders_of(place.path)):
            os.rmdir(place.workspace.repo.file(folder))


def _in_safe_order(new: Mapping[str, Content | None]) -> list[str]:
    """A file goes only once its lines are in their new place, unless it stands where that place will be."""
    written = {path for path, content in new.items() if content}
    folders = {folder for path in written for folder in _folders_of(path)}
    removed = new.keys() - written
    blocking = {path for path in removed if path in folders or not written.isdisjoint(_folders_of(path))}
    return [*sorted(blocking), *sorted(written), *sorted(removed - blocking)]


def _folders_of(path: str) -> list[str]:
    return [path[:at] for at, character in enumerate(path) if character == "/"]


def _move_index(repo: Repo, old: str, new: str) -> None:
    """Git's two-way merge changes only the entries that differ, and fails if someone has staged one meanwhile."""
    git(repo.root, "read-tree", "-m", "-i", old, new)


def _tell(workspace: Workspace, caller: Actor, synced: Synced, concerned: Mapping[Actor, list[str]]) -> None:
    if synced.method == Method.MERGE:
        makers.record(workspace, synced.after, [caller], workspace.repo.branch())
    ref_scan.catch_up(workspace)
    details = {"upstream": synced.upstream, "method": str(synced.method), "commit": synced.after}
    journal.record(workspace, "sync", caller, paths=list(synced.paths[:100]), **details)
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        for actor, paths in concerned.items():
            if actor.key != caller.key:
                text = (
                    f"{caller.shown} brought in {printable(synced.upstream)}, which changed {listing(paths)}. "
                    "Every uncommitted line is still there. Read those files again before you edit them."
                )
                alerts.send_all(transaction, [alerts.Message(actor, text, can_wait=True)])
