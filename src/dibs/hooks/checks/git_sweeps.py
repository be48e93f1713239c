"""``git add`` and ``git commit``, where they would sweep up others' uncommitted work."""

import os
from collections.abc import Collection, Sequence

from dibs.applied import state
from dibs.git import operations
from dibs.git.blobs import INDEX
from dibs.git.status_forecast import WORKTREE, StatusForecast
from dibs.guards import uncommitted_work
from dibs.guards.objection import Objection
from dibs.hooks.checks import git_advice, git_scope
from dibs.hooks.checks.git_authors import CheckoutWork, actors_in
from dibs.inbox.alerts import Message
from dibs.shell.effects import GitAction, GitKind
from dibs.text import clip
from dibs.worklog.overwrite.protection import Author, may_commit
from dibs.worklog.work_at_stake import Authors


class SweepReview:
    def __init__(self, work: CheckoutWork, actions: Sequence[GitAction]) -> None:
        """``actions`` are all of the command's steps in this checkout."""
        self._work, self._workspace, self._writer, self._actions = work, work.workspace, work.writer, actions

    def check(self, action: GitAction, written: Collection[str], notices: list[Message]) -> Objection | None:
        """Adds to ``notices`` what the authors are told if the command runs all the same."""
        taken = git_scope.swept(self._work.forecast, action)
        is_landing = operations.in_progress(self._workspace.repo)
        found = (
            self._work.unstaged_authors(taken)
            if action.kind == GitKind.ADD or is_landing
            else self._work.authorship.of(taken)
        )
        named = {os.path.normpath(os.path.join(action.cwd, spec)) for spec in action.pathspecs}
        self._work.forecast.stage(taken)
        staged = (
            self._committed_from_the_index(action, taken, is_landing) if action.kind == GitKind.COMMIT else {}
        )
        found = self._work.at_stake(found | staged, WORKTREE, self._writer.reset_from)
        changed = {
            path for path in {*found, *taken} if self._work.has_changed(path, found.get(path, []), written)
        }
        shared = {path for path in changed if path in staged or self._work.file(path) in named}
        ruling = uncommitted_work.check_sweep(self._writer, found, shared)
        if ruling.refused:
            others = {*ruling.refused, *ruling.refused_once}
            own = self._work.own_files(
                found,
                lambda authors: any(
                    may_commit(self._writer, each) and not each.is_person for each in authors
                ),
            )
            own = [
                path
                for path in dict.fromkeys([*own, *sorted(changed), *self._named_elsewhere(action, found)])
                if path not in ruling.refused or path in changed
            ]
            # Git would commit to HEAD's branch, so an agent with its own is advised to use dibs for every file.
            by_lines = state.has_own_branch(self._workspace, self._writer.actor)
            return Objection(
                "git",
                git_advice.refusal(
                    self._workspace.repo,
                    action,
                    ruling.refused,
                    own,
                    sorted(changed if by_lines else changed & others),
                ),
                list(ruling.refused),
                waits_for=actors_in(ruling.refused),
            )
        notices += [
            self._taking_along(each, path) for path, some in ruling.refused_once.items() for each in some
        ]
        # Whoever staged a file with its own work in it has been through this check.
        if not (new := {path: some for path, some in ruling.refused_once.items() if path not in staged}):
            return None
        text = git_advice.refusal_for_shared_files(
            self._workspace.repo, action, new, [*taken, *self._named_elsewhere(action, {})]
        )
        topics = [
            uncommitted_work.sweep_topic(self._work.file(path), each) for path in new for each in new[path]
        ]
        return Objection("git", text, list(new), topics=topics)

    def _named_elsewhere(self, action: GitAction, known: Collection[str]) -> list[str]:
        """The caller's files that the command's other steps would stage or commit. Advice must keep them."""
        start = StatusForecast(self._workspace.repo.root, self._work.checkout.status)
        steps = [each for each in self._actions if each.kind in (GitKind.ADD, GitKind.COMMIT)]
        paths = [path for each in steps if each is not action for path in git_scope.swept(start, each)]
        paths += [
            entry.path
            for each in steps
            if each.kind == GitKind.COMMIT
            for entry in git_scope.from_the_index(start, each)
        ]
        found = self._work.authorship.of(path for path in paths if path not in known)
        return [path for path, some in found.items() if self._work.has_changed(path, some, ())]

    def _committed_from_the_index(self, commit: GitAction, taken: Sequence[str], is_landing: bool) -> Authors:
        staged = git_scope.from_the_index(self._work.forecast, commit)
        self._work.forecast.commit([*taken, *(entry.path for entry in staged if not entry.unstaged)])
        earlier = [entry.path for entry in staged if self._work.forecast.staged_version(entry.path) == INDEX]
        return {} if is_landing else self._work.authorship.of(earlier, INDEX)

    def _taking_along(self, author: Author, path: str) -> Message:
        writer = self._writer.actor
        text = f"{writer.shown} ran git to stage or commit {clip(path, 200)}, with your change in it."
        return Message(author.actor, text, f"{writer.key} stages {path}")
