"""Before a tool call: claims first, then git, then the edit lock, then the unseen-change guard.

Most edits meet no claim and no other author, so what handles those cases is imported when one turns up.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.claims import leases
from dibs.errors import StoreUnavailable
from dibs.events import ToolCall
from dibs.fleet import hints
from dibs.hooks import aftermath, aims, edit_locks
from dibs.hooks.aims import Aim
from dibs.hooks.turn import Objection, Turn
from dibs.text import without_passwords
from dibs.workspace import by_worktree


def judge(turn: Turn) -> str:
    """The refusal; empty if the call may go ahead."""
    if turn.actor.session:
        with suppress(StoreUnavailable):  # claims can still be enforced where nothing can be written
            aftermath.close_earlier_edits(turn)
    for call in turn.event.calls:
        for objection in _objections(turn, call):
            from dibs.hooks import enforcement

            enforcement.record(turn, objection, "warn" if turn.warns else "block")
            if not turn.warns:
                return objection.text
            turn.said.append(f"Warning only, as dibs is not enforcing just now. {objection.text}")
    return ""


def _objections(turn: Turn, call: ToolCall) -> Iterator[Objection]:
    """Lazy, so that a refusal stops the later steps while a warning does not."""
    now = time.time()
    shown = without_passwords(call.command[:8000])  # it may end up in the journal
    opened = OpenCall(calls.key_of(turn.actor, call), turn.actor, now, turn.event.cwd, command=shown)
    opened = replace(
        opened, mcp=call.mcp, anonymous=turn.event.session.anonymous, unreported=not turn.life.reports
    )
    writes = list(call.writes)
    command = None
    if call.command:
        from dibs.hooks.commands import Command

        command = Command(turn, call.command)
        writes += command.writes
    aimed = aims.of_writes(turn.workspace, writes, turn.event.cwd)
    target = next((place.workspace for aim in aimed for place in aim.names), turn.workspace)
    turn.warns = target.relaxed_by(now) is not None
    yield from _claim_objections(turn, aimed)
    if not turn.actor.session:  # nobody would release its lock
        return
    if command:
        yield from filter(None, [command.judge_git()])
        opened = command.described_in(replace(opened, background=call.background))
    yield from edit_locks.take(turn, call, opened, aimed)
    if command:
        command.go_ahead()
    if turn.event.hears:
        turn.said += [line for aim in aimed[:20] if aim.file for line in hints.for_edit(turn.actor, aim.file)]


def _claim_objections(turn: Turn, aimed: list[Aim]) -> Iterator[Objection]:
    for workspace, paths in by_worktree(place for aim in aimed for place in aim.names):
        view = turn.shared_of(workspace)
        if view and leases.covering(workspace, view, paths):
            from dibs.hooks import enforcement

            yield from enforcement.objections(turn, workspace, view, paths)
