"""A shell command that is about to run."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.events import Write
from dibs.git import status
from dibs.git.repo import enclosing
from dibs.git.run import GitError
from dibs.hooks import stakes
from dibs.hooks.turn import Objection, Turn
from dibs.inbox import alerts
from dibs.shell.command import parse
from dibs.shell.effects import Effect, GitAction, GitKind
from dibs.system import paths
from dibs.workspace import Place, Workspace


@dataclass(frozen=True)
class _GitStep:
    workspace: Workspace
    action: GitAction
    writes_before: int  # how many of the command's writes come first


class Command:
    def __init__(self, turn: Turn, text: str) -> None:
        self._turn = turn
        self._parsed = parse(text, turn.event.cwd)
        self._may_write = not self._parsed.only_reads
        self._visits = stakes.worktrees_named(turn, self._parsed.paths) if self._may_write else []
        self._notices: dict[Workspace, list[alerts.Message]] = {}
        self._reverts: list[str] = []
        self._git: list[_GitStep] = []
        self.writes: list[Write] = []
        for effect in self._parsed.effects:
            self._note(effect)
        if self._may_write and turn.actor.session:
            self._keep_uncommitted_work()

    def judge_git(self) -> Objection | None:
        if not self._git:
            return None
        from dibs.worklog.git_guard import Review

        written = [os.path.realpath(write.path) for write in self.writes]
        reviews = {
            each.workspace.repo: Review(each.workspace, self._turn.life_in(each.workspace))
            for each in self._git
        }
        for step in self._git:
            workspace, action, writes_before = step.workspace, step.action, step.writes_before
            # Where git objects it will refuse this part too, and the rest must still be judged.
            with suppress(GitError):
                finding = reviews[workspace.repo].judge(action, set(written[:writes_before]))
                if finding.refusal:
                    return Objection("git", finding.refusal, finding.paths)
                if finding.notices:
                    self._notices.setdefault(workspace, []).extend(finding.notices)
                self._reverts += [calls.file_key(Place(workspace, path)) for path in finding.dropped]
        return None

    def described_in(self, call: OpenCall) -> OpenCall:
        """The record of its call, with what others need to know while it runs."""
        return replace(
            self._with_checkout_lock(call),
            may_write=self._may_write,
            background=call.background or self._parsed.detaches,
            visits=tuple(each.repo.root for each in self._visits),
            reverts=tuple(self._reverts[: limits.SURVEYED_FILES]),
        )

    def go_ahead(self) -> None:
        for workspace, due in self._notices.items():
            with workspace.local.transaction() as transaction:
                alerts.send_all(transaction, due)

    def _with_checkout_lock(self, call: OpenCall) -> OpenCall:
        """If it runs hooks that put unstaged edits aside, by itself or by committing."""
        hiding = [step for step in self._git if _hides_edits(step)]
        if not hiding:
            return call
        repo, commits = hiding[0].workspace.repo, [step for step in self._git if step.action.kind == "commit"]
        reflog = os.path.join(repo.git_dir, "logs", "HEAD")
        if commits == hiding[-1:] and os.path.exists(reflog):
            call = replace(call, reflog=reflog, reflog_size=os.path.getsize(reflog))
        return replace(call, checkout=repo.root)

    def _keep_uncommitted_work(self) -> None:
        from dibs.worklog import survey

        harmless = ("add", "unstage", "commit")
        discarding = [step.workspace for step in self._git if step.action.kind not in harmless]
        at_risk = {each.repo: each for each in (*discarding, *self._visits, self._turn.workspace)}
        for workspace in at_risk.values():
            survey.look_if_possible(workspace, self._turn.actor)

    def _note(self, effect: Effect) -> None:
        actions = [effect] if isinstance(effect, GitAction) else []
        actions += [action for folder in _folders_removed_by(effect) for action in self._worktrees_in(folder)]
        for action in actions:
            folder = os.path.realpath(action.cwd)
            if os.path.isdir(folder) and (repo := next(enclosing(folder), None)):
                step = _GitStep(self._turn.workspace.at(repo), replace(action, cwd=folder), len(self.writes))
                self._git.append(step)
        if isinstance(effect, Write):
            self.writes.append(effect)

    def _worktrees_in(self, folder: str) -> list[GitAction]:
        roots = (each.root for each in self._turn.workspace.repo.worktrees())
        return [
            GitAction(root, GitKind.REMOVE_WORKTREE)
            for root in roots
            if paths.relative(root, folder) is not None
        ]


def _folders_removed_by(effect: Effect) -> list[str]:
    if isinstance(effect, Write):
        removed = [effect.path] if effect.kind == "remove" else []
    else:  # only a clean that is forced twice takes nested worktrees
        twice = effect.kind == "clean" and effect.arguments.count("-f") > 1
        removed = status.would_clean(effect.cwd, effect.arguments) if twice else []
    return [os.path.realpath(path) for path in removed if os.path.isdir(path) and not os.path.islink(path)]


def _hides_edits(step: _GitStep) -> bool:
    if step.action.kind != "commit" or "no-verify" in step.action.options:
        return step.action.kind == "run_hooks"
    from dibs.hooks import commits

    repo = step.workspace.repo
    # Others need not stay out while the tests run, if the commit will take the lock when it gets there.
    return commits.hides_unstaged_edits(repo) and not (step.action.delayed and commits.locks_by_itself(repo))
