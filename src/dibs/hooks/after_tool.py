"""After tool calls: record what was written and what was shown, and free what was held."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from dibs import health, limits
from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.branches import ref_scan
from dibs.conflicts import numbered_names
from dibs.errors import DibsError, StoreUnavailable
from dibs.events import Moment, ToolCall
from dibs.fleet import hints
from dibs.git import operations
from dibs.hooks import spare_copies, uncontested_edits
from dibs.hooks.context import Hook
from dibs.hooks.notices import (
    failed_commands,
    failed_pulls,
    hidden_edits,
    others_in_git_output,
    reduced_protection,
    stale_uses,
    taken_numbers,
    taken_ports,
)
from dibs.inbox import notified
from dibs.shell import command as shell_command
from dibs.shell import reach
from dibs.system import paths
from dibs.worklog import formatters, reads
from dibs.worklog.record import edit_locks, retention, settling, stashes, tracking
from dibs.worklog.record.authorship import in_flight
from dibs.worklog.record.authorship.reports import CallReport
from dibs.worklog.record.recording import Recorder
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import disk, objects
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import ABSENT, PERSON, Cause
from dibs.workspace import Place, Workspace, patterns

_FILES_HINTED = 50
_MOVING_HEAD = ("switch", "checkout", "branch", "stash", "merge", "pull", "rebase", "reset", "bisect")


def handle(hook: Hook) -> None:
    if not hook.actor.session or _close_after_answer(hook):
        return
    reported = {calls.key_of(hook.actor, call): call for call in hook.event.calls}
    closed = close_calls(hook, lambda call: call.key in reported, reported)
    for key, call in reported.items():
        if key not in closed:  # the host's last word on an edit comes after every hook, such as a formatter
            for write in call.writes:
                for place in _file_at(hook, write.path):
                    formatters.credit_to_editor(place, hook.actor)
        if call.read or call.output:
            _note_what_was_shown(hook, call)
        if call.command and call.output:
            failed_commands.explain(hook, call)
            taken_ports.explain(hook, call)
            others_in_git_output.tell(hook, call)
        if call.read or (call.command and key in closed):
            hidden_edits.warn(hook, next(iter(_file_at(hook, call.read)), None) if call.read else None)


def close_earlier_edits(hook: Hook) -> None:
    """Close the actor's edits of earlier batches.

    A new call shows that they are over, even if the host did not say so.
    """

    def is_over(call: OpenCall) -> bool:
        may_overlap = call.batch and call.batch == hook.event.batch
        return bool(call.locks.targets or call.locks.checkout) and not may_overlap

    close_calls(hook, is_over)


def close_calls(
    hook: Hook, is_over: Callable[[OpenCall], bool], reported: Mapping[str, ToolCall] | None = None
) -> set[str]:
    """Finish those of the actor's open calls that are over. Returns their keys.

    ``reported`` has, by key, what the host has said of them.
    """
    closed = set()
    for workspace in hook.workspaces():
        for call in filter(is_over, calls.in_flight(workspace.local.snapshot(), hook.actor)):
            said = reported.get(call.key) if reported else None
            if call.running and said and said.background:
                call = replace(call, running=replace(call.running, background=True))
            if not call.is_lingering:
                _close(hook, workspace, call, CallReport(said, call.ticket.cwd) if said else None)
                closed.add(call.key)
    return closed


def _close(hook: Hook, workspace: Workspace, call: OpenCall, report: CallReport | None) -> None:
    checkouts = _record_checkouts(hook, workspace, call, report) if call.running else []
    outcomes = [
        *(checkout.outcome for checkout in checkouts),
        *edit_locks.record_targets(workspace, call, report),
    ]
    recorded = [each for outcome in outcomes for each in outcome.recorded]
    for outcome in outcomes:
        reduced_protection.report_unsaved(hook, outcome)
    with suppress(StoreUnavailable):
        try:
            if call.running:
                _after_command(hook, workspace, call, recorded)
        finally:
            edit_locks.release(workspace, call)
    hook.save_checkpoints_later(recorded)
    if checkouts and hook.event.moment == Moment.AFTER:
        hook.notices += notified.untold(workspace, hook.actor, failed_pulls.hints(call, checkouts[0]))
    for each in [each for each in recorded if _is_own_edit(hook, each)][:_FILES_HINTED]:
        _add_hints(hook, each.place, each.before.content)
    if created := [each for each in recorded if _takes_a_number(hook, each)]:
        taken_numbers.tell(hook, created)
    stale_uses.tell(hook, recorded)


def _close_after_answer(hook: Hook) -> bool:
    """Whether the event reports nothing but one uncontested edit, which is then left until after the answer."""
    match hook.event.calls:
        case [ToolCall(writes=[_], read="", command="") as reported]:
            call = calls.load(hook.workspace.local.snapshot(), calls.key_of(hook.actor, reported))
        case _:
            return False
    if not call or not (edit := uncontested_edits.find(hook, call)):
        return False
    earlier = edit.log.content if edit.log else ABSENT
    if (
        reported.replaced is not None
        and objects.content_id(reported.replaced.encode(errors="replace")) != earlier
    ):
        return False
    if earlier == ABSENT and numbered_names.entries_in(edit.place.path):
        return False
    if earlier != edit.content:
        _add_hints(hook, edit.place, earlier)
    uncontested_edits.record_after_answer(hook, edit)
    return True


def _add_hints(hook: Hook, place: Place, earlier_content: str) -> None:
    """Tell the actor of the merge conflicts that its edit has created, and of the lessons for the file."""
    if hook.event.hears and hook.event.moment != Moment.IDLE:
        if place.workspace.repo.has_linked_worktrees():
            earlier = objects.read(place.workspace.state, earlier_content)
            hook.notices += hints.after_edit(hook.actor, place, earlier)
        hook.notices += hints.for_edit(hook.actor, place)


def _record_checkouts(
    hook: Hook, workspace: Workspace, call: OpenCall, report: CallReport | None
) -> list[TrackedCheckout]:
    """Record every checkout that a command could change, now that the command has ended."""
    checkouts = []
    for there in filter(None, map(workspace.at_root, call.worktrees)):
        try:
            if there.state == workspace.state:
                checkouts.append(
                    tracking.track_checkout(Recorder(there, call.actor, ending=call.key, report=report))
                )
        except (DibsError, OSError) as error:
            health.note_fault(workspace.state, call.actor.host, error)
    for checkout in checkouts:
        reduced_protection.report_for_checkout(hook, checkout)
        spare_copies.keep(hook, checkout)
        if report:
            settling.settle_reported(checkout, call, report)
        if (
            (in_bulk := _changed_in_bulk(checkout, call))
            or checkout.out_of_time
            or checkout.outcome.left_locked
        ):
            in_flight.remember_ended(workspace, _as_writer_of(call, checkout.workspace, in_bulk))
    return checkouts


def _changed_in_bulk(checkout: TrackedCheckout, call: OpenCall) -> dict[str, int]:
    """For each folder whose files get no log, how many of them have changed since the command started."""

    def has_changed(path: str) -> bool:
        changed_at = disk.look(checkout.workspace.repo.file(path)).changed_at
        return (changed_at or 0) >= call.started_at - disk.CLOCK_TICK

    return {folder: count for folder, some in checkout.bulk.items() if (count := sum(map(has_changed, some)))}


def _as_writer_of(call: OpenCall, workspace: Workspace, in_bulk: Mapping[str, int]) -> OpenCall:
    """The call with each folder that it has filled as a known write. No person saves thousands of files at once."""
    filled = (
        workspace.repo.file(folder) for folder, count in in_bulk.items() if count > limits.UNTRACKED_FILES
    )
    writes = tuple(f"{reach.literal(os.path.normpath(folder))}/*" for folder in filled)
    if not call.running or not call.reach.is_unbounded:
        return call
    return replace(
        call, running=replace(call.running, reach=replace(call.reach, writes=call.reach.writes + writes))
    )


def _after_command(hook: Hook, workspace: Workspace, call: OpenCall, recorded: Sequence[Recorded]) -> None:
    by_git = [each for each in recorded if each.explanation.cause == Cause.GIT]
    if by_git or call.reach.runs_git("stash"):
        took_persons = any(
            PERSON.key in each.authors and each.cause != Cause.FOUND
            for file in by_git
            for each in file.before.revisions
        )
        stashes.note_owners(workspace, has_persons_work=took_persons)
    retention.report_removed_worktrees(workspace, call.actor)
    ref_scan.catch_up(workspace)
    repo = hook.workspace.repo
    if call.reach.runs_git(*_MOVING_HEAD):
        if call.reach.runs_git("reset") and (left := repo.head_left_since(call.started_at - disk.CLOCK_TICK)):
            hook.update_life(reset_from=left)
        if (branch := operations.working_branch(repo)) != hook.life.branch:  # no news to whoever changed it
            hook.update_life(branch=branch)


def _is_own_edit(hook: Hook, recorded: Recorded) -> bool:
    return recorded.explanation.target is not None and recorded.explanation.is_by(hook.actor)


def _takes_a_number(hook: Hook, recorded: Recorded) -> bool:
    is_new = recorded.before.content == ABSENT or bool(recorded.after.last.renamed_from)
    is_own = not recorded.wipes and recorded.explanation.is_by(hook.actor)
    return is_new and is_own and bool(numbered_names.entries_in(recorded.place.path))


def _note_what_was_shown(hook: Hook, call: ToolCall) -> None:
    cwd = hook.event.cwd
    # A command, or a search through a folder.
    if call.output and os.path.isdir(paths.absolute(call.read, cwd)):
        command = shell_command.parse(call.command, cwd, call.dialect)
        reads.note_output(hook.workspace, hook.life, cwd, command, call.output)
        if command.excerpt:  # how a host with no tool for it reads
            path, first_line = command.excerpt
            for place in _file_at(hook, path):
                reads.note_read(hook.life, place, call.output, first_line)
    elif call.output != "":
        for place in _file_at(hook, call.read):
            reads.note_read(hook.life, place, call.output, call.first_line)


def _file_at(hook: Hook, path: str) -> list[Place]:
    """The physical file, unless it is in no repository."""
    return patterns.places_of(hook.workspace, paths.absolute(path, hook.event.cwd))[:1]
