"""``dibs sync``: make the commits that ``git pull`` would, then carry everyone's uncommitted work onto them.

Both are worked out first, and one job of the writer then changes the files, the index and the branch.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import journal, limits
from dibs.agents.identity import Actor
from dibs.branches import checkouts, commits, makers, ref_scan
from dibs.branches.refs import DETACHED, HEADS
from dibs.conflicts import merge_tree
from dibs.errors import DibsError, StoreUnavailable
from dibs.git import operations
from dibs.git.blobs import Difference
from dibs.git.config import Config
from dibs.git.index import tree_of
from dibs.git.repo import Repo
from dibs.git.run import LAZY_FETCH, complaint, messages, run_git, try_git
from dibs.git.status import commit_of
from dibs.inbox import alerts
from dibs.ownlines.commit.user_hooks import UserHooks
from dibs.store.records import Json
from dibs.sync import git_hooks, new_head, upstream
from dibs.sync.carry.plan import plan
from dibs.sync.conflict_report import SyncConflict, of_commits, of_uncommitted_work
from dibs.sync.new_head import Conflicted, NewHead
from dibs.sync.upstream import Method, PullSettings, Upstream
from dibs.text import clip, count, listing, printable
from dibs.worklog import writer
from dibs.worklog.storage import disk
from dibs.worklog.writer import Job, RefUpdate, Stale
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
    output: str = ""  # what git's hooks printed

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
        changed = f"{count(len(self.paths), 'file')} changed"
        if self.paths:
            changed += f": {listing(self.paths)}"
        return f"{done[self.method]} {name}; HEAD is now {commits.short(self.after)}. {changed}."


def sync(workspace: Workspace, caller: Actor, ref: str = "", rebase: bool | None = None) -> Synced:
    """Raises ``SyncConflict`` with nothing changed, if the commits or anyone's uncommitted lines conflict."""
    repo, config = workspace.repo, Config(workspace.repo)
    merge_tree.version(repo.root, "`dibs sync`")
    operations.require_none_in_progress(repo, "sync")
    settings, source = PullSettings(config, repo.branch(), rebase), upstream.fetch(repo, config, ref)
    ref_scan.catch_up(workspace)
    made: dict[str, tuple[Method, NewHead]] = {}  # by HEAD, so that a mere save runs no hook twice
    for _ in range(_ATTEMPTS):
        if (head := commit_of(repo.root, "HEAD")) not in made:
            try:
                made[head] = _make_commits(workspace, settings, head, source)
            except DibsError:
                if commit_of(repo.root, "HEAD") == head:
                    raise
                continue  # a neighbour's commit got in git's way
        method, new = made[head]
        if new.commit == head:
            return Synced(source.name, Method.NONE, head, head)
        try:
            synced = _move(
                workspace, caller, source, Synced(source.name, method, head, new.commit), new, settings
            )
        except Stale:
            continue
        return _follow_up(repo, settings, source, synced, new)
    raise DibsError("the checkout kept changing meanwhile, and nothing was synced; try again")


def _make_commits(
    workspace: Workspace, settings: PullSettings, head: str, source: Upstream
) -> tuple[Method, NewHead]:
    method = upstream.method_for(workspace.repo, settings, head, source)
    if method in (Method.NONE, Method.FAST_FORWARD):
        return method, NewHead(head if method == Method.NONE else source.commit)
    make = new_head.merge if method == Method.MERGE else new_head.rebase
    try:
        return method, make(workspace.repo, settings, head, source)
    except Conflicted as conflict:
        raise of_commits(workspace, head, source, conflict) from None


def _move(
    workspace: Workspace,
    caller: Actor,
    source: Upstream,
    synced: Synced,
    new: NewHead,
    settings: PullSettings,
) -> Synced:
    """Change the files, the index and the refs, and tell those concerned. The result has the paths."""
    repo, head = workspace.repo, synced.before
    # A reference-transaction hook sees the name, and git's rebase gives the branch's.
    by_name = synced.method == Method.REBASE and settings.branch != DETACHED
    refs = [RefUpdate(HEADS + settings.branch if by_name else "HEAD", head, new.commit), *new.branches]
    if head:
        refs.append(RefUpdate("ORIG_HEAD", None, head))
    with plan(workspace, caller, tree_of(repo, head), new.commit) as carried:
        if carried.clashes:
            raise of_uncommitted_work(workspace, caller, source, carried.clashes)
        synced = replace(synced, paths=sorted(carried.files))
        concerned = checkouts.users_of(workspace, synced.paths)
        job = Job(
            "sync",
            files=carried.files,
            index=carried.index,
            skip_worktree=carried.skip_worktree,
            refs=refs,
            message=f"pull (dibs sync): {synced.method} {source.name}",
            head=head,
            branch=settings.branch,
        )
        writer.run(workspace, caller, job)
    _update_submodule_folders(workspace, carried.index)
    _tell(workspace, caller, synced, concerned)
    return synced


def _update_submodule_folders(workspace: Workspace, entries: Mapping[str, Difference]) -> None:
    """As in git, a new submodule gets an empty folder, and a removed one loses its folder only if that is empty."""
    for path, entry in entries.items():
        place = Place(workspace, path)
        with suppress(OSError):
            if entry.new.is_submodule and not disk.is_behind_a_link(place):
                os.makedirs(place.file)
            elif entry.old.is_submodule and not entry.new and not disk.is_behind_a_link(place):
                os.rmdir(place.file)


def _follow_up(repo: Repo, settings: PullSettings, source: Upstream, synced: Synced, new: NewHead) -> Synced:
    """What ``git pull`` does once the branch has moved. As there, a hook that fails now changes nothing."""
    hooks = UserHooks.of(repo)
    if synced.method == Method.REBASE:
        ran = [git_hooks.run(hooks, "post-checkout", synced.before, source.commit, "1")]
        if new.rewritten:
            try_git(repo.root, "notes", "copy", "--for-rewrite=rebase", stdin=new.rewritten)
            ran.append(git_hooks.run(hooks, "post-rewrite", "rebase", stdin=new.rewritten))
    else:
        ran = [git_hooks.run(hooks, "post-merge", "0")] if synced.before else []
    if settings.config.is_on("submodule.recurse"):
        command = ("submodule", "update", "--recursive", "--rebase" if settings.rebases else "--checkout")
        if (done := run_git(repo.root, *command, env=LAZY_FETCH, timeout=limits.HOUR)).returncode:
            raise DibsError(
                f"{synced.describe()} But updating the submodules failed: {clip(complaint(done), 300)}\n"
                "Run `dibs sync COMMIT` in the submodule, with the commit that `git ls-tree HEAD PATH` shows."
            )
    return replace(synced, output="\n".join(filter(None, [new.output, *map(messages, ran)])))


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
