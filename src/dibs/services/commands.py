"""A shell command that is about to run."""

import os

from dibs.git.repo import enclosing
from dibs.rules import glob
from dibs.rules.authorship import Finding, may_discard
from dibs.rules.events import Write
from dibs.rules.text import clip
from dibs.services import actors, alerts, claims, leases
from dibs.services.turn import Turn
from dibs.services.workspace import Workspace
from dibs.shell import glance
from dibs.shell.effects import Effect, GitAction
from dibs.system.interpreter import load_site_packages


class Command:
    def __init__(self, turn: Turn, text: str) -> None:
        self._turn = turn
        self._text = text
        self._shared: list[tuple[Workspace, Finding]] = []
        self.may_write = not glance.only_reads(text)
        self.unparsed = self.may_write and not self._others_have_a_stake()
        effects: list[Effect] = []
        if self.may_write and not self.unparsed:
            load_site_packages()
            from dibs.shell.analysis import analyse

            effects = analyse(text, turn.event.cwd)
        self.writes = [effect for effect in effects if isinstance(effect, Write)]
        located = ((self._workspace_of(each), each) for each in effects if isinstance(each, GitAction))
        self._git = [(workspace, action) for workspace, action in located if workspace]
        if self.may_write and turn.actor.session:
            self._keep_uncommitted_work()

    def judge_git(self) -> Finding:
        staging: set[str] = set()
        for workspace, action in self._git:
            from dibs.services import git_guard

            finding = git_guard.judge(workspace, self._turn.life_in(workspace), action, self._text, staging)
            if finding.refusal:
                return finding
            self._shared.append((workspace, finding))
        return Finding()

    def hides_edits_in(self) -> str:
        """The worktree in which it commits, if that runs hooks that put unstaged edits aside."""
        for workspace, action in self._git:
            if action.kind == "commit" and "no-verify" not in action.options:
                from dibs.services import commits

                if commits.hides_unstaged_edits(workspace.repo):
                    return workspace.repo.root
        return ""

    def go_ahead(self) -> None:
        actor = self._turn.actor
        for workspace, finding in self._shared:
            for co_author, path in finding.shared:
                text = f"{actor.shown} is staging or committing {clip(path, 200)}, with your change in it."
                with workspace.local.transaction() as transaction:
                    alerts.send(transaction, co_author, text, topic=f"{actor.key} stages {path}")
        if self.unparsed and (view := self._turn.shared):  # so every claim is its own
            named = [
                lease
                for lease in leases.live(self._turn.workspace, view)
                if any(glob.literal_start(pattern).rstrip("/") in self._text for pattern in lease.patterns)
            ]
            claims.keep_alive(self._turn.workspace, named, view.now)

    def _others_have_a_stake(self) -> bool:
        turn = self._turn
        for workspace, _ in turn.workspace.places(turn.workspace.repo.root):
            view = turn.shared_of(workspace)
            if view and not all(lease.admits(turn.actor) for lease in leases.live(workspace, view)):
                return True
        local = turn.workspace.local.snapshot()
        return not all(
            may_discard(turn.life, author) for author in actors.active_since(local, turn.life.started_at)
        )

    def _keep_uncommitted_work(self) -> None:
        from dibs.services import survey

        others = {
            workspace.repo: workspace
            for workspace, action in self._git
            if action.kind not in ("add", "commit")
        }
        for workspace in {**others, self._turn.workspace.repo: self._turn.workspace}.values():
            survey.look_if_possible(workspace, self._turn.actor)

    def _workspace_of(self, action: GitAction) -> Workspace | None:
        repo = next(enclosing(os.path.realpath(action.cwd)), None) if os.path.isdir(action.cwd) else None
        return self._turn.workspace.at(repo) if repo else None
