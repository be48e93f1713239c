"""``dibs sync``: make the commits that ``git pull`` would, then carry the branches and everyone's lines onto them.

All of it is worked out first, and one job of the writer then changes the files, the index and the refs.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Applied, Branch
from dibs.branches import commits, makers, published, ref_scan
from dibs.branches.refs import DETACHED, HEADS
from dibs.conflicts import merge_tree
from dibs.errors import DibsError
from dibs.git import operations
from dibs.git.ancestry import commit_of
from dibs.git.config import Config
from dibs.git.run import LAZY_FETCH, complaint, messages, run_git, try_git
from dibs.ownlines.branch import destination, switching
from dibs.ownlines.commit.user_hooks import UserHooks
from dibs.sync import checkout_move, git_hooks, new_head, outcome, upstream
from dibs.sync.branch_moves import BranchConflict, BranchMoves, PlannedRebase
from dibs.sync.new_head import Conflicted, NewHead
from dibs.sync.outcome import Synced
from dibs.sync.upstream import Method, PullSettings, Upstream
from dibs.text import clip
from dibs.worklog.writer import Job, RefUpdate, Stale
from dibs.workspace import Workspace

_ATTEMPTS = 5

MakeHead = Callable[[str], tuple[Method, NewHead]]  # from HEAD's commit


@dataclass(frozen=True)
class SyncRequest:
    ref: str = ""  # in place of HEAD's upstream
    rebase: bool | None = (
        None  # for a caller with a branch, True moves that branch, and HEAD goes by git's settings
    )
    branch: str = ""  # in place of the caller's
    onto: str = ""  # the branch's new base, in place of the one that it has
    resolve: bool = False  # leave a conflict between commits in a private tree


class HeadConflict(Exception):
    """HEAD's own commits conflict with upstream."""

    def __init__(self, head: str, source: Upstream, method: Method, cause: Conflicted) -> None:
        self.head, self.source, self.method, self.cause = head, source, method, cause

    def as_rebase(self, workspace: Workspace) -> PlannedRebase:
        limit = upstream.rebase_limit(workspace.repo, self.head, self.source)
        own = commits.listed(workspace.repo, [self.head], [limit], ["--topo-order", "--no-merges"])
        picks = tuple(each.id for each in reversed(own)) if self.method == Method.REBASE else ()
        return PlannedRebase("", self.head, picks, self.source.commit, self.source.name)


