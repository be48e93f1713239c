"""Before a tool call: claims first, then git, then the edit lock, then the unseen-change guard."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from dibs import limits
from dibs.errors import StoreUnavailable
from dibs.rules.events import ToolCall
from dibs.rules.leases import Conflict, Lease, describe_all
from dibs.rules.text import listing, without_passwords
from dibs.services import actors, aftermath, aims, calls, claims, guard, hints, journal, leases, tracking
from dibs.services.aims import Aim
from dibs.services.calls import OpenCall
from dibs.services.turn import Turn
from dibs.services.workspace import Place, Workspace


class Objection(NamedTuple):
    by: str  # which protection: "claim", "git", "lock" or "unseen"
    text: str
    paths: list[str]
    conflicts: tuple[Conflict, ...] = ()


def judge(turn: Turn) -> str:
    """The refusal; empty if the call may go ahead."""
    if turn.actor.session:
        with suppress(StoreUnavailable):  # claims can still be enforced where nothing can be written
            aftermath.close_earlier_edits(turn)
    warns = turn.workspace.settings.only_warns(time.time())
    for call in turn.event.calls:
        for objection in _objections(turn, call, warns=warns):
            _journal(turn, objection, "warn" if warns else "block")
            if not warns:
                return objection.text
            turn.said.append(f"Warning only, as dibs is not enforcing just now. {objection.text}")
    return ""


def _objections(turn: Turn, call: ToolCall, *, warns: bool) -> Iterator[Objection]:
    """Lazy, so that a refusal stops the later steps while a warning does not."""
    now = time.time()
    shown = without_passwords(call.command[:8000])  # it may end up in the journal
    opened = OpenCall(calls.key_of(turn.actor, call), turn.actor, now, turn.event.cwd, command=shown)
    opened = opened._replace(
        mcp=call.mcp, anonymous=turn.event.session.anonymous, unreported=not turn.life.reports
    )
    writes = list(call.writes)
    command = None
    if call.command:
        from dibs.services.commands import Command

        command = Command(turn, call.command)
        writes += command.writes
        opened = opened._replace(may_write=command.may_write, unparsed=command.unparsed)
    aimed = aims.of_writes(turn.workspace, writes, turn.event.cwd)
    yield from _claim_objections(turn, aimed)
    if not turn.actor.session:  # nobody would release its lock
        return
    if command:
        if (finding := command.judge_git()).refusal:
            yield Objection("git", finding.refusal, list(finding.paths))
        opened = opened._replace(checkout=command.hides_edits_in())
    yield from _lock_and_guard(turn, call, opened, aimed, warns=warns)
    if command:
        command.go_ahead()
    if turn.event.hears:
        turn.said += [line for aim in aimed[:20] if aim.file for line in hints.for_edit(turn.actor, aim.file)]


def _claim_objections(turn: Turn, aimed: list[Aim]) -> Iterator[Objection]:
    names = sorted((place for aim in aimed for place in aim.names), key=lambda place: place.workspace.repo)
    for _, group in groupby(names, key=lambda place: place.workspace.repo):
        places = list(group)
        workspace = places[0].workspace
        if (view := turn.shared_of(workspace)) is None:
            continue
        own: list[Lease] = []
        conflicts = []
        for lease, covered in leases.covering(workspace, view, [place.path for place in places]):
            if _lets_in(turn, lease):
                own.append(lease)
            else:
                conflicts += [Conflict(path, lease) for path in _not_unmerged(workspace, covered)]
        if conflicts:
            way_on = (
                "Work on something else for now, wait for it with `dibs claim PATH --wait`, "
                "or ask the holder with `dibs note --to NAME`."
            )
            text = "\n".join([*describe_all(conflicts, view.now), way_on])
            yield Objection("claim", text, [conflict.pattern for conflict in conflicts], tuple(conflicts))
        claims.keep_alive(workspace, own, view.now)


def _lets_in(turn: Turn, lease: Lease) -> bool:
    """A subagent in a worktree of its own is also let in wherever its parent is."""
    if lease.admits(turn.actor):
        return True
    if not turn.actor.subagent or lease.session:
        return False
    parent = actors.life_of(turn.workspace.local.snapshot(), turn.actor._replace(subagent=""))
    return parent is not None and lease.owned_by(parent.actor)


def _not_unmerged(workspace: Workspace, paths: list[str]) -> list[str]:
    """Resolving a conflict is landing work, which is never blocked."""
    from dibs.git import status

    unmerged = status.unmerged(workspace.repo)
    return [path for path in paths if path not in unmerged]


def _lock_and_guard(
    turn: Turn, call: ToolCall, opened: OpenCall, aimed: list[Aim], *, warns: bool
) -> Iterator[Objection]:
    home = turn.workspace
    by_repository: dict[str, tuple[Workspace, list[tuple[Place, Aim]]]] = {}
    if call.command or call.mcp:
        by_repository[home.state] = (home, [])
    for aim in aimed:
        if aim.file:
            by_repository.setdefault(aim.file.workspace.state, (aim.file.workspace, []))[1].append(
                (aim.file, aim)
            )
    for state, (workspace, files) in by_repository.items():
        life = turn.life if state == home.state else aftermath.visit(turn, workspace)
        wanted = opened._replace(targets=tuple(calls.target_at(place, aim.write.how) for place, aim in files))
        deadline = time.monotonic() + (0 if warns else min(limits.EDIT_LOCK_WAIT, turn.event.patience))
        while True:
            with tracking.watching(workspace) as watcher:
                now = watcher.transaction.now
                watcher.close_abandoned()
                holder = calls.in_the_way(wanted, watcher.calls, now)
                refused = {} if holder else guard.judge(watcher, life, call, _overwrites(watcher, files))
                if warns or not (holder or refused):
                    calls.save(watcher.transaction, wanted._replace(started_at=now))
            if holder is None or time.monotonic() >= deadline:
                break
            _wait_for_locks(workspace, wanted, deadline)
        if (holder or refused) and not warns and len(by_repository) > 1:
            aftermath.close_earlier_edits(turn)  # it may have won its locks in another repository
        if holder:
            yield _locked_out(wanted, holder)
        elif refused:
            yield Objection("unseen", guard.explain(refused), list(refused))


def _wait_for_locks(workspace: Workspace, wanted: OpenCall, deadline: float) -> None:
    """Only reads. A crowd that kept taking the store's lock would keep it from the release."""
    pause = 0.002
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        view = workspace.local.snapshot()
        if not calls.in_the_way(wanted, calls.in_flight(view), view.now):
            return
        pause = min(pause * 1.3, 0.1)


