"""A shell command that is about to run."""

import os
import re
from contextlib import suppress

from dibs.git.repo import enclosing
from dibs.git.run import GitError
from dibs.rules import glob
from dibs.rules.authorship import may_discard
from dibs.rules.events import Write
from dibs.rules.identity import Actor
from dibs.rules.text import clip
from dibs.services import alerts
from dibs.services.claiming import claims, leases
from dibs.services.hooks.turn import Objection, Turn
from dibs.services.work import actors
from dibs.services.workspace import Workspace
from dibs.shell import glance
from dibs.shell.effects import Effect, GitAction
from dibs.system import paths
from dibs.system.interpreter import load_site_packages

_HIDES_EDITS = (
    r"(?m)(?:^|[;&|(]|\b(?:npx|exec|yarn|pnpm|run|uvx))\s*"
    r"(?:lint-staged\b|pre-commit run\b(?![^;&|\n]* (?:-a|--all-files|--files)))"
)


class Command:
    def __init__(self, turn: Turn, text: str) -> None:
        self._turn = turn
        self._text = text
        self._shared: list[tuple[Workspace, Actor, str]] = []
        self.may_write = not glance.only_reads(text)
        self.unparsed = self.may_write and not self._others_have_a_stake()
        self.detaches = self.may_write and bool(re.search(r"(?<![&>|])&(?![&>])", text))
        effects: list[Effect] = []
        if self.may_write and not self.unparsed and glance.names_a_writer(text):
            load_site_packages()
            from dibs.shell.analysis import analyse

            effects = analyse(text, turn.event.cwd)
        self.writes = [effect for effect in effects if isinstance(effect, Write)]
        actions = [action for effect in effects for action in self._git_actions(effect)]
        self._git = [(workspace, action) for action in actions if (workspace := self._workspace_of(action))]
        if self.may_write and turn.actor.session:
            self._keep_uncommitted_work()

    def judge_git(self) -> Objection | None:
        if not self._git:
            return None
        from dibs.services.work.git_guard import Review

        written = {os.path.realpath(write.path) for write in self.writes}
        reviews = {each.repo: Review(each, self._turn.life_in(each), written) for each, _ in self._git}
        for workspace, action in self._git:
            # Where git objects it will refuse this part too, and the rest must still be judged.
            with suppress(GitError):
                if (finding := reviews[workspace.repo].judge(action)).refusal:
                    return Objection("git", finding.refusal, finding.paths)
                self._shared += [(workspace, *each) for each in finding.shared]
        return None

    def hides_edits_in(self) -> str:
        """The worktree in which it runs hooks that put unstaged edits aside, by itself or by committing."""
        mentions_one = "lint-staged" in self._text or "pre-commit" in self._text
        if mentions_one and not self.unparsed and re.search(_HIDES_EDITS, self._text):
            return self._turn.workspace.repo.root
        for workspace, action in self._git:
            if action.kind == "commit" and "no-verify" not in action.options:
                from dibs.services.hooks import commits

                if commits.hides_unstaged_edits(workspace.repo):
                    return workspace.repo.root
        return ""

    def go_ahead(self) -> None:
        actor = self._turn.actor
        for workspace, co_author, path in self._shared:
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
        """In this repository, in one that has it as a submodule, or in one of its own submodules."""
        turn, home = self._turn, self._turn.workspace
        inner = (home.at_root(os.path.normpath(home.repo.file(path))) for path in home.repo.submodules())
        for workspace in (*(place.workspace for place in home.places(home.repo.root)), *filter(None, inner)):
            view = turn.shared_of(workspace)
            if view and not all(lease.admits(turn.actor) for lease in leases.live(workspace, view)):
                return True
            active = actors.active_since(workspace.local.snapshot(), turn.life.started_at)
            if not all(may_discard(turn.life, author) for author in active):
                return True
        return False

    def _keep_uncommitted_work(self) -> None:
        from dibs.services.work import survey

        others = {
            workspace.repo: workspace
            for workspace, action in self._git
            if action.kind not in ("add", "unstage", "commit")
        }
        for workspace in {**others, self._turn.workspace.repo: self._turn.workspace}.values():
            survey.look_if_possible(workspace, self._turn.actor)

    def _git_actions(self, effect: Effect) -> list[GitAction]:
        """Removing a folder counts as one for each worktree in it."""
        if isinstance(effect, GitAction):
            return [effect._replace(cwd=os.path.realpath(effect.cwd))]
        if effect.how != "remove" or os.path.islink(effect.path) or not os.path.isdir(effect.path):
            return []
        folder, worktrees = os.path.realpath(effect.path), self._turn.workspace.repo.worktrees()
        return [
            GitAction(each.root, "remove_worktree")
            for each in worktrees
            if paths.relative(each.root, folder) is not None
        ]

    def _workspace_of(self, action: GitAction) -> Workspace | None:
        repo = next(enclosing(action.cwd), None) if os.path.isdir(action.cwd) else None
        return self._turn.workspace.at(repo) if repo else None
