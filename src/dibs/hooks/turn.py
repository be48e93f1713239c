"""What the steps that handle one hook event share."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from dibs import health
from dibs.agents import actors
from dibs.errors import StoreUnavailable
from dibs.events import Event, Moment
from dibs.store import Snapshot
from dibs.worklog.authorship import Life
from dibs.workspace import Workspace

if TYPE_CHECKING:
    from dibs.claims.lease import Conflict


@dataclass(frozen=True)
class Objection:
    by: str  # which protection: "claim", "git", "lock" or "unseen"
    text: str
    paths: Sequence[str]
    conflicts: Sequence["Conflict"] = ()


class Turn:
    def __init__(self, workspace: Workspace, event: Event, life: Life) -> None:
        self.workspace = workspace
        self.event = event
        self.life = life
        self.actor = replace(life.actor, worktree=workspace.repo.root)
        self.said: list[str] = []
        self.warns = False  # see ``Workspace.relaxed_by``, of the repository that is being written to
        self.looked_at = 0.0  # when ``shared`` was taken, by this machine's clock

    @cached_property
    def shared(self) -> Snapshot | None:
        """One look at the store serves the whole event. None while it cannot be reached."""
        view, self.looked_at = self._look(self.workspace), time.time()
        return view

    def shared_of(self, workspace: Workspace) -> Snapshot | None:
        return self.shared if workspace.state == self.workspace.state else self._look(workspace)

    def life_in(self, workspace: Workspace) -> Life:
        """Another repository is noted on the way, so that it is cleaned up along with this one."""
        if workspace.state == self.workspace.state:
            return self.life
        if workspace.repo.root not in self.life.elsewhere:
            elsewhere = (*self.life.elsewhere, workspace.repo.root)
            with self.workspace.local.transaction() as transaction:
                self.life = actors.update(transaction, self.life, elsewhere=elsewhere)
        there = actors.arrive(workspace, self.actor, Moment.BEFORE)
        return replace(there, started_at=self.life.started_at, first_started_at=self.life.first_started_at)

    def workspaces(self) -> Iterator[Workspace]:
        """One for each repository in which this actor may have left something."""
        yield self.workspace
        yield from filter(None, map(self.workspace.at_root, self.life.elsewhere))

    def _look(self, workspace: Workspace) -> Snapshot | None:
        try:
            return workspace.store.snapshot()
        except StoreUnavailable as error:
            from dibs.inbox import notified

            if self.event.hears and notified.untold(workspace, self.actor, [f"outage {error.since}"]):
                health.note_fault(workspace.state, self.event.session.host, error)
                self.said.append(f"Claims are not being enforced: {error}")
            return None
