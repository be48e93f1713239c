"""After tool calls, turns and sessions: record what was written, free what was held."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from dibs.errors import StoreUnavailable
from dibs.rules.authorship import Life
from dibs.rules.events import ToolCall
from dibs.rules.identity import Actor
from dibs.services import actors, calls, guard, hints, history, leases, patterns, presence, tracking
from dibs.services.calls import OpenCall
from dibs.services.turn import Turn
from dibs.services.workspace import Workspace
from dibs.store import AGENTS, LEASES, WAITERS
from dibs.system import paths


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
        _note_what_was_shown(turn, call)


def close_earlier_edits(turn: Turn) -> None:
    """An actor that makes a new call is done with its last edit, whether or not the host said so."""
    _close(turn, lambda call: bool(call.targets or call.checkout))


def visit(turn: Turn, workspace: Workspace) -> Life:
    """The actor's life in another repository, which is noted so that it is cleaned up with this one."""
    if workspace.repo.root not in turn.life.elsewhere:
        with turn.workspace.local.transaction() as transaction:
            turn.life = actors.update(
                transaction, turn.life, elsewhere=(*turn.life.elsewhere, workspace.repo.root)
            )
    life = actors.arrive(workspace, turn.actor, "before")
    return life._replace(started_at=turn.life.started_at)


def end(workspace: Workspace, actor: Actor) -> None:
    """A subagent ends, or a session with all its subagents."""

    def ends(other: Actor) -> bool:
        return other.session == actor.session and actor.subagent in ("", other.subagent)

    if not actor.session:
        return
    lives = [life for life in actors.everyone(workspace.local.snapshot()) if ends(life.actor)]
    roots = {root for life in lives for root in life.elsewhere}
    for each in (workspace, *filter(None, map(workspace.at_root, roots))):
        with suppress(StoreUnavailable), tracking.watching(each) as watcher:
            for call in [call for call in watcher.calls if ends(call.actor)]:
                watcher.close(call)
            for life in actors.everyone(watcher.transaction):
                if ends(life.actor) and not life.ended:
                    actors.update(watcher.transaction, life, ended=True)
        _leave_store(each, ends)


def _leave_store(workspace: Workspace, ends: Callable[[Actor], bool]) -> None:
    with workspace.store.transaction() as transaction:
        for kind in (LEASES, WAITERS):
            for lease in leases.sweep(workspace, transaction, kind):
                if ends(lease.owner):
                    transaction.delete(kind, lease.id)
                    if kind == LEASES:
                        leases.log(transaction, "release", lease.owner, lease, why="its agent ended")
        for known in presence.everyone(transaction):
            if ends(known.actor) and known.subagent:
                transaction.delete(AGENTS, known.actor.key)
            elif ends(known.actor):
                presence.touch(workspace, transaction, known.actor, ended=True)


def _close(turn: Turn, is_over: Callable[[OpenCall], bool]) -> set[str]:
    closed = set()
    for workspace in turn.workspaces():
        over = [call for call in calls.in_flight(workspace.local.snapshot(), turn.actor) if is_over(call)]
        if over:
            _finish(turn, workspace, over)
            closed |= {call.key for call in over}
    return closed


def _finish(turn: Turn, workspace: Workspace, over: Sequence[OpenCall]) -> None:
    for call in over:
        if call.may_write:
            from dibs.services import survey

            survey.after_command(turn, workspace, call)
    with tracking.watching(workspace) as watcher:
        for call in over:
            watcher.close(call)
    for drift in watcher.drifts[:10]:
        if drift.writer and drift.writer.key == turn.actor.key and turn.event.hears:
            turn.said += hints.after_edit(turn.actor, drift.place, drift.before.content)
            turn.said += hints.for_edit(turn.actor, drift.place)


def _credit_formatter(turn: Turn, call: ToolCall) -> None:
    """The host's last word on an edit comes after every hook, including one that formats the file."""
    for write in call.writes:
        for place in patterns.places_of(turn.workspace, paths.absolute(write.path, turn.event.cwd))[:1]:
            known = tracking.load(place.workspace.local.snapshot(), place)
            if known and known.changes and known.changes[-1].author.key == turn.actor.key:
                with tracking.watching(place.workspace) as watcher:
                    if not watcher.is_busy(calls.target_at(place, ""), turn.actor):
                        watcher.observe(place, editor=turn.actor)


def _note_what_was_shown(turn: Turn, call: ToolCall) -> None:
    if call.read and call.output != "":
        for place in patterns.places_of(turn.workspace, paths.absolute(call.read, turn.event.cwd))[:1]:
            guard.note_read(place.workspace, turn.life, place, call.output)
    elif call.command and call.output:
        guard.note_output(turn.workspace, turn.life, call.command, call.output)
