"""Who made a change that has been found in a file, judged by the calls that were in flight."""

import re
from collections.abc import Sequence

from dibs.agents.calls import OpenCall, Target
from dibs.worklog.record.bulk import Run
from dibs.worklog.storage.disk import CLOCK_TICK
from dibs.worklog.storage.recorded import Explanation
from dibs.worklog.storage.revisions import PERSON, Cause


class Calls:
    """The calls in flight, indexed by what they say they write. One call may have thousands of targets."""

    def __init__(
        self, calls: Sequence[OpenCall], now: float, ending: str = "", runs: Sequence[Run] = ()
    ) -> None:
        """``ending`` is the key of a call whose end has just been reported, however long it took.

        ``runs`` are earlier commands, not all of whose changes were recorded.
        """
        self._runs = runs
        running = (call for call in calls if call.running)
        self.commands = [call for call in running if call.key == ending or not call.is_abandoned(now)]
        self._reverts = {call.key: set(call.running.reverts) for call in self.commands if call.running}
        # A call that writes a file in several ways counts as replacing it if it ever does.
        self._writers = {
            target.key: (call, target)
            for call in calls
            for target in sorted(call.locks.targets, key=lambda each: each.how == "replace")
        }

    def explain(self, file: Target, changed_at: float | None) -> Explanation:
        """``changed_at`` is None for a file that has been deleted."""

        def was_running(call: OpenCall) -> bool:
            return changed_at is None or changed_at >= call.started_at - CLOCK_TICK

        call, target = self._writers.get(file.key, (None, None))
        if call and was_running(call):
            return Explanation(Cause.COMMAND if call.ticket.command else Cause.TOOL, (call.actor,), target)
        running = [call for call in self.commands if call.may_change(file) and was_running(call)]
        suspects = self._likeliest(running, file)
        if not suspects:
            earlier = tuple(run.actor for run in self._runs if changed_at and run.covers(changed_at))
            return Explanation(Cause.COMMAND, earlier) if earlier else Explanation(Cause.OUTSIDE, (PERSON,))
        authors = tuple({call.actor.key: call.actor for call in suspects}.values())
        last = suspects[-1]
        head = last.running.head if last.running and last.starts_in(file.worktree, file.worktree_name) else ""
        return Explanation(Cause.COMMAND, authors, head=head)

    def _likeliest(self, running: list[OpenCall], file: Target) -> list[OpenCall]:
        """Those that revert the file, or else name it, or else all that are known to be running still."""
        if len(running) == 1 and not running[0].is_lingering:
            return running
        foreground = [call for call in running if not call.is_lingering]
        return (
            [call for call in running if file.key in self._reverts[call.key]]
            or _naming(foreground, file.path)
            or _naming(running, file.path)
            or _naming(running, file.path.rpartition("/")[2])
            or foreground
        )


def _naming(calls: list[OpenCall], name: str) -> list[OpenCall]:
    naming = [call for call in calls if name in call.ticket.command]
    return [
        call
        for call in naming
        if re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w/-]|\.\w)", call.ticket.command)
    ]
