"""Before a tool call: claims first, then git, then the edit locks, then the unseen-change guard.

Each step gathers its facts, asks a guard, and hands any objection to ``Refusals``, which acts on it.
"""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dibs import limits
from dibs.agents import calls
from dibs.agents.calls import OpenCall, Target, Ticket
from dibs.branches import ref_scan
from dibs.claims import claiming, leases
from dibs.claims.lease import Conflict
from dibs.errors import StoreUnavailable
from dibs.events import ToolCall, WriteKind
from dibs.fleet import hints
from dibs.git import status
from dibs.guards.claims import check_claims
from dibs.guards.locks import locked_out
from dibs.guards.objection import Objection
from dibs.hooks import after_tool
from dibs.hooks.checks import ignored_writes, overwrites, ref_commands, shell_commands, write_targets
from dibs.hooks.checks.refusals import CallStamp, Refusals
from dibs.hooks.checks.write_targets import WriteTarget
from dibs.hooks.context import Hook
from dibs.text import without_passwords
from dibs.textdiff import lines, spans
from dibs.worklog.ignored import inventory
from dibs.worklog.record import edit_locks
from dibs.worklog.storage import disk, logs, objects
from dibs.workspace import Place, Workspace, by_worktree

_FILES_HINTED = 20


def handle(hook: Hook) -> str:
    """The refusal; empty if the calls may go ahead."""
    if hook.actor.session:
        after_tool.close_earlier_edits(hook)
    return next(filter(None, (_check(hook, call) for call in hook.event.calls)), "")


def _check(hook: Hook, call: ToolCall) -> str:
    command = shell_commands.ShellCommand(hook, call) if call.command else None
    writes = [*call.writes, *(command.writes if command else ())]
    targets = write_targets.of_writes(hook.workspace, writes, hook.event.cwd)
    written_to = next((place.workspace for target in targets for place in target.names), hook.workspace)
    warn_only = written_to.relaxed_by(time.time()) is not None
    attempt = CallStamp(
        hook.event.reply or call.id or hook.event.delivery, bool(hook.event.reply), hook.life.reports_replies
    )
    refusals = Refusals(hook.workspace, hook.actor, attempt, warn_only=warn_only)
    refusal = refusals.refuse(_claim_objections(hook, targets))
    if not refusal and hook.actor.session:  # without a session, nobody would release its locks
        refusal = refusals.refuse(command.objections() if command else _tool_objections(hook, call, targets))
        refusal = refusal or _open(hook, call, command, targets, refusals)
    hook.notices += refusals.notices
    if not refusal and command:
        command.send_notices()
    if not refusal and hook.event.hears and hook.actor.session:
        files = (target.file for target in targets[:_FILES_HINTED] if target.file)
        hook.notices += [line for file in files for line in hints.for_edit(hook.actor, file)]
    return refusal


def _tool_objections(hook: Hook, call: ToolCall, targets: Sequence[WriteTarget]) -> list[Objection | None]:
    replaced = (each.file for each in targets if each.write.kind in (WriteKind.REPLACE, WriteKind.REMOVE))
    if any(file and inventory.has(file.workspace.local.snapshot(), file) for file in replaced):
        return [ignored_writes.objection(hook, targets)]
    if not call.mcp.startswith("dibs_commit ") or re.search(r'(?<!\\)"branch": "[^"]', call.mcp):
        return []
    ref_scan.catch_up(hook.workspace)
    return [ref_commands.check_branch(hook.workspace, hook.actor)]


def _claim_objections(hook: Hook, targets: Sequence[WriteTarget]) -> list[Objection | None]:
    objections = []
    for workspace, paths in by_worktree(place for target in targets for place in target.names):
        if (view := hook.shared_of(workspace)) and (covering := leases.covering(workspace, view, paths)):
            own = [lease for lease, _ in covering if leases.lets_in(workspace, lease, hook.actor)]
            conflicts = [
                Conflict(path, lease) for lease, covered in covering if lease not in own for path in covered
            ]
            objections.append(
                check_claims(conflicts, status.unmerged(workspace.repo) if conflicts else (), view.now)
            )
            if not objections[-1]:
                claiming.keep_alive(workspace, own, view.now)
    return objections