def _overwrites(watcher: tracking.Watcher, files: list[tuple[Place, Aim]]) -> list[guard.Overwrite]:
    """Keeps what each file holds now. Returns the writes that take no notice of that."""
    seen = ((place, watcher.observe(place), aim.write) for place, aim in files)
    return [
        guard.Overwrite(place, tracked, write.content)
        for place, tracked, write in seen
        if tracked
        and tracked.changes
        and (write.how == "replace" or (write.how == "remove" and tracked.content))
    ]


def _locked_out(wanted: OpenCall, holder: OpenCall) -> Objection:
    theirs = {target.key for target in holder.targets}
    paths = [each.path for each in wanted.targets if each.key in theirs or holder.checkout]
    if holder.checkout:
        doing = "is committing here, and the commit's hooks hide and roll back unstaged edits while they run"
    else:
        doing = f"is writing {listing(paths or [target.path for target in holder.targets])} right now"
    text = (
        f"{holder.actor.shown} {doing}. That usually takes seconds, and "
        f"{limits.EDIT_LOCK_TTL / 60:g} minutes at most. Try again shortly, reading the file afresh."
    )
    return Objection("lock", text, paths)


def _journal(turn: Turn, objection: Objection, event: str) -> None:
    holder = objection.conflicts[0].holder.agent if objection.conflicts else ""
    with suppress(StoreUnavailable), turn.workspace.store.transaction() as transaction:
        journal.add(
            transaction, event, turn.actor, by=objection.by, paths=objection.paths[:100], held_by=holder
        )
        what = "was stopped from editing" if event == "block" else "was warned about editing"
        claims.tell_holders(transaction, turn.actor, objection.conflicts, what)
