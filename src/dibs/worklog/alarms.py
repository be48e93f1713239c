"""After the fact: telling both sides when work was undone or a claim was crossed."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import journal
from dibs.agents import actors, calls
from dibs.agents.identity import RUN, Actor, started
from dibs.claims import leases
from dibs.claims.lease import Lease
from dibs.errors import StoreUnavailable
from dibs.git import landing
from dibs.inbox import alerts
from dibs.inbox.alerts import Back
from dibs.store import Snapshot
from dibs.text import listing, quoted
from dibs.worklog import contents
from dibs.worklog.authorship import OUTSIDE, Change, Life, may_discard, must_be_seen
from dibs.worklog.hindsight import Hindsight
from dibs.worklog.tracking import Drift
from dibs.workspace import Workspace


@dataclass(frozen=True)
class _Cause:
    """Who did it. With several actors, their commands overlapped and any of them may have."""

    actors: tuple[Actor, ...]
    command: str
    deliberate: bool = False

    def describe(self) -> str:
        if len(self.actors) > 1:
            names = listing(actor.shown for actor in self.actors)
            return f"One of the overlapping commands of {names} (it is uncertain which)"
        if not self.actors:
            return "Something outside any agent's tool calls"
        if self.command:
            return f"The command {quoted(self.command, 80)} of {self.actors[0].shown}"
        return self.actors[0].shown + (", after being shown your change," if self.deliberate else "")

    def to_culprit(self) -> str:
        if len(self.actors) > 1:
            return self.describe()
        return "Your command" if self.command else "Your write"

    def details(self) -> dict[str, object]:
        suspects = [actor.name for actor in self.actors] if len(self.actors) > 1 else []
        return {"suspects": suspects, "command": self.command[:200], "deliberate": self.deliberate}

    @property
    def actor(self) -> Actor:
        return self.actors[0] if len(self.actors) == 1 else Actor("uncertain" if self.actors else OUTSIDE)


def raise_for(drifts: list[Drift]) -> None:
    for repo in {drift.place.workspace.repo for drift in drifts}:
        there = [drift for drift in drifts if drift.place.workspace.repo == repo]
        workspace = there[0].place.workspace
        view, git = workspace.local.snapshot(), Hindsight(workspace, there)
        losses: dict[tuple[Actor, _Cause], list[Drift]] = defaultdict(list)
        for drift in there:
            for victim in _victims(view, git, drift):
                losses[victim, _cause(drift)].append(drift)
        for (victim, cause), lost in losses.items():
            _report_loss(workspace, victim, cause, lost)
        with suppress(StoreUnavailable):
            _report_crossings(workspace, git, [drift for drift in there if drift.suspects])


def _cause(drift: Drift) -> _Cause:
    if drift.writer:
        return _Cause((drift.writer,), "", drift.before.refusal_of(drift.writer) is not None)
    commands = {call.actor.key: call for call in drift.suspects}
    command = drift.suspects[-1].command if len(commands) == 1 else ""
    return _Cause(tuple(call.actor for call in commands.values()), command)


def _victims(view: Snapshot, git: Hindsight, drift: Drift) -> list[Actor]:
    cause, state = _cause(drift), drift.place.workspace.state
    current, result = (contents.of_id(state, side.content) for side in (drift.before, drift.after))
    at_stake = [change for change in drift.before.changes if _matters(view, drift, cause, change)]
    victims = {}
    for change, facts in contents.own_facts(state, drift.before, at_stake, current):
        known = change.seen_by(drift.writer) if drift.writer and not cause.deliberate else 0
        if not drift.writer and result.words == current.words:  # such as after sorting imports
            facts = {bit: fact for bit, fact in facts.items() if fact.kind != "added"}
        lost = contents.undone(facts, current, result, known)
        if lost and (drift.writer or not git.only_moved_away(drift, lost, current)):
            victims[change.author.key] = change.author
    return list(victims.values())


def _matters(view: Snapshot, drift: Drift, cause: _Cause, change: Change) -> bool:
    author = actors.author(view, change.author, change.at)
    culprits = [actors.life_of(view, actor) or Life(actor, view.now) for actor in cause.actors]
    if drift.writer:
        return must_be_seen(change, author, culprits[0], drift.how)
    if not culprits:
        return author.live
    if any(not may_discard(culprit, author) for culprit in culprits):
        return True
    # Another may discard what a finished subagent left, but its parent is still counting on it.
    heir = actors.heir(view, author.actor)
    return heir is not None and all(culprit.actor.key != heir.key for culprit in culprits)


def _report_loss(workspace: Workspace, victim: Actor, cause: _Cause, lost: list[Drift]) -> None:
    paths = [drift.place.path for drift in lost]
    versions = [drift.before.version for drift in lost if drift.before.version]
    if len(versions) > 3:
        way_back = " `dibs history` lists the earlier versions, and `dibs restore ID` brings one back."
    else:
        way_back = "".join(f" `dibs restore {each}` brings back the earlier version." for each in versions)
    with workspace.local.transaction() as transaction:
        # The work of a subagent that has finished is now its parent's concern.
        inherited = bool(victim.subagent) and not actors.author(transaction, victim, 0).live
        whose = f"the change by your subagent {victim.shown}" if inherited else "your change"
        text = f"{cause.describe()} undid {whose} to {_files(lost, victim)}.{way_back}"
        concerned = replace(victim, subagent="") if inherited else victim
        if not (inherited and any(culprit.key == concerned.key for culprit in cause.actors)):
            # A parent hears only once its next subagent is done, by when a stash may have been popped.
            unless = tuple(
                Back(calls.file_key(each.place), each.before.content) for each in lost if inherited
            )
            alerts.send_all(transaction, [alerts.Message(concerned, text, unless=unless)])
        for culprit in () if cause.deliberate else cause.actors:
            if culprit.key != victim.key:
                text = f"{cause.to_culprit()} undid the change by {victim.shown} to {_files(lost, culprit)}."
                alerts.send(transaction, culprit, text + way_back)
    details = {"paths": paths[:100], "author": victim.name, "versions": versions[:100], **cause.details()}
    journal.record(workspace, "overwrite", cause.actor, **details)


def _files(drifts: list[Drift], reader: Actor) -> str:
    return listing(drift.place.seen_from(reader.worktree) for drift in drifts)


def _report_crossings(workspace: Workspace, git: Hindsight, drifts: list[Drift]) -> None:
    if not drifts or landing.in_progress(workspace.repo):
        return
    crossed = defaultdict(list)
    view = workspace.store.snapshot()
    by_path = {drift.place.path: drift for drift in drifts}
    for lease, covered in leases.covering(workspace, view, list(by_path)):
        for drift in (by_path[path] for path in covered):
            cause = _cause(drift)
            # The command of a run is there to change what the run holds.
            if not all(map(lease.admits, cause.actors)) and not any(
                started(each, lease.owner) for each in cause.actors
            ):
                crossed[lease, cause].append(drift)
    for (lease, cause), changed in crossed.items():
        # Bringing a file back in line with git crosses a claim only where the holder's own work was in it.
        held_here = (lease.worktree, lease.machine) == (workspace.repo.root, workspace.machine)
        paths = [
            drift.place.path
            for drift in changed
            if drift.place.path in git.dirty or (held_here and not git.was_committed(drift))
        ]
        if paths:
            _report_crossing(workspace, lease, cause, paths, unwatched=held_here and lease.host in ("", RUN))


def _report_crossing(
    workspace: Workspace, lease: Lease, cause: _Cause, paths: list[str], *, unwatched: bool
) -> None:
    """An ``unwatched`` holder works in this checkout without hooks, so the change may be its own."""
    with workspace.store.transaction() as shared:
        unless = " (unless that was you, while it ran)" * unwatched
        text = f"{cause.describe()} changed {listing(paths)}, which you have claimed{unless}. See `dibs history`."
        alerts.send(shared, lease.owner, text)
        journal.add(shared, "cross", cause.actor, paths=paths[:100], held_by=lease.agent, **cause.details())
    unless = " (unless they did that themselves while it ran)" * unwatched
    text = (
        f"{cause.to_culprit()} changed {listing(paths)}, claimed by {lease.describe(shared.now)}{unless}. "
        "Tell them with `dibs note`; `dibs history` has what was uncommitted there."
    )
    with workspace.local.transaction() as transaction:
        for culprit in (actor for actor in cause.actors if not lease.admits(actor)):
            alerts.send(transaction, culprit, text)
