"""The steps of a shell command that would act on HEAD's branch, though the caller works for another."""

import re
from collections.abc import Iterator, Sequence

from dibs.agents.identity import Actor
from dibs.applied import record, state
from dibs.applied.record import Applied, Branch
from dibs.branches import published, push_forecast
from dibs.git import operations
from dibs.git.config import Config
from dibs.guards import own_branch
from dibs.guards.objection import Objection
from dibs.shell import ref_steps as steps
from dibs.workspace import Workspace

_BELOW_HEAD = re.compile(r"(?:HEAD|@)([~^][~^\d]*)")


def objections(
    workspace: Workspace, caller: Actor, command: str, changes: Sequence[steps.RefChange]
) -> Iterator[Objection]:
    """``changes`` are the command's steps in this checkout. For an agent on HEAD's branch, no git is started."""
    repo, chosen = workspace.repo, None
    for change in changes:
        if isinstance(change, steps.Switch):
            return  # the command says itself which branch it means
        if isinstance(change, steps.ChooseBranch):
            chosen = change.name
        elif _goes_by_head(change) and not operations.operation(repo):
            own, head = _own_branch(workspace, caller, chosen), repo.branch()
            if own and own.name != head and (found := _check(workspace, own, head, change, command)):
                yield found


def _goes_by_head(change: steps.RefChange) -> bool:
    if isinstance(change, steps.MakeCommit):
        return change.is_git_commit
    if isinstance(change, steps.Reset):
        return bool(_BELOW_HEAD.fullmatch(change.target))
    return isinstance(
        change, steps.Push | steps.OpenPullRequest | steps.Merge | steps.Rebase | steps.ApplyCommits
    )


def _own_branch(workspace: Workspace, caller: Actor, chosen: str | None) -> Branch | None:
    """``chosen`` is the branch that an earlier step of the command has named, which may not exist yet."""
    stored = record.read(workspace) or Applied()
    if chosen:
        return stored.named(chosen) or Branch(chosen)
    if not stored.branch_of(caller):
        return None
    applied = state.load(workspace)  # git may have renamed or deleted it
    branch = applied.named(applied.branch_of(caller))
    return branch if branch and branch.tip else None


def _check(
    workspace: Workspace, own: Branch, head: str, change: steps.RefChange, command: str
) -> Objection | None:
    match change:
        case steps.MakeCommit():
            return own_branch.check_commit(own, head, change, command)
        case steps.ApplyCommits():
            return own_branch.check_applying(own, head, change, command)
        case steps.OpenPullRequest(base):
            remote, _, on_remote = own.parent.partition("/")
            below = on_remote if remote in Config(workspace.repo).remotes() else own.parent
            return own_branch.check_pull_request(own, head, base or below, command)
        case steps.Push(refspecs=refspecs):
            config = Config(workspace.repo)
            if any(each.source in ("HEAD", "@") for each in push_forecast.updates(change, config, head, ())):
                named = (each.lstrip("+").partition(":") for each in refspecs)
                destination = next((there for source, _, there in named if source in ("HEAD", "@")), "")
                remote = push_forecast.remote_of(change, config, head)
                return own_branch.check_push(own, head, change, remote, destination, command)
        case steps.Reset(target) | steps.Rebase(target, "") if below_head := _BELOW_HEAD.fullmatch(target):
            return own_branch.check_rewriting(own, head, below_head[1], command)
        case steps.Rebase(upstream, onto):
            flags = _sync_flags(workspace, own, head, onto or upstream)
            return own_branch.check_catching_up(own, head, "rebase", flags, command)
        case steps.Merge(revisions) if own.name not in revisions:  # else it means to land its branch
            flags = _sync_flags(workspace, own, head, revisions[0])
            return own_branch.check_catching_up(own, head, "merge into", flags, command)
    return None


def _sync_flags(workspace: Workspace, own: Branch, head: str, revision: str) -> tuple[str, ...]:
    """With which ``dibs sync`` brings that revision into the caller's branch."""
    config = Config(workspace.repo)
    remote = published.counterpart(workspace.repo, config, own.name, own.parent)
    if revision in ("@{upstream}", "@{u}", "FETCH_HEAD", remote and remote.name):
        return ()
    base = own.parent or head
    is_its_base = revision in (base, *(f"{each}/{base}" for each in config.remotes()))
    return ("--rebase",) if is_its_base else ("--onto", revision)
