"""What one shell command would do to the commits, branches and worktrees that others count on."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.branches import (
    accidental_reverts,
    checkouts,
    dropped_commits,
    makers,
    ref_forecast,
    ref_scan,
    refs,
    reverted_lines,
    unpublished,
)
from dibs.branches.ref_forecast import RefForecast
from dibs.branches.reverted_lines import Drift, Proposal
from dibs.conflicts.scratch import scratch_for
from dibs.git import operations
from dibs.git.ancestry import commit_of
from dibs.git.repo import enclosing
from dibs.git.run import GitError
from dibs.git.status import GitStatus
from dibs.guards import shared_history
from dibs.guards.objection import Objection
from dibs.hooks.checks import own_branch
from dibs.shell import ref_steps as steps
from dibs.shell.scope import known
from dibs.system import paths
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Step:
    """A ``RefStep``, with the checkout that it runs in."""

    workspace: Workspace
    cwd: str
    change: steps.RefChange
    delayed: bool = False
    status: GitStatus | None = None  # of that checkout, if it has just been read


def located(workspace: Workspace, found: Sequence[steps.RefStep]) -> list[Step]:
    """Each step with its checkout. A step whose folder does not exist yet, or is in no repository, is left out."""
    folders = ((paths.real(step.cwd), step) for step in found)
    return [
        Step(workspace.at(repo), folder, step.change, step.delayed)
        for folder, step in folders
        if os.path.isdir(folder) and (repo := next(enclosing(folder), None))
    ]


def objections(
    workspace: Workspace, caller: Actor, command: str, planned: Sequence[Step]
) -> list[Objection | None]:
    """The objections to the steps that run in this workspace's repository. A command with none starts no git."""
    ref_scan.catch_up(workspace)
    found: list[Objection | None] = []
    if planned:
        review = _Review(workspace, caller, command, planned)
        for check in (review.wrong_branch, review.worktrees_and_operations, review.refs, review.first_commit):
            with suppress(GitError):  # git will refuse the command too
                found += check()
    return found


def check_commit(
    workspace: Workspace, committer: Actor, proposal: Proposal, index_file: str
) -> list[Objection]:
    """What a commit takes back by accident. ``index_file`` is its private index, if it has one."""
    found = accidental_reverts.accidents(workspace, committer, proposal, own_index=bool(index_file))
    known_makers = makers.load(workspace.local.snapshot())
    by_id = {
        commit.id: made.makers
        for each in found
        for commit in each.commits
        if (made := known_makers.of(commit))
    }
    return [shared_history.check_taking_back(each, by_id, proposal.parent, index_file) for each in found]


def check_branch(workspace: Workspace, committer: Actor) -> Objection | None:
    """Whether a commit made now would go to another branch than the committer has worked on."""
    if state.has_own_branch(workspace, committer):  # HEAD's moves are nothing to it
        return None
    checkout = refs.checkout_of(workspace.repo)
    left = checkouts.left_branch(workspace.local.snapshot(), committer, checkout)
    return shared_history.check_commit_after_switch(left, checkout)


