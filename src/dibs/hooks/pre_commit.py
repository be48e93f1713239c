"""The commit hook: claims, others' work, shared history, and a lock around hooks that hide edits."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from dibs import journal, limits
from dibs.agents import callers, calls, idleness
from dibs.agents.calls import Locks, OpenCall
from dibs.agents.identity import Actor
from dibs.branches import accidental_reverts, ref_scan, reverted_lines
from dibs.branches.reverted_lines import Proposal
from dibs.claims import claiming, leases, shared_files
from dibs.claims.lease import Conflict, Lease, describe_all, wait_or_ask
from dibs.errors import StoreUnavailable
from dibs.events import Session, Verdict
from dibs.git import operations
from dibs.git.ancestry import commit_of
from dibs.git.repo import Repo
from dibs.guards.objection import Objection
from dibs.hooks.checks import hook_managers, ref_commands, staged_work
from dibs.hooks.checks.refusals import CallStamp, Refusals
from dibs.inbox import alerts
from dibs.ownlines.commit import announcement
from dibs.ownlines.commit.announcement import Announcement
from dibs.system import paths, process
from dibs.system.environment import Env
from dibs.worklog.record import edit_locks, tracking
from dibs.worklog.record.recording import Recorder
from dibs.workspace import Workspace


def committer(workspace: Workspace, name: str | None, sessions: Sequence[Session]) -> tuple[Actor, bool]:
    """Who is committing, and whether that is certain."""
    try:
        actor = callers.of_command(workspace, name, sessions, ["commit"], strict=True)
    except callers.AmbiguousCaller:
        return callers.of_command(workspace, name, sessions, ["commit"], strict=False), False
    return actor, bool(actor.session or actor.named)


def check(
    workspace: Workspace, actor: Actor, env: Mapping[str, str], delivery: str, *, known: bool
) -> Verdict:
    """``delivery`` is as in ``Event``."""
    if env.get("DIBS_SKIP", "0") not in ("", "0"):
        journal.record(workspace, "skip", actor)
        return Verdict()
    index = {"GIT_INDEX_FILE": os.path.abspath(env["GIT_INDEX_FILE"])} if env.get("GIT_INDEX_FILE") else {}
    own_lines = announcement.announced(env)
    actors, known = (own_lines.actors, True) if own_lines else ((actor,), known)
    for holding in workspace.with_superprojects():
        view = holding.store.snapshot()
        others = [
            lease
            for lease in leases.live(holding, view)
            if not any(_passes(holding, lease, each, known=known) for each in actors)
        ]
        if others and (conflicts := _conflicts(workspace.repo, index, holding, others, own_lines)):
            warns = workspace.relaxed_by(time.time()) is not None
            _record(holding, actors[0], conflicts, "warn" if warns else "block")
            idle = idleness.warnings(holding, (each.holder.owner for each in conflicts))
            verdict = _verdict(conflicts, view.now, idle, warns=warns, is_staged=not own_lines)
            if own_lines and verdict.refusal:
                announcement.refuse(env, verdict.refusal, [each.pattern for each in conflicts])
            return verdict
    if own_lines:
        return Verdict()
    return _check_others_work(workspace, actor, index.get("GIT_INDEX_FILE", ""), delivery, known=known)


def _check_others_work(
    workspace: Workspace, actor: Actor, index_file: str, delivery: str, *, known: bool
) -> Verdict:
    """A commit that was refused once before its command ran is not refused again here."""
    ref_scan.catch_up(workspace)
    refusals = Refusals(
        workspace, actor, CallStamp(delivery), warn_only=workspace.relaxed_by(time.time()) is not None
    )
    staged = staged_work.review(workspace, actor, index_file, refusals, known=known)
    objections = [
        staged.objection if actor.session else None,
        *_history_objections(workspace, actor, index_file),
    ]
    if refusal := refusals.refuse(objections):
        return Verdict(refusal=f"dibs: {refusal}")
    alerts.send_locally(workspace, staged.notices)
    notices = filter(None, [*refusals.notices, "" if actor.session else staged.warning])
    return Verdict(context="\n".join(f"dibs: {notice}" for notice in notices))


def _history_objections(workspace: Workspace, actor: Actor, index_file: str) -> list[Objection | None]:
    repo = workspace.repo
    if operations.operation(repo) or not (head := commit_of(repo.root, "HEAD")):
        return []
    folder, name = os.path.split(paths.real(index_file or os.path.join(repo.git_dir, "index")))
    is_shared = folder == repo.git_dir and re.fullmatch(r"index(\.lock)?|next-index-\d+\.lock", name)
    proposal = Proposal(
        head,
        reverted_lines.staged_changes(repo, head, index_file),
        accidental_reverts.drift_of(workspace, head),
    )
    taken_back = ref_commands.check_commit(
        workspace, actor, proposal, "" if is_shared else index_file.removesuffix(".lock")
    )
    return [ref_commands.check_branch(workspace, actor), *taken_back]


def _passes(workspace: Workspace, lease: Lease, actor: Actor, *, known: bool) -> bool:
    made_here = (lease.worktree, lease.machine) == (workspace.repo.root, workspace.machine)
    its_session = bool(actor.session) and lease.session == actor.session
    could_be_its_own = not known and (its_session or (made_here and not lease.named))
    return could_be_its_own or leases.lets_in(workspace, lease, actor)


def _conflicts(
    repo: Repo, index: Env, holding: Workspace, held: list[Lease], own_lines: Announcement | None
) -> list[Conflict]:
    """``holding`` has the claims: it is the repository of the commit, or has that as a submodule."""
    folder = paths.relative(repo.root, holding.repo.root)
    committed = own_lines.paths if own_lines else operations.staged(repo, index)
    staged = {f"{folder}/{path}".lstrip("/"): path for path in committed}
    claimable = [path for path in staged if not shared_files.is_shared(holding, path)]
    found = [
        Conflict(path, lease) for lease in held for path in claimable if lease.covers(path, holding.fold)
    ]
    carried = (
        operations.carried(repo, index, {staged[each.pattern] for each in found})
        if found and not own_lines
        else set()
    )
    return [each for each in found if staged[each.pattern] not in carried]


def _record(workspace: Workspace, actor: Actor, conflicts: list[Conflict], event: str) -> None:
    with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
        details = {"paths": [each.pattern for each in conflicts[:100]], "held_by": conflicts[0].holder.agent}
        journal.add(transaction, event, actor, by="commit", **details)
        claiming.tell_holders(transaction, actor, conflicts, "tried to commit")


def _verdict(
    conflicts: list[Conflict], now: float, idle: list[str], *, warns: bool, is_staged: bool
) -> Verdict:
    lines = "\n".join(f"  {line}" for line in describe_all(conflicts, now, most=20))
    if warns:
        return Verdict(context=f"dibs: warning: this commit touches files that others have claimed:\n{lines}")
    how = "`git restore --staged PATH` keeps your changes" if is_staged else "name the other paths"
    heading = "dibs: this commit touches files that others have claimed:"
    return Verdict(
        refusal="\n".join([heading, lines, f"Leave them out ({how}), {wait_or_ask(conflicts)}", *idle])
    )


def hold_checkout(workspace: Workspace, actor: Actor, pid: int) -> None:
    """Keep others' edits out until that process is gone, and keep what they have written so far."""
    token = process.identify(pid) if process.SHELL_KNOWS_PIDS else ""
    if not token or not hook_managers.hides_unstaged_edits(workspace.repo):
        return
    holder = replace(actor, process=token)
    hold = OpenCall(actor.key + calls.id_suffix(token), holder, locks=Locks(checkout=workspace.repo.root))
    tracking.keep_staged(tracking.track_checkout(Recorder(workspace, actor)))
    if edit_locks.open_call(workspace, hold, limits.EDIT_LOCK_WAIT):
        edit_locks.open_call(workspace, hold, 0, anyway=True)
