"""What the steps that handle one hook event share."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial

from dibs import health
from dibs.agents import actors
from dibs.agents.actors import Life
from dibs.errors import StoreUnavailable
from dibs.events import Event, Moment
from dibs.inbox import notified
from dibs.store import Snapshot
from dibs.system import approximations
from dibs.text import clip
from dibs.worklog.blame import checkpoints
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.writer.interrupted import finish_interrupted
from dibs.workspace import Workspace


class Hook:
    """One event of one actor."""

    def __init__(self, workspace: Workspace, event: Event, life: Life) -> None:
        self.workspace = workspace
        self.event = event
        self.life = life
        self.actor = life.actor
        self.notices: list[str] = []  # for the actor, with the answer
        self.later: list[Callable[[], None]] = []  # work that the answer does not depend on
        self.looked_at = 0.0  # when ``shared`` was taken, by this machine's clock

    @cached_property
    def shared(self) -> Snapshot | None:
        """One look at the store serves the whole event. None while it cannot be reached."""
        view, self.looked_at = self._look(self.workspace), time.time()
        return view

    def shared_of(self, workspace: Workspace) -> Snapshot | None:
        return self.shared if workspace.state == self.workspace.state else self._look(workspace)

    def life_in(self, workspace: Workspace) -> Life:
        """The actor's record in a repository.

        Another repository is remembered, to be cleaned up when the actor ends.
        """
        if workspace.state == self.workspace.state:
            return self.life
        finish_interrupted(workspace)
        if workspace.repo.root not in self.life.elsewhere:
            self.update_life(elsewhere=(*self.life.elsewhere, workspace.repo.root))
        there = actors.arrive(workspace, self.actor, Moment.BEFORE)
        return replace(there, started_at=self.life.started_at, first_started_at=self.life.first_started_at)

    def update_life(self, **changes: object) -> None:
        with self.workspace.local.transaction() as transaction:
            self.life = actors.update(transaction, self.life, **changes)

    def workspaces(self) -> Iterator[Workspace]:
        """A workspace for each repository in which this actor may have left something."""
        yield self.workspace
        yield from filter(None, map(self.workspace.at_root, self.life.elsewhere))

    def report_reduced_protection(self, topic: str, text: str) -> None:
        """Leave a trace for ``dibs doctor``, and tell the actor once."""
        health.note_reduction(self.workspace.state, topic, text)
        if (
            self.event.hears
            and text not in self.notices
            and notified.untold(self.workspace, self.actor, [text])
        ):
            self.notices.append(text)

    @contextmanager
    def reporting_approximations(self) -> Iterator[None]:
        with approximations.collected() as noted:
            yield
        if noted:
            self.report_reduced_protection("large-change", _less_closely(noted))

    def save_checkpoints_later(self, recorded: Iterable[Recorded]) -> None:
        due = (each for each in recorded if checkpoints.is_due(each.after))
        self.later += [partial(checkpoints.save, each.place, each.after) for each in due]

    def follow_up(self) -> Callable[[], None] | None:
        def run() -> None:
            with approximations.collected() as noted:
                for work in self.later:
                    work()
            if noted:
                health.note_reduction(self.workspace.state, "large-change", _less_closely(noted))

        return run if self.later else None

    def _look(self, workspace: Workspace) -> Snapshot | None:
        try:
            return workspace.store.snapshot()
        except StoreUnavailable as error:
            if self.event.hears and notified.untold(workspace, self.actor, [f"outage {error.since}"]):
                health.note_fault(workspace.state, self.event.session.host, error)
                self.notices.append(f"Claims are not being enforced: {error}")
            return None


def _less_closely(noted: list[str]) -> str:
    return f"dibs looked less closely to save time: {clip(noted[0], 400)}. Committing the file ends that."
