"""A shell command that is about to run: what it writes, which checkouts it reaches, and what git will do there."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from dibs import health
from dibs.agents import calls
from dibs.agents.calls import OpenCall, Running
from dibs.errors import DibsError, StoreUnavailable
from dibs.events import ToolCall, Write
from dibs.git import status
from dibs.git.repo import Repo, enclosing
from dibs.git.run import GitError, GitTimeout
from dibs.guards.objection import Objection
from dibs.hooks import spare_copies
from dibs.hooks.checks import git_discards, git_folder, hook_managers, processes, ref_commands
from dibs.hooks.checks.git_commands import GitReview
from dibs.hooks.checks.ignored_files import IgnoredFilesReview
from dibs.hooks.context import Hook
from dibs.hooks.notices import reduced_protection
from dibs.inbox import alerts
from dibs.shell import reach
from dibs.shell.command import ParsedCommand, parse
from dibs.shell.effects import Effect, GitAction, GitKind
from dibs.shell.reach import Reach
from dibs.shell.ref_steps import RefStep, RemoveWorktree
from dibs.system import paths
from dibs.worklog.record import stashes, tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.workspace import Place, Workspace

_PATHS_TRIED = 50


@dataclass(frozen=True)
class _GitStep:
    workspace: Workspace
    action: GitAction
    writes_before: int  # how many of the command's writes come first


class ShellCommand:
    def __init__(self, hook: Hook, call: ToolCall) -> None:
        self._hook, self._call = hook, call
        self.parsed = parse(call.command, hook.event.cwd, call.dialect)
        self.writes: list[Write] = []
        self._steps: list[_GitStep] = []
        for effect in self.parsed.effects:
            self._note(effect)
        self._visits = [] if self.parsed.only_reads else _other_worktrees(hook.workspace, self.parsed)
        removed = [step.action.cwd for step in self._steps if step.action.kind == GitKind.REMOVE_WORKTREE]
        # To delete a worktree's folder is to remove that worktree.
        self._reach = reach.combined(
            [self.parsed.reach, Reach(git_runs=tuple(("worktree", "remove", root) for root in removed))]
        )
        removals = (RefStep(root, RemoveWorktree(root)) for root in removed)
        self._ref_steps = ref_commands.located(hook.workspace, [*self.parsed.ref_steps, *removals])
        # Its call is opened in these too, so that it is known there who has moved the refs or changed files.
        inner = [] if self.parsed.only_reads else hook.workspace.submodules()
        reached = (*(step.workspace for step in self._ref_steps), *inner)
        others = {each.repo: each for each in reached}.values()
        self.other_repositories = [
            each for each in others if each.state != hook.workspace.state and each.is_in_use()
        ]
        self._visits += self.other_repositories
        self._checkouts: dict[Repo, TrackedCheckout] = {}
        self._reviews: dict[Repo, GitReview] = {}

    def objections(self) -> list[Objection | None]:
        return [*self._git_objections(), *(self._processes.objections() if self._processes else ())]

    @cached_property
    def _processes(self) -> "processes.ProcessReview | None":
        may_matter = self.parsed.kills or self.parsed.package_folders or self.parsed.effects
        return processes.ProcessReview(self._hook, self._call, self.parsed) if may_matter else None

    def _git_objections(self) -> list[Objection | None]:
        """Keep what is uncommitted wherever the command reaches, and then judge its git actions in order."""
        if self.parsed.only_reads:
            return []
        if refusal := next(git_folder.objections(self._hook, self.writes), None):
            return [refusal]
        reached = (*(step.workspace for step in self._steps), *self._visits, self._hook.workspace)
        objections = [self._record(each) for each in {each.repo: each for each in reached}.values()]
        written = [paths.real(write.path) for write in self.writes]
        for step in self._steps:
            if review := self._reviews.get(step.workspace.repo):
                try:
                    objections += review.check(step.action, set(written[: step.writes_before]))
                except GitError:  # git will refuse this part too, and the rest must still be judged
                    continue
        # One that no repetition lifts is reason enough, and the advice of two could be at odds.
        lasting = next((each for each in objections if each and not each.topics), None)
        return (
            [lasting] if lasting else [*self._ref_objections(), *objections, self._ignored_files.objection()]
        )

    @cached_property
    def _ignored_files(self) -> IgnoredFilesReview:
        return IgnoredFilesReview(self._hook, self._call, self.parsed, self._checkouts)

    def _ref_objections(self) -> Iterator[Objection | None]:
        statuses = {repo: checkout.status for repo, checkout in self._checkouts.items()}
        for workspace in {
            each.state: each for each in (self._hook.workspace, *self.other_repositories)
        }.values():
            planned = [
                replace(step, status=statuses.get(step.workspace.repo))
                for step in self._ref_steps
                if step.workspace.state == workspace.state
            ]
            yield from ref_commands.objections(workspace, self._hook.actor, self._call.command, planned)

    def described_in(self, call: OpenCall) -> OpenCall:
        """The record of its call, with what others need to know while it runs."""
        if self.parsed.only_reads:
            return call
        dropped = ((review.workspace, path) for review in self._reviews.values() for path in review.dropped)
        here = self._checkouts.get(self._hook.workspace.repo)
        running = Running(
            visits=tuple(each.repo.root for each in self._visits),
            reverts=tuple(calls.file_key(Place(*each)) for each in dropped),
            head=here.status.head if here else "",
            reach=self._reach,
            worktree_name=self._hook.workspace.repo.name,
            background=self._call.background or self.parsed.detaches,
        )
        return replace(self._with_checkout_lock(call), running=running)

    def send_notices(self) -> None:
        """Keep what the command drops, and tell those whose work it touches, now that it is going ahead."""
        if self.parsed.is_past_bounds and not self.parsed.only_reads:
            reduced_protection.report_unread_command(self._hook)
        if self._processes:
            self._processes.go_ahead()
        if self._checkouts:
            self._keep_what_goes()
        for review in self._reviews.values():
            alerts.send_locally(review.workspace, review.notices)
            if review.authorship.by_whole_files:
                reduced_protection.report_out_of_time(self._hook)

    def _keep_what_goes(self) -> None:
        removed = [
            paths.real(each.path) for each in self.writes if each.kind == "remove" and not each.moved_to
        ]
        try:
            self._ignored_files.go_ahead()
            for repo, checkout in self._checkouts.items():
                doomed = {path for file in removed if (path := paths.relative(file, repo.root))}
                doomed.update(self._reviews[repo].dropped if repo in self._reviews else ())
                spare_copies.keep_doomed(self._hook, checkout, doomed)
        except (StoreUnavailable, OSError) as error:
            self._hook.report_reduced_protection(
                "storage", f"What this command drops may not be kept: {error}"
            )

    def _record(self, workspace: Workspace) -> Objection | None:
        """Record a checkout before the command runs. If git fails there, the command is judged by whole files."""
        hook = self._hook
        actions = [step.action for step in self._steps if step.workspace.repo == workspace.repo]
        try:
            checkout = self._checkouts[workspace.repo] = tracking.track_checkout(
                Recorder(workspace, hook.actor)
            )
            reduced_protection.report_for_checkout(hook, checkout)
            spare_copies.keep(hook, checkout)
            if actions:
                self._reviews[workspace.repo] = GitReview(checkout, hook.life_in(workspace), actions)
            tracking.keep_staged(checkout)
            if self._reach.runs_git("stash"):
                stashes.note_owners(workspace)
        except GitTimeout:
            reduced_protection.report_out_of_time(hook)
        except GitError as error:
            reduced_protection.report_git_failure(hook, error)
        except (DibsError, OSError) as error:
            health.note_fault(workspace.state, hook.actor.host, error)
        if workspace.repo in self._reviews:
            return None
        return git_discards.check_without_status(workspace, hook.life_in(workspace), actions)

    def _with_checkout_lock(self, call: OpenCall) -> OpenCall:
        """The call, with a lock on the checkout if its command runs hooks that put unstaged edits aside."""
        hiding = [
            step for step in self._steps if _hides_edits(step, self._checkouts.get(step.workspace.repo))
        ]
        if not hiding:
            return call
        repo = hiding[0].workspace.repo
        commits = [step for step in self._steps if step.action.kind == "commit"]
        checkout = self._checkouts.get(repo)
        head = checkout.status.head if checkout and commits == hiding[-1:] else ""
        return replace(call, locks=replace(call.locks, checkout=repo.root, until_commit_after=head))

    def _note(self, effect: Effect) -> None:
        actions = [effect] if isinstance(effect, GitAction) else []
        actions += [action for folder in _folders_removed_by(effect) for action in self._worktrees_in(folder)]
        for action in actions:
            folder = paths.real(action.cwd)
            if os.path.isdir(folder) and (repo := next(enclosing(folder), None)):
                step = _GitStep(self._hook.workspace.at(repo), replace(action, cwd=folder), len(self.writes))
                self._steps.append(step)
        if isinstance(effect, Write):
            self.writes.append(effect)

    def _worktrees_in(self, folder: str) -> list[GitAction]:
        here = self._hook.workspace
        roots = (each.root for each in (*here.repo.worktrees(), *(inner.repo for inner in here.submodules())))
        return [
            GitAction(root, GitKind.REMOVE_WORKTREE)
            for root in roots
            if paths.relative(root, folder) is not None
        ]


def _other_worktrees(workspace: Workspace, command: ParsedCommand) -> list[Workspace]:
    """The other worktrees that the command's paths lead into, or all if it removes worktrees that it does not name."""
    here = workspace.repo
    if not here.has_linked_worktrees():
        return []
    removes = any(run[:2] == ("worktree", "remove") for run in command.reach.git_runs)
    if removes and not any(isinstance(each, GitAction) for each in command.effects):
        return [workspace.at(repo) for repo in here.other_checkouts()]
    found = filter(None, (next(enclosing(paths.real(path)), None) for path in command.paths[:_PATHS_TRIED]))
    others = (repo for repo in found if repo != here and repo.common_dir == here.common_dir)
    return [workspace.at(repo) for repo in dict.fromkeys(others)]


def _folders_removed_by(effect: Effect) -> list[str]:
    if isinstance(effect, Write):
        removed = [effect.path] if effect.kind == "remove" else []
    else:  # only a clean that is forced twice takes nested worktrees
        twice = effect.kind == "clean" and effect.arguments.count("-f") > 1
        removed = status.would_clean(effect.cwd, effect.arguments) if twice else []
    return [paths.real(path) for path in removed if os.path.isdir(path) and not os.path.islink(path)]


def _hides_edits(step: _GitStep, checkout: TrackedCheckout | None) -> bool:
    if step.action.kind != "commit" or "no-verify" in step.action.options:
        return step.action.kind == "run_hooks"
    repo = step.workspace.repo
    # Others need not stay out while the tests run, if the commit will take the lock when it gets there.
    return hook_managers.hides_unstaged_edits(repo, checkout.status if checkout else None) and not (
        step.action.delayed and hook_managers.locks_by_itself(repo)
    )
