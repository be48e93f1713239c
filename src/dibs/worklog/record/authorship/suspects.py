"""Which calls could have changed a file: those that were running at the time, and that can write to it.

A test run cannot, so a file that is saved during one is the person's. What each program can write is listed in
``shell/programs/known_programs.toml``.
"""

from dibs.agents.calls import OpenCall
from dibs.worklog.record.authorship import clues
from dibs.worklog.record.authorship.file_changes import FileChange
from dibs.worklog.record.authorship.in_flight import Declaration, InFlight


def suspects_of(change: FileChange, in_flight: InFlight, declared: Declaration | None) -> list[OpenCall]:
    around = in_flight.around(change.file, change.changed_at)
    able = [
        call
        for call in around
        if call.reach.includes(call.path_of(change.file)) or clues.has_inline_snapshots_of(call, change)
        if not _is_ruled_out(call, change, in_flight)
    ]
    return [declared.call, *(call for call in able if call is not declared.call)] if declared else able


def _is_ruled_out(call: OpenCall, change: FileChange, in_flight: InFlight) -> bool:
    """Whether the host has listed the files that changed during the command, and this is not among them.

    The host compares only contents, only in the worktree where the command started, and only until the call ends.
    """
    report, file = in_flight.report_of(call), change.file
    is_compared = change.before != change.after and call.actor.worktree == file.worktree
    if not (report and is_compared and call.running) or call.running.background:
        return False
    return report.rules_out(change.place.file, file.worktree)
