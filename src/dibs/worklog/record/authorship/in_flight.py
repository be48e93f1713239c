"""The calls that may be behind a change, and what the host has reported of one that is ending."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from dibs.agents import calls
from dibs.agents.calls import Locks, OpenCall, Running, Target, Ticket
from dibs.agents.identity import Actor, distinct
from dibs.errors import StoreUnavailable
from dibs.events import WriteKind
from dibs.shell.reach import EVERY_FILE, Reach
from dibs.store import Snapshot, records
from dibs.worklog.record.authorship.reports import CallReport
from dibs.worklog.storage.disk import CLOCK_TICK
from dibs.workspace import MARKS, Workspace

_ENDED, _REMEMBERED = "bulk-commands", 100


@dataclass(frozen=True)
class Declaration:
    """A call has said that it will write a file."""

    call: OpenCall
    target: Target


@dataclass(frozen=True)
class _EndedCalls:
    """The latest commands that ended before all of their changes could be recorded, oldest first."""

    runs: tuple[OpenCall, ...] = ()


class InFlight:
    """The calls as of one look at the local store."""

    def __init__(
        self, view: Snapshot, *, opening: str = "", ending: str = "", report: CallReport | None = None
    ) -> None:
        """``opening`` is the key of a call that has not run yet, and ``ending`` that of one which is over."""
        self._view, self._ending, self._report = view, ending, report
        self.calls = calls.in_flight(view, besides=opening)
        running = (call for call in self.calls if call.running)
        # Processes that have ended may have written first, so their call counts until it has been closed.
        self.commands = [
            call
            for call in running
            if call.key == ending or call.processes or not call.is_abandoned(view.now)
        ]

    def report_of(self, call: OpenCall) -> CallReport | None:
        return self._report if call.key == self._ending else None

    def declaration(self, file: Target, changed_at: float | None) -> Declaration | None:
        """The call that has said it will write the file, if it had started when the file changed."""
        found = self._declarations.get(file.key)
        return found if found and self._had_started(found.call, changed_at) else None

    def around(self, file: Target, changed_at: float | None) -> list[OpenCall]:
        """The commands that were running in the file's worktree when it changed, whatever they can write.

        A locked file is not recorded, so it may hold the changes of any command that ended under that lock.
        """
        declared = self.declaration(file, changed_at)
        since = declared.call.started_at if declared else changed_at or self._view.now
        ended = (call for call in self._ended if since <= call.ended_at)
        there = (call for call in (*ended, *self.commands) if call.may_change(file))
        return [call for call in there if self._had_started(call, changed_at)]

    def _had_started(self, call: OpenCall, changed_at: float | None) -> bool:
        report = self.report_of(call)
        start = max(call.started_at, report.ran_after if report else 0.0)
        return changed_at is None or changed_at >= start - CLOCK_TICK

    @cached_property
    def _declarations(self) -> dict[str, Declaration]:
        """By file. A call that writes a file in several ways counts as replacing it if it ever does."""
        return {
            target.key: Declaration(call, target)
            for call in self.calls
            for target in sorted(call.locks.targets, key=lambda each: each.how == WriteKind.REPLACE)
        }

    @cached_property
    def _ended(self) -> Sequence[OpenCall]:
        # Earlier releases stored only the actor and the times, and gave that actor every such file.
        earlier = Running(reach=Reach(writes=(EVERY_FILE,)))
        return [replace(call, running=call.running or earlier) for call in _ended_calls(self._view)]


def remember_ended(workspace: Workspace, call: OpenCall) -> None:
    """Keep a command in mind for those of its changes that will only be looked at later."""
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        ended = replace(call, key="ended", locks=Locks(), ticket=Ticket(), ended_at=transaction.now)
        latest = (*_ended_calls(transaction), ended)[-_REMEMBERED:]
        transaction.put(MARKS, _ENDED, records.dump(_EndedCalls(latest)))


def actors_of(commands: Iterable[OpenCall]) -> tuple[Actor, ...]:
    return tuple(distinct(call.actor for call in commands))


def _ended_calls(view: Snapshot) -> tuple[OpenCall, ...]:
    return (records.load(_EndedCalls, view.get(MARKS, _ENDED)) or _EndedCalls()).runs
