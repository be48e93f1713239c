"""After tool calls and turns: record what was written, free what was held."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from dibs.agents import actors, calls
from dibs.agents.calls import OpenCall
from dibs.errors import StoreUnavailable
from dibs.events import ToolCall
from dibs.fleet import hints
from dibs.hooks.turn import Turn
from dibs.system import paths
from dibs.worklog import history, tracking
from dibs.worklog.blame import CLOCK_TICK
from dibs.workspace import Workspace, patterns

# A host may apply a patch that was sent through its shell as a call of its own, and report only the end of that.
_PATCH = "*** Begin Patch"
_FILES_HINTED = 50
_SWITCHES = r"\b(?:git|gh)\b.*\b(?:switch|checkout|rebase|bisect|branch|pull)\b"


def settle(turn: Turn) -> None:
    """Handle any moment but "before" and "end"."""
    if turn.event.moment != "after":
        _close(turn, lambda call: True)
        if turn.event.moment == "start":
            with suppress(StoreUnavailable), turn.workspace.local.transaction() as transaction:
                history.prune_daily(turn.workspace.state, transaction.now)
        return
    keys = {calls.key_of(turn.actor, call): call for call in turn.event.calls}
    closed = _close(turn, lambda call: call.key in keys)
    for key, call in keys.items():
        if key not in closed:
            _credit_formatter(turn, call)
        if call.read or call.output:
            _note_what_was_shown(turn, call)
        if call.read or (call.command and key in closed):
            _warn_if_edits_are_hidden(turn, call)


def close_earlier_edits(turn: Turn) -> None:
    """An actor that makes a new call is done with its last edit, whether or not the host said so."""
    _close(turn, lambda call: bool(call.targets or call.checkout) or _PATCH in call.command)


def _close(turn: Turn, is_over: Callable[[OpenCall], bool]) -> set[str]:
    closed = set()
    for workspace in turn.workspaces():
        over = [call for call in calls.in_flight(workspace.local.snapshot(), turn.actor) if is_over(call)]
        if over:
            _finish(turn, workspace, over)
            closed |= {call.key for call in over}
    return closed


def _finish(turn: Turn, workspace: Workspace, over: Sequence[OpenCall]) -> None:
    commands = [call for call in over if call.may_write]
    with tracking.watching(workspace) as watcher:
        for call in over:
            # A command stays open through the survey, as the suspect for whatever else has changed.
            (watcher.observe_targets if call.may_write else watcher.close)(call)
    for call in commands:
        _after_command(turn, workspace, call)
        with tracking.watching(workspace) as closing:
            closing.close(call)
    for drift in watcher.drifts[:_FILES_HINTED]:
        if (
            drift.writer
            and drift.writer.key == turn.actor.key
            and turn.event.hears
            and turn.event.moment != "idle"
        ):
            turn.said += hints.after_edit(
                turn.actor, drift.place, history.read(workspace.state, drift.before.content)
            )
            turn.said += hints.for_edit(turn.actor, drift.place)


def _after_command(turn: Turn, workspace: Workspace, call: OpenCall) -> None:
    from dibs.worklog import stashes, survey

    visited = map(workspace.at_root, call.worktrees)  # it may have moved since it started
    for there in (each for each in visited if each and each.state == workspace.state):
        survey.look_if_possible(there, call.actor, call)
        if "stash" in call.command:
            stashes.note_new(there, call)
    if "reset" in call.command and (
        left := turn.workspace.repo.head_left_since(call.started_at - CLOCK_TICK)
    ):
        with turn.workspace.local.transaction() as transaction:
            turn.life = actors.update(transaction, turn.life, reset_from=left)
    if re.search(_SWITCHES, call.command) and (branch := turn.workspace.repo.branch()) != turn.life.branch:
        with turn.workspace.local.transaction() as transaction:  # no news to whoever changed it
            turn.life = actors.update(transaction, turn.life, branch=branch)


def _credit_formatter(turn: Turn, call: ToolCall) -> None:
    """The host's last word on an edit comes after every hook, including one that formats the file."""
    for write in call.writes:
        for place in patterns.places_of(turn.workspace, paths.absolute(write.path, turn.event.cwd))[:1]:
            known = tracking.load(place.workspace.local.snapshot(), place)
            if known and known.changes and known.changes[-1].author.key == turn.actor.key:
                with tracking.watching(place.workspace) as watcher:
                    if not watcher.is_busy(calls.target_at(place, ""), turn.actor):
                        watcher.observe(place, editor=turn.actor)


def _warn_if_edits_are_hidden(turn: Turn, call: ToolCall) -> None:
    workspace = turn.workspace
    commit = turn.event.hears and calls.committing(
        workspace.repo.root, turn.actor, workspace.local.snapshot()
    )
    if commit:
        from dibs.worklog import hiding

        read = patterns.places_of(workspace, paths.absolute(call.read, turn.event.cwd)) if call.read else []
        turn.said += hiding.warning(workspace, turn.actor, commit.actor, next(iter(read), None))


def _note_what_was_shown(turn: Turn, call: ToolCall) -> None:
    from dibs.worklog import reading

    path = paths.absolute(call.read, turn.event.cwd)
    if call.output and os.path.isdir(path):  # a command, or a search through a folder
        reading.note_output(turn.workspace, turn.life, turn.event.cwd, call.command, call.output)
    elif call.output != "":
        for place in patterns.places_of(turn.workspace, path)[:1]:
            reading.note_read(place.workspace, turn.life, place, call.output)
