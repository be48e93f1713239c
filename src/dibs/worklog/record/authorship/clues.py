"""The evidence that a call which could have changed a file did change it."""

from itertools import pairwise

from dibs.agents.calls import OpenCall, Target
from dibs.events import WriteKind
from dibs.git import artifacts
from dibs.shell.reach import matches
from dibs.textdiff import lines
from dibs.textdiff.syntax import layout
from dibs.worklog.record.authorship import texts
from dibs.worklog.record.authorship.file_changes import FileChange
from dibs.worklog.record.authorship.in_flight import Declaration, InFlight
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.revisions import ABSENT, Cause, Evidence

_PROMPTLY = 3.0  # seconds within which a call makes a write that nothing holds up


def evidence_for(
    call: OpenCall, change: FileChange, in_flight: InFlight, declared: Declaration | None
) -> Evidence | None:
    report = in_flight.report_of(call)
    if declared and declared.call is call:
        if found := _of_declaration(call, declared.target, change, has_ended=report is not None):
            return found
        if not call.running:
            return None
    if call.is_lingering and _is_late(call, change):
        return None
    reach, path = call.reach, call.path_of(change.file)
    if _is_put_back_by_git(call, change):
        return Evidence.GIT
    if matches(reach.formats, path) and change.holds(texts.has_same_words):
        return Evidence.FORMATTER
    if matches(reach.writes, path) or has_inline_snapshots_of(call, change):
        return Evidence.KNOWN_WRITE
    if report and report.says_written(change.place.file):
        return Evidence.OUTPUT
    is_named = matches(reach.named, path) or (change.before == ABSENT and matches(reach.creates, path))
    if is_named and not _may_have_been_done(call, change):
        return Evidence.NAMED
    if matches(reach.fixes + reach.formats, path) and _looks_fixed(call, change):
        return Evidence.LINTER
    return None if call.is_lingering else _of_content(change)


def points_to_file(call: OpenCall, change: FileChange, declared: Declaration | None) -> bool:
    return bool(declared and declared.call is call) or matches(call.reach.named, call.path_of(change.file))


def has_inline_snapshots_of(call: OpenCall, change: FileChange) -> bool:
    """Whether the command writes snapshots, and only inline ones have changed. Any test run fills in an empty one."""
    path = call.path_of(change.file)
    if not matches(call.reach.writes, f"{path}.snap"):
        return False
    updates = call.reach.includes(path)
    return change.holds(lambda old, new: texts.only_sets_inline_snapshots(old, new, may_replace=updates))


def _of_declaration(
    call: OpenCall, target: Target, change: FileChange, *, has_ended: bool
) -> Evidence | None:
    if not call.running:  # a file tool, which has not left the text that it gave, if it gave any
        is_unexplained = target.expected and change.new is not None and change.old is not None
        was_prompt = call.unreported and not _is_late(call, change)
        return Evidence.DECLARED if was_prompt or not is_unexplained else None
    is_whole = target.how == WriteKind.REPLACE or not target.existed
    if change.before == change.after or (
        is_whole and has_ended and not call.reach.waits and not target.delayed
    ):
        return Evidence.REPLACED
    is_due = target.delayed or not (_is_late(call, change) or _may_have_been_done(call, change))
    return Evidence.DECLARED if is_due else None


def _may_have_been_done(call: OpenCall, change: FileChange) -> bool:
    """Whether the command may have made its write already, and then have gone on to something that takes time."""
    is_late = _is_late(call, change)
    if change.halfway is not None:
        return call.reach.waits or is_late
    own = (each for each in change.earlier if each.authors == (call.actor.key,))
    return call.reach.waits and (is_late or any(each.at >= call.started_at for each in own))


def _is_late(call: OpenCall, change: FileChange) -> bool:
    return (change.changed_at or 0) - call.started_at > _PROMPTLY


def _is_put_back_by_git(call: OpenCall, change: FileChange) -> bool:
    """Whether the file is again as it once was, and the command restores it from the index or a stash."""
    followers = [later for each, later in pairwise(change.earlier) if each.content == change.after]
    if followers and call.running and change.file.key in call.running.reverts:
        return True
    return call.reach.runs_git("stash") and any(each.cause == Cause.GIT for each in followers)


def _looks_fixed(call: OpenCall, change: FileChange) -> bool:
    if call.reach.waits and _is_late(call, change):
        return False
    return change.holds(lambda old, new: texts.only_rewords(lines.split(old), lines.split(new)))


def _of_content(change: FileChange) -> Evidence | None:
    """What shows that a program made the change, and not a person."""
    is_new_binary = change.before == ABSENT and change.new is None
    is_compiled = is_new_binary and artifacts.is_replaceable_file(change.place.path)
    if is_compiled or is_generated(change.place) or texts.is_marked_generated(change.new or ""):
        return Evidence.GENERATED

    def is_layout(old: str, new: str) -> bool:
        both = lines.split(old), lines.split(new)
        return (
            old != new
            and texts.has_same_words(old, new)
            and layout.is_all_that_differs(*both, change.place.path)
        )

    return Evidence.LAYOUT if change.holds(is_layout) else None