def _open(
    hook: Hook,
    call: ToolCall,
    command: "shell_commands.ShellCommand | None",
    targets: list[WriteTarget],
    refusals: Refusals,
) -> str:
    """Take the call's edit locks in each repository, and under them check what it would overwrite."""
    session = hook.event.session
    ticket = Ticket(
        hook.event.cwd, without_passwords(call.command[:8000]), call.dialect, call.mcp, session.anonymous
    )
    key = calls.key_of(hook.actor, call)
    opened = OpenCall(
        key, hook.actor, unreported=not hook.life.reports, batch=hook.event.batch, ticket=ticket
    )
    if command:
        opened, targets = command.described_in(opened), write_targets.without_ignored_files(targets)
    by_repository: dict[str, tuple[Workspace, list[tuple[Place, WriteTarget]]]] = {}
    if call.command or call.mcp:
        for workspace in (hook.workspace, *(command.other_repositories if command else ())):
            by_repository[workspace.state] = (workspace, [])
    for target in targets:
        if file := target.file:
            by_repository.setdefault(file.workspace.state, (file.workspace, []))[1].append((file, target))
    held = []
    for workspace, files in by_repository.values():
        held.append(workspace)
        if refusal := _open_in(hook, workspace, call, opened, files, refusals):
            for each in held:
                with suppress(StoreUnavailable):
                    edit_locks.release(each, replace(opened, running=None))
            return refusal
    return ""


def _open_in(
    hook: Hook,
    workspace: Workspace,
    call: ToolCall,
    opened: OpenCall,
    files: list[tuple[Place, WriteTarget]],
    refusals: Refusals,
) -> str:
    def with_targets(wanted: OpenCall, targets: Sequence[Target]) -> OpenCall:
        return replace(wanted, locks=replace(wanted.locks, targets=tuple(targets)))

    def as_found(wanted: OpenCall) -> OpenCall:
        return with_targets(
            wanted, [_as_found(each, *file) for each, file in zip(wanted.locks.targets, files, strict=True)]
        )

    wanted = with_targets(opened, [calls.target_at(place, target.write.kind) for place, target in files])
    patience = 0 if refusals.warn_only else min(limits.EDIT_LOCK_WAIT, hook.event.patience)
    life = hook.life
    try:
        life = hook.life_in(workspace)
        holder = edit_locks.open_call(workspace, wanted, patience, as_found, anyway=refusals.warn_only)
    except StoreUnavailable as error:
        hook.report_reduced_protection("storage", f"Edits are not being locked or recorded: {error}")
        holder = None
    if holder and (refusal := refusals.refuse([locked_out(wanted.locks, holder)])):
        return refusal
    hook.later.append(partial(_read_ahead, workspace, wanted.key, [place for place, _ in files[:1]]))
    return overwrites.check(hook, life, call, files, refusals)


def _read_ahead(workspace: Workspace, key: str, places: Sequence[Place]) -> None:
    """While the tool runs, a server decodes the records that the hook after it will need."""
    view = workspace.local.snapshot()
    calls.load(view, key)
    for place in places:
        logs.load(view, place)


def _as_found(target: Target, place: Place, planned: WriteTarget) -> Target:
    on_disk, write = disk.look(place.file), planned.write
    target = replace(target, existed=on_disk.exists, moved_to=planned.moved_to, delayed=write.delayed)
    if write.content is not None:
        return replace(target, expected=objects.content_id(write.content.encode(errors="replace")))
    data = disk.read(place, on_disk) if write.kind == WriteKind.EDIT and write.replacements else None
    if not data or (text := lines.decode(data)) is None:
        return target
    edited = spans.replaced(text, write.replacements)
    expected = "" if edited is None else objects.content_id(edited.encode(lines.encoding_of(data), "replace"))
    return replace(target, spans=spans.of_replacements(text, write.replacements), expected=expected)