class _Review:
    def __init__(self, workspace: Workspace, caller: Actor, command: str, planned: Sequence[Step]) -> None:
        self._workspace, self._caller, self._command, self._steps = workspace, caller, command, planned
        self._view = workspace.local.snapshot()
        self._changes = [step.change for step in planned]

    def wrong_branch(self) -> Iterator[Objection | None]:
        for repo, workspace in {step.workspace.repo: step.workspace for step in self._steps}.items():
            changes = [step.change for step in self._steps if step.workspace.repo == repo]
            yield from own_branch.objections(workspace, self._caller, self._command, changes)

    def worktrees_and_operations(self) -> Iterator[Objection | None]:
        for step in self._steps:
            match step.change:
                case steps.RemoveWorktree(root):
                    residents = self._others(checkouts.residents(self._view, root))
                    yield shared_history.check_worktree_removal(root, residents, self._command)
                case steps.Abort() | steps.Reset(mode="hard" | "merge"):
                    yield self._check_abort(step)
                case steps.ChangeIndex(pathspecs):
                    accidental_reverts.note_named(step.workspace, self._caller, step.cwd, pathspecs)

    def refs(self) -> Iterator[Objection | None]:
        """The objections to how the command will move refs.

        They are foreseen only if another actor has something at stake.
        """
        may_drop = any(map(ref_forecast.may_drop_commits, self._changes)) and makers.any_of_others(
            self._view, [self._caller]
        )
        if not may_drop and not any(self._workers.values()):
            return
        with scratch_for(self._workspace.repo) as scratch:
            repo, now = self._workspace.repo, ref_scan.current_refs(self._workspace)
            expected = RefForecast(repo, now, scratch)
            for step in self._steps:
                expected.take(step.workspace.repo, step.change)
            for switch in expected.switches:
                yield shared_history.check_switch(switch, self._workers[switch.checkout.root], self._command)
            drops = dropped_commits.dropped(repo, self._view, expected.moves(), lambda _: [self._caller])
            yield shared_history.check_drops(drops, self._changes, self._command)
            theirs = unpublished.of_others(repo, self._view, now, expected.published(), [self._caller])
            has_own_branch = state.has_own_branch(self._workspace, self._caller)
            yield shared_history.check_push(theirs, self._command, has_own_branch=has_own_branch)

    def first_commit(self) -> Iterator[Objection | None]:
        """The objections to the command's first commit.

        Later ones cannot be foreseen, and are left to the commit hook.
        """
        for at, step in enumerate(self._steps):
            if isinstance(step.change, steps.MakeCommit):
                earlier = [each for each in self._steps[:at] if each.workspace.repo == step.workspace.repo]
                if not any(isinstance(each.change, steps.Switch | steps.ChooseBranch) for each in earlier):
                    yield check_branch(step.workspace, self._caller)
                index_file = step.change.index_file and os.path.join(step.cwd, step.change.index_file)
                if known(index_file) and (proposal := _proposal(step, step.change, earlier, index_file)):
                    yield from check_commit(step.workspace, self._caller, proposal, index_file)
                return

    def _check_abort(self, step: Step) -> Objection | None:
        checkout = refs.checkout_of(step.workspace.repo)
        # A reset ends a merge or a pick, but a rebase goes on after it.
        ended = (
            step.change.operation
            if isinstance(step.change, steps.Abort)
            else checkout.operation.replace("rebase", "")
        )
        if not (operation := checkouts.operation(self._view, checkout)) or operation.name != ended:
            return None
        owners = (
            self._others(operation.started_by)
            if self._caller.key not in {each.key for each in operation.started_by}
            else []
        )
        return shared_history.check_abort(checkout, owners, operation.incoming, self._command)

    @cached_property
    def _workers(self) -> dict[str, dict[Actor, str]]:
        """In each checkout that is switched, the other actors with the branch that each has worked on."""
        switched = {
            step.workspace.repo: step.workspace
            for step in self._steps
            if isinstance(step.change, steps.Switch)
        }
        found = {}
        for repo, workspace in switched.items():
            checkout = refs.checkout_of(repo)
            found[repo.root] = {
                actor: (checkouts.left_branch(self._view, actor, checkout) or checkout).branch
                for actor in self._others([*checkouts.workers(workspace), *self._beginners(repo.root)])
            }
        return found

    def _beginners(self, root: str) -> list[Actor]:
        """Agents that start together each make a branch before any has edited, and would all end up on the last."""
        if not any(isinstance(each, steps.Switch) and each.new_branch for each in self._changes):
            return []
        neighbours = (
            each for each in checkouts.residents(self._view, root) if each.session != self._caller.session
        )
        return [each for each in neighbours if actors.idle_since(self._view, each) is None]

    def _others(self, actors: Sequence[Actor]) -> list[Actor]:
        return makers.others_among(self._view, actors, [self._caller])


def _proposal(
    step: Step, commit: steps.MakeCommit, earlier: Sequence[Step], index_file: str
) -> Proposal | None:
    """What the commit will hold. None if an earlier step may change the index in a way that is not followed."""
    repo, uses_index = step.workspace.repo, commit.uses_index
    # A private index is often prepared by a script that runs first.
    if (step.delayed and index_file) or not (uses_index or commit.stages) or operations.operation(repo):
        return None
    parent, drift, from_files = step.status.head if step.status else commit_of(repo.root, "HEAD"), None, []
    for each in earlier:
        match each.change:
            case steps.StageFiles(pathspecs):
                from_files.append((each.cwd, pathspecs))
            case steps.Reset(target, "soft" | "mixed" as mode) if known(target) and not drift:
                drift = Drift(parent, commit_of(each.cwd, target), by_reset=True)
                parent = drift.later
                uses_index, from_files = (uses_index, from_files) if mode == "soft" else (False, [])
            case steps.Push() | steps.DeleteRef() | steps.ChooseBranch() | steps.OpenPullRequest():
                continue
            case _:
                return None
    if not parent:
        return None
    if commit.stages:
        staged_earlier = from_files if commit.uses_index else []
        from_files = [*staged_earlier, (step.cwd, commit.stages.pathspecs)]
    may_differ = drift or index_file or not step.status or any(entry.staged for entry in step.status.entries)
    staged = reverted_lines.staged_changes(repo, parent, index_file) if uses_index and may_differ else {}
    return Proposal(parent, staged, drift or accidental_reverts.drift_of(step.workspace, parent), from_files)
