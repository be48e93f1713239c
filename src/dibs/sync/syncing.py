"""``dibs sync`` as its callers see it: a sync, and the way through a conflict between commits."""

from dataclasses import replace

from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Branch
from dibs.branches import commits
from dibs.errors import DibsError
from dibs.git import ancestry
from dibs.git.config import Config
from dibs.ownlines.branch import changing, copying, switching
from dibs.ownlines.branch.copying import CopyFailed
from dibs.sync import branch_moves, conflict_report, new_head, resolution
from dibs.sync.branch_moves import BranchChange, BranchConflict
from dibs.sync.conflict_report import SyncConflict
from dibs.sync.new_head import Conflicted, NewHead
from dibs.sync.outcome import Synced
from dibs.sync.pull import HeadConflict, Pull, SyncRequest
from dibs.sync.resolution import Resolution, Unresolved
from dibs.sync.upstream import Method, Upstream
from dibs.text import listing, printable
from dibs.worklog import writer
from dibs.worklog.writer import Job, RefUpdate
from dibs.workspace import Workspace

_HAS_MOVED = "commits that were made meanwhile conflict too; run `dibs sync --abort`, and then sync again"


def sync(workspace: Workspace, caller: Actor, request: SyncRequest) -> Synced:
    """Raises ``SyncConflict``, with nothing changed, if commits or anyone's uncommitted lines conflict."""
    pull = Pull(workspace, caller, request)
    try:
        return pull.run()
    except HeadConflict as conflict:
        if not request.resolve:
            raise conflict_report.of_commits(
                workspace, conflict.head, conflict.source, conflict.cause
            ) from None
        wanted = Resolution(conflict.as_rebase(workspace), conflict.method == Method.MERGE, request.ref)
    except BranchConflict as conflict:
        if not pull.rebases_branch:
            raise conflict_report.of_review(workspace, caller, conflict) from None
        wanted = Resolution(conflict.rebase, False, request.ref, moves_branch=conflict.is_a_review)
    try:
        begun = resolution.begin(workspace, pull.config, wanted)
    except Unresolved as conflict:
        raise conflict_report.of_resolution(workspace, caller, conflict) from None
    return _finish(workspace, caller, begun)  # git can follow a rename, and has merge drivers


def resume(workspace: Workspace, caller: Actor, branch: str = "") -> Synced:
    """Finish the sync whose conflict has been resolved. It may be run in the private tree itself."""
    found = _under_way(workspace, caller, branch)
    return _finish(workspace.at_root(found.checkout) or workspace, caller, found)


def abort(workspace: Workspace, caller: Actor, branch: str = "") -> str:
    """Delete the private tree. Returns its path."""
    found = _under_way(workspace, caller, branch)
    resolution.discard(workspace.at_root(found.checkout) or workspace, found)
    return found.root


def _under_way(workspace: Workspace, caller: Actor, branch: str) -> Resolution:
    every, root = resolution.under_way(workspace), workspace.repo.root
    if inside := [each for each in every if each.root == root]:
        return inside[0]
    here = {each.rebase.branch or workspace.repo.branch(): each for each in every if each.checkout == root}
    own = state.branch_of(workspace, state.load(workspace), caller)
    if found := here.get(branch) if branch else here.get(own) or here.get(workspace.repo.branch()):
        return found
    others = (
        f"; for that of {listing(here)}, add `--branch NAME`"
        if here
        else "; `dibs sync --resolve` starts one"
    )
    raise DibsError(f"no conflict of {printable(branch) or 'yours'} is being resolved{others}")


def _finish(workspace: Workspace, caller: Actor, found: Resolution) -> Synced:
    try:
        commit = resolution.finish(workspace.repo, Config(workspace.repo), found)
    except Unresolved as conflict:
        raise conflict_report.of_resolution(workspace, caller, conflict) from None
    if not found.rebase.branch:
        pull = Pull(workspace, caller, SyncRequest(found.ref, branch=workspace.repo.branch()))
        synced = pull.run(lambda head: _resolved_head(workspace, pull, found, commit, head))
        resolution.discard(workspace, found)
        return synced
    # The branch moves first and alone, or two branches that both conflict would wait for each other.
    moved = changing.retried(lambda: _move_branch(workspace, caller, found, commit))
    resolution.discard(workspace, found)
    try:
        synced = sync(workspace, caller, SyncRequest(found.ref, found.moves_branch or None, moved.name))
    except SyncConflict as conflict:
        text = f"{moved.describe()} The files cannot follow yet.\n{conflict}"
        raise SyncConflict(text, conflict.upstream, conflict.conflicts, conflict.tree) from None
    return replace(synced, branches=[moved, *synced.branches])


def _resolved_head(
    workspace: Workspace, pull: Pull, found: Resolution, commit: str, head: str
) -> tuple[Method, NewHead]:
    if not found.is_merge:
        return Method.REBASE, NewHead(_with_later_commits(workspace, found, commit, head))
    if head == found.rebase.tip:
        return Method.MERGE, NewHead(commit)
    try:
        return Method.MERGE, new_head.merge(workspace.repo, pull.settings, head, Upstream(commit, commit))
    except Conflicted:
        raise DibsError(_HAS_MOVED) from None


def _move_branch(workspace: Workspace, caller: Actor, found: Resolution, commit: str) -> BranchChange:
    repo, rebase = workspace.repo, found.rebase
    applied = switching.knowing(repo, state.load(workspace), rebase.branch)
    was = applied.named(rebase.branch) or Branch()
    branch = replace(was, tip=_with_later_commits(workspace, found, commit, was.tip), parent=rebase.parent)
    moved = RefUpdate(was.ref, was.tip, branch.tip)
    message = f"rebase (dibs sync): onto {rebase.onto_name}"
    writer.run(
        workspace, caller, Job("sync", refs=[moved], message=message, applied=applied.with_branches([branch]))
    )
    push = branch_moves.force_push(workspace, Config(repo), branch)
    return BranchChange(branch.name, "rebased", was.tip, branch.tip, rebase.onto_name, push)


def _with_later_commits(workspace: Workspace, found: Resolution, commit: str, tip: str) -> str:
    """The branch may have gained commits while its conflict was being resolved."""
    repo = workspace.repo
    if not tip or not ancestry.is_ancestor(repo, found.rebase.tip, tip):
        raise DibsError(
            "the branch has been rewritten meanwhile; run `dibs sync --abort`, and then sync again"
        )
    later = commits.listed(repo, [tip], [found.rebase.tip], ["--topo-order"])
    try:
        return copying.copied(repo, list(later)[::-1], commit)
    except CopyFailed:
        raise DibsError(_HAS_MOVED) from None