class Pull:
    """It fetches as it is made."""

    def __init__(self, workspace: Workspace, caller: Actor, request: SyncRequest) -> None:
        self._workspace, self._repo, self._caller, self._request = workspace, workspace.repo, caller, request
        self.config = Config(self._repo)
        merge_tree.version(self._repo.root, "`dibs sync`")
        operations.require_none_in_progress(self._repo, "sync")
        applied = state.load(workspace)
        self._branch = self._branch_in(applied)
        self.rebases_branch = bool(self._branch and (request.rebase or request.onto or request.resolve))
        flag = None if self._branch and request.rebase else request.rebase
        self.settings = PullSettings(self.config, self._repo.branch(), flag)
        self.source = self._fetch(applied)
        ref_scan.catch_up(workspace)

    def run(self, make_head: MakeHead | None = None) -> Synced:
        """Raises ``HeadConflict``, ``BranchConflict`` or ``SyncConflict``, with nothing changed."""
        made: dict[str, tuple[Method, NewHead]] = {}  # by HEAD, so that a mere save runs no hook twice
        for _ in range(_ATTEMPTS):
            if (head := commit_of(self._repo.root, "HEAD")) not in made:
                try:
                    made[head] = (make_head or self._make_head)(head)
                except (DibsError, HeadConflict):
                    if commit_of(self._repo.root, "HEAD") == head:
                        raise
                    continue  # a neighbour's commit got in git's way
            try:
                synced = self._move(head, *made[head])
            except Stale:
                continue
            return synced if synced.method == Method.NONE else self._follow_up(synced, made[head][1])
        raise DibsError("the checkout kept changing meanwhile, and nothing was synced; try again")

    def _branch_in(self, applied: Applied) -> str:
        name = self._request.branch or state.branch_of(self._workspace, applied, self._caller)
        if name in ("", self._repo.branch()):
            if self._request.onto:
                raise DibsError("--onto moves a branch other than HEAD's; name one with --branch")
            return ""
        if self._request.branch and not commit_of(self._repo.root, HEADS + name):
            raise DibsError(f"there is no branch {name[:200]!r}; see `git branch`")
        destination.require_not_checked_out(self._repo, name)
        return name

    def _fetch(self, applied: Applied) -> Upstream:
        """With branches there is something to do even if HEAD has no upstream."""
        parent = (applied.named(self._branch) or Branch()).parent
        remote = (
            published.counterpart(self._repo, self.config, self._branch, parent) if self._branch else None
        )
        if remote and self._request.ref == remote.name:  # it means the reviews, and not to merge the branch
            self._request = replace(self._request, ref="")
        has_upstream = self._request.ref or self.config.get(f"branch.{self.settings.branch}.merge")
        if has_upstream or not (applied.branches or self._branch) or not applied.head:
            source = upstream.fetch(self._repo, self.config, self._request.ref)
        else:
            source = Upstream(self.settings.branch, applied.head)
        if remote:
            upstream.fetch_branch(self._repo, self.config, remote, source)
        return source

    def _make_head(self, head: str) -> tuple[Method, NewHead]:
        is_its_own = self.source.name == self.settings.branch and not self._request.ref
        method = (
            Method.NONE if is_its_own else upstream.method_for(self._repo, self.settings, head, self.source)
        )
        if method in (Method.NONE, Method.FAST_FORWARD):
            return method, NewHead(head if method == Method.NONE else self.source.commit)
        make = new_head.merge if method == Method.MERGE else new_head.rebase
        try:
            return method, make(self._repo, self.settings, head, self.source)
        except Conflicted as conflict:
            raise HeadConflict(head, self.source, method, conflict) from None

    def _move(self, head: str, method: Method, new: NewHead) -> Synced:
        workspace, name = self._workspace, self.source.name
        before = state.load(workspace, head)
        if self._request.branch and self._branch:
            before = switching.knowing(self._repo, before, self._branch)
        moves = self._branch_moves(before, new.commit)
        after, method = moves.finish(), Method.NONE if new.commit == head else method
        synced = Synced(name, method, head, new.commit, branches=moves.changes)
        if after == before:
            return synced
        moved = {each.name for each in moves.refs}
        refs = [
            *self._head_refs(head, method, new),
            *moves.refs,
            *(each for each in new.branches if each.name not in moved),
        ]
        message = f"pull (dibs sync): {method} {name}" if method != Method.NONE else "dibs sync"
        job = Job("sync", refs=refs, message=message, head=head, branch=self.settings.branch)
        paths = checkout_move.run(workspace, self._caller, name, before, after, list(moves.merged), job)
        has_lost_branch = before.branch_of(self._caller) and not after.branch_of(self._caller)
        synced = replace(synced, paths=paths, back_on=self.settings.branch if has_lost_branch else "")
        if method == Method.MERGE:
            makers.record(workspace, new.commit, [self._caller], self._repo.branch())
        moves.note_merges()
        ref_scan.catch_up(workspace)
        outcome.tell(workspace, self._caller, synced, before)
        return synced

    def _branch_moves(self, before: Applied, head: str) -> BranchMoves:
        moves = BranchMoves(self._workspace, self.config, self._caller, before, head, self.source.name)
        moves.clear_merged()
        if self._branch and self._branch not in moves.merged:
            try:
                moves.bring_in_reviews(self._branch)
            except BranchConflict as conflict:
                conflict.is_a_review = True
                raise
        if self.rebases_branch:
            moves.rebase(self._branch, self._request.onto)
        return moves

    def _head_refs(self, head: str, method: Method, new: NewHead) -> list[RefUpdate]:
        if method == Method.NONE:
            return []
        # A reference-transaction hook sees the name, and git's rebase gives the branch's.
        by_name = method == Method.REBASE and self.settings.branch != DETACHED
        moved = RefUpdate(HEADS + self.settings.branch if by_name else "HEAD", head, new.commit)
        return [moved, RefUpdate("ORIG_HEAD", None, head)] if head else [moved]

    def _follow_up(self, synced: Synced, new: NewHead) -> Synced:
        """What ``git pull`` does once the branch has moved. As there, a hook that fails now changes nothing."""
        repo, hooks = self._repo, UserHooks.of(self._repo)
        if synced.method == Method.REBASE:
            ran = [git_hooks.run(hooks, "post-checkout", synced.before, self.source.commit, "1")]
            if new.rewritten:
                try_git(repo.root, "notes", "copy", "--for-rewrite=rebase", stdin=new.rewritten)
                ran.append(git_hooks.run(hooks, "post-rewrite", "rebase", stdin=new.rewritten))
        else:
            ran = [git_hooks.run(hooks, "post-merge", "0")] if synced.before else []
        if self.config.is_on("submodule.recurse"):
            command = (
                "submodule",
                "update",
                "--recursive",
                "--rebase" if self.settings.rebases else "--checkout",
            )
            if (done := run_git(repo.root, *command, env=LAZY_FETCH, timeout=limits.HOUR)).returncode:
                raise DibsError(
                    f"{synced.describe()} But updating the submodules failed: {clip(complaint(done), 300)}\n"
                    "Run `dibs sync COMMIT` in the submodule, with the commit that `git ls-tree HEAD PATH` shows."
                )
        return replace(synced, output="\n".join(filter(None, [new.output, *map(messages, ran)])))
