"""Recording the files that a call is about to write, and finding those that it may overwrite unseen."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from dibs.agents import calls
from dibs.agents.actors import Life
from dibs.errors import DibsError
from dibs.events import ToolCall, Write, WriteKind
from dibs.hooks import spare_copies
from dibs.hooks.checks import unseen_changes
from dibs.hooks.checks.refusals import Refusals
from dibs.hooks.checks.write_targets import WriteTarget
from dibs.hooks.context import Hook
from dibs.hooks.notices import reduced_protection
from dibs.names import fingerprint
from dibs.worklog.overwrite import own_changes
from dibs.worklog.overwrite.protection import Roster, may_be_outdated
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import logs, unlogged_reads
from dibs.worklog.storage.disk import CLOCK_TICK
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.revisions import FileLog, Revision
from dibs.workspace import Place, Workspace, by_worktree


def check(
    hook: Hook, writer: Life, call: ToolCall, files: Sequence[tuple[Place, WriteTarget]], refusals: Refusals
) -> str:
    """Returns the refusal, if any. The files are all in one repository, and the call holds their edit locks."""
    whole = {place: each.write for place, each in files if _replaces_whole_file(each)}
    known = _record(hook, call, [place for place, _ in files], whole)
    suspects: list[unseen_changes.Suspect] = []
    for workspace in {place.workspace.repo: place.workspace for place in whole}.values():
        here = {place: write for place, write in whole.items() if place.workspace.repo == workspace.repo}
        if replaced := [known[place.file] for place in here if place.file in known]:
            spare_copies.keep_large(hook, workspace, replaced, {log.path for log in replaced})
        suspects += _suspects(workspace, writer, here, known)
    if not suspects or not (overwrites := unseen_changes.overwrites(hook, writer, suspects)):
        return ""
    written = fingerprint(repr((call.command, [write.content for write in whole.values()])))
    return refusals.refuse([unseen_changes.objection(hook, writer, overwrites, written, refusals)])


def _suspects(
    workspace: Workspace, writer: Life, writes: Mapping[Place, Write], known: Mapping[str, FileLog]
) -> Iterator["unseen_changes.Suspect"]:
    """Those of one worktree's files whose logs have changes that the writer may not have seen."""
    view = workspace.local.snapshot()
    roster = Roster(view)
    for place, write in writes.items():
        read = unlogged_reads.load(view, writer.actor, place)
        if not (known.get(place.file) or read):
            continue
        # A file that was read, has no log and is gone was deleted by git.
        log = known.get(place.file) or logs.new(place).with_revision(Revision())
        log, removing = unlogged_reads.added_to(log, writer.actor, read), write.kind == WriteKind.REMOVE
        unseen = roster.to_be_seen(log, writer, removing=removing)
        older = roster.to_be_seen_if_uncommitted(log, writer, removing=removing) - unseen
        own = own_changes.since_last_read(log, writer.actor.key) if write.content else []
        if own and not workspace.repo.head_may_have_moved_since(own[0].at - CLOCK_TICK):
            own = []
        if (unseen or older or own or may_be_outdated(log, writer, read)) and not is_generated(place):
            yield unseen_changes.Suspect(
                place, write, log, read, unseen, older, {each.number for each in own}
            )


def _record(
    hook: Hook, call: ToolCall, places: Sequence[Place], whole: Mapping[Place, Write]
) -> dict[str, FileLog]:
    """Keep what the files hold now. Returns their logs, by absolute path."""
    known: dict[str, FileLog] = {}
    for workspace, some in by_worktree(places):
        recorder = Recorder(workspace, hook.actor, opening=calls.key_of(hook.actor, call))
        if not call.command and any(_may_be_an_unknown_draft(hook, place) for place in whole):
            with suppress(DibsError):
                tracking.track_checkout(recorder)
        outcome = tracking.track_files(recorder, some)
        reduced_protection.report_unsaved(hook, outcome)
        known |= {workspace.repo.file(path): log for path, log in outcome.logs.items()}
    return known


def _may_be_an_unknown_draft(hook: Hook, place: Place) -> bool:
    """Whether an unread file has no log, in a checkout whose uncommitted work the actor's start did not record."""
    if place.workspace.repo == hook.workspace.repo or not os.path.lexists(place.file):
        return False
    view = place.workspace.local.snapshot()
    return not logs.load(view, place) and not unlogged_reads.load(view, hook.actor, place)


def _replaces_whole_file(target: WriteTarget) -> bool:
    return target.write.kind == WriteKind.REPLACE or (
        target.write.kind == WriteKind.REMOVE and not target.moved_to
    )
