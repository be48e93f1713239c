"""Looking at the repository, off the interface's thread and within a share of one core."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dibs import journal
from dibs.agents.identity import Actor
from dibs.applied import record
from dibs.claims import leases
from dibs.conflicts.model import MergeConflict, Side
from dibs.conflicts.prediction import predict
from dibs.errors import DibsError
from dibs.fleet import status, work
from dibs.fleet.status import Status
from dibs.processes import servers
from dibs.store.records import Json
from dibs.worklog import changes
from dibs.worklog.blame import new_files
from dibs.worklog.changes import Uncommitted
from dibs.workspace import LOGS, Workspace

_EVENTS_KEPT = 500
_TICK = 1.0
# Where looking and drawing keep taking more processor time than this, every other tick is skipped.
_DEAR_TICK = 0.013

# The share of a core that git may have, while nothing happens and while agents work.
IDLE_SHARE, _BUSY_SHARE = 0.004, 0.1
_SHORTEST_IDLE_REST = 5.0


@dataclass(frozen=True)
class Live:
    """The latest status from the store. With a ``problem``, it is the last that could be read."""

    status: Status | None = None
    events: tuple[Json, ...] = ()
    problem: str = ""


@dataclass(frozen=True)
class WorkSnapshot:
    """The latest uncommitted changes and merge conflicts, from git."""

    at: float
    uncommitted: list[tuple[Side, Uncommitted]]
    unreadable: list[str]  # problems that cost a worktree's files
    conflicts: list[MergeConflict]
    unpredicted: list[str]  # problems that cost a prediction


class Feeds:
    """Reads the store and git on two threads and calls back, so that a slow git never stops the countdowns."""

    def __init__(
        self, workspace: Workspace, viewer: Actor, deliver: Callable[[Live | WorkSnapshot], object]
    ) -> None:
        self._workspace, self._viewer, self._deliver = workspace, viewer, deliver
        self._worktrees = [workspace.repo]
        self._cursor: Any = None
        self._survey = work.NOT_SURVEYED
        self._servers: list[servers.AgentServer] = []
        self._stopped = False
        self._store_due, self._git_due = threading.Event(), threading.Event()

    def start(self) -> None:
        for loop in (self._follow_store, self._follow_git):
            threading.Thread(target=loop, daemon=True).start()

    def hurry(self, *, git: bool = True) -> None:
        self._store_due.set()
        if git:
            self._git_due.set()

    def stop(self) -> None:
        self._stopped = True
        self.hurry()

    def workspace(self) -> Workspace:
        """A fresh workspace, so that changed settings apply."""
        return Workspace(self._workspace.repo, self._workspace.state, self._workspace.cwd)

    def _follow_store(self) -> None:
        live, costs = Live(), deque([0.0], maxlen=3)
        while not self._stopped:
            self._store_due.clear()
            spent = time.process_time()
            try:
                live = self._read_store(live)
            except Exception as error:  # whatever it is, the screen must not freeze in silence
                live = replace(live, problem=f"Not up to date: {explain(error)}")
            self._deliver(live)
            ticks = 2 if min(costs) > _DEAR_TICK else 1
            self._store_due.wait(ticks * _TICK - time.time() % _TICK)
            costs.append(time.process_time() - spent)

    def _read_store(self, earlier: Live) -> Live:
        workspace = self.workspace()
        current = status.look(workspace, self._viewer, self._survey)._replace(servers=self._servers)
        if earlier.status is None or earlier.status.leases != current.leases:
            leases.sweep_if_possible(workspace)  # or the journal would not show an expiry
        if self._cursor is None:
            new, self._cursor = journal.recent(workspace, _EVENTS_KEPT)
        else:
            new, self._cursor = journal.since(workspace, self._cursor)
        events = (*earlier.events, *new)[-_EVENTS_KEPT:] if new else earlier.events
        return Live(current, events, "; ".join(workspace.settings_problems))

    def _follow_git(self) -> None:
        repo = self._workspace.repo
        while not self._stopped:
            self._git_due.clear()
            with suppress(DibsError, OSError):
                self._worktrees = list(dict.fromkeys([repo, *repo.worktrees()]))
            signs, began, spent = self._signs_of_work(), time.monotonic(), _processor_time()
            found = self._ask_git()
            # Windows does not count children's time, and a loaded machine deserves a longer rest too.
            cost = max(_processor_time() - spent, time.monotonic() - began)
            self._deliver(found)
            self.hurry(git=False)  # the agents' rows count their lines
            self._rest(cost, signs)

    def _rest(self, cost: float, signs: list[int]) -> None:
        """Sleep long enough that reading git stays within its share of a core, or less if work goes on."""
        until = time.monotonic() + max(_SHORTEST_IDLE_REST, cost / IDLE_SHARE)
        pause = max(_TICK, cost / _BUSY_SHARE)
        while not self._git_due.wait(pause) and time.monotonic() < until and signs == self._signs_of_work():
            pause = _TICK

    def _signs_of_work(self) -> list[int]:
        """File times that change when an agent edits or switches, git moves a ref, or a worktree comes or goes."""
        repo = self._workspace.repo
        folders = [self._workspace.local.path(LOGS), os.path.join(repo.common_dir, "worktrees")]
        folders += [os.path.dirname(record.file_of(self._workspace))]
        folders += [os.path.join(repo.common_dir, "refs", each) for each in ("heads", "remotes/origin")]
        signs = []
        for folder in (*folders, *(each.git_dir for each in self._worktrees)):
            with suppress(OSError):
                signs.append(os.stat(folder).st_mtime_ns)
        return signs

    def _ask_git(self) -> WorkSnapshot:
        workspace, found = self.workspace(), WorkSnapshot(time.time(), [], [], [], [])
        for repo in self._worktrees:
            try:
                side = Side(repo.root, repo.branch())
                found.uncommitted.extend((side, each) for each in changes.uncommitted(workspace.at(repo)))
            except Exception as error:
                found.unreadable.append(explain(error))
        try:
            makers = new_files.makers(workspace.local.snapshot())
            found.conflicts.extend(predict(workspace.repo, found.unpredicted.append, makers))
        except Exception as error:
            found.unpredicted.append(explain(error))
        try:
            self._survey = work.survey(workspace)
            self._servers = servers.find(workspace)
        except Exception as error:
            found.unreadable.append(explain(error))
        return found


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, DibsError | OSError) else repr(error)


def _processor_time() -> float:
    return sum(os.times()[:4])
