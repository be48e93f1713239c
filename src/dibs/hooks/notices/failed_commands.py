"""Saying whose work in progress is in a file that a command has complained about."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from dibs.agents import actors, idleness
from dibs.agents.identity import Actor
from dibs.conflicts.model import Span, format_lines
from dibs.errors import DibsError
from dibs.events import ToolCall
from dibs.hooks.context import Hook
from dibs.inbox import notified
from dibs.shell import error_lines
from dibs.shell.command import ParsedCommand, parse
from dibs.shell.mentions import Mentions
from dibs.text import clip
from dibs.textdiff.lines import whole_content_id
from dibs.worklog.blame import base_version
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.overwrite import work_in_progress
from dibs.worklog.overwrite.protection import Roster
from dibs.worklog.storage import logs
from dibs.worklog.storage.generated import is_generated
from dibs.workspace import Place

_FILES_CHECKED = 10
_WAY_ON = (
    "That is work in progress: if it is the cause, leave it to its author. "
    "`dibs try -- COMMAND` runs a command on your branch plus your own lines alone."
)


def explain(hook: Hook, call: ToolCall) -> None:
    """Each neighbour's work in a file is pointed out once, and again only after that work has been committed."""
    command = parse(call.command, hook.event.cwd, call.dialect)
    if not (lines := error_lines.in_output(command, call.output or "", failed=call.failed)):
        return
    with suppress(DibsError):
        can_tell = hook.event.hears and work_in_progress.can_be_found(hook.workspace)
        found = (
            _neighbours_work(hook, Mentions(ParsedCommand(), "\n".join(lines), hook.event.cwd))
            if can_tell
            else {}
        )
        if found or call.failed or not error_lines.are_only_warnings(lines):
            _note_failure(hook)
        if new := [found[topic] for topic in notified.untold(hook.workspace, hook.actor, found)]:
            idle = idleness.warnings(hook.workspace, [author for author, _ in new])
            hook.notices += [*(text for _, text in new), _WAY_ON, *idle]


def _note_failure(hook: Hook) -> None:
    """A subagent reports to its parent, which may then make the fix itself."""
    with hook.workspace.local.transaction() as transaction:
        hook.life = actors.update(transaction, hook.life, failed_at=transaction.now)
        if hook.actor.subagent and (parent := actors.life_of(transaction, replace(hook.actor, subagent=""))):
            actors.update(transaction, parent, failed_at=transaction.now)


def _neighbours_work(hook: Hook, mentions: Mentions) -> dict[str, tuple[Actor, str]]:
    """By topic, an author and where its lines are."""
    workspace, view = hook.workspace, hook.workspace.local.snapshot()
    roster, contents, found = Roster(view), Contents(workspace), {}
    named = [
        (log, neighbours)
        for path, log in sorted(logs.in_checkout(view, workspace.repo).items())
        if mentions.may_have(path) and os.path.normpath(workspace.repo.file(path)) in mentions
        if not is_generated(Place(workspace, path))
        and (neighbours := work_in_progress.neighbours_in(roster, log, hook.life))
    ]
    for log, neighbours in named[:_FILES_CHECKED]:
        lines = work_in_progress.against_head(contents, log)
        known = log.by_number()
        uncommitted = sorted(base_version.revisions_behind(lines) & neighbours.keys())
        for author in dict.fromkeys(actor for number in uncommitted for actor in neighbours[number]):
            theirs = [number for number in uncommitted if author in neighbours[number]]
            where = format_lines(_spans(lines, set(theirs)))
            text = f"{clip(log.path, 200)} has uncommitted changes by {author.shown}{f' ({where})' if where else ''}."
            found[f"in progress {log.key} {author.key} {known[theirs[0]].at}"] = (author, text)
    return found


def _spans(lines: Sequence[Line], revisions: set[int]) -> tuple[Span, ...]:
    """Where the lines of these revisions are in the working file."""
    present = (line for line in lines if line.present and not whole_content_id(line.text))
    is_theirs = [
        line.changed and any(each.number in revisions for each in line.revisions) for line in present
    ]
    runs = (list(run) for theirs, run in groupby(range(len(is_theirs)), is_theirs.__getitem__) if theirs)
    return tuple((run[0] + 1, run[-1] + 1) for run in runs)
