"""The git actions of one shell command in one checkout, judged in order before any of them has run."""

from collections.abc import Collection, Sequence

from dibs.agents.actors import Life
from dibs.git import ancestry
from dibs.guards import shared_history
from dibs.guards.objection import Objection
from dibs.hooks.checks import git_conflicts
from dibs.hooks.checks.git_authors import CheckoutWork
from dibs.hooks.checks.git_discards import DiscardReview
from dibs.hooks.checks.git_sweeps import SweepReview
from dibs.inbox.alerts import Message
from dibs.shell.effects import GitAction, GitKind
from dibs.worklog.record.tracking import TrackedCheckout


class GitReview:
    def __init__(self, checkout: TrackedCheckout, writer: Life, actions: Sequence[GitAction]) -> None:
        self._work = work = CheckoutWork(checkout, writer)
        self._discards, self._sweeps = DiscardReview(work), SweepReview(work, actions)
        self.workspace, self.authorship = work.workspace, work.authorship
        self.dropped = self._discards.dropped  # the files whose changes the actions drop
        self.notices: list[Message] = []  # for those whose work they touch, if they run

    def check(self, action: GitAction, written: Collection[str]) -> list[Objection | None]:
        """``written`` are the real paths that the shell command has written by then."""
        settled = action.settled(bool(action.ambiguous and ancestry.commit_of(action.cwd, action.ambiguous)))
        if settled is None or settled.kind == GitKind.RUN_HOOKS:
            return []
        caller, forecast = self._work.writer.actor, self._work.forecast
        sides = git_conflicts.dropped_by(self.workspace, caller, forecast, settled)
        self.notices += git_conflicts.notices(self.workspace, caller, sides)
        found: list[Objection | None] = []
        if settled.kind == GitKind.UNSTAGE:
            forecast.unstage([each.path for each in forecast.uncommitted(settled.cwd, settled.pathspecs)])
        elif settled.kind in (GitKind.ADD, GitKind.COMMIT):
            found.append(self._sweeps.check(settled, written, self.notices))
        else:
            found += self._discards.check(settled, written)
        return [*found, shared_history.check_sides(sides)]
