"""After the fact: telling both sides when work was undone or a claim was crossed.

These notices reach other agents and the journal, so they name files and never quote a command or a line.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from dibs import journal
from dibs.agents import actors
from dibs.agents.identity import RUN, Actor, started
from dibs.claims import leases
from dibs.claims.lease import Lease
from dibs.errors import StoreUnavailable
from dibs.git import landing
from dibs.inbox import alerts
from dibs.inbox.alerts import Back, Message
from dibs.store import Snapshot
from dibs.text import clip, listing
from dibs.worklog import losses
from dibs.worklog.losses import Loss
from dibs.worklog.recording import Recorded
from dibs.worklog.revisions import PERSON, Cause, shown
from dibs.workspace import Workspace


@dataclass(frozen=True)
class _Culprit:
    """Who did it. With several actors, their commands overlapped and any of them may have."""

    actors: tuple[Actor, ...]  # none for the person
    by_tool: bool
    deliberate: bool  # it repeated a write that had been refused

    @classmethod
    def of(cls, recorded: Recorded) -> "_Culprit":
        explanation = recorded.explanation
        found = tuple(actor for actor in explanation.authors if actor != PERSON)
        deliberate = bool(explanation.target and found and recorded.before.refusal_of(found[0].key))
        return cls(found, explanation.cause == Cause.TOOL, deliberate)

    @property
    def actor(self) -> Actor:
        return self.actors[0] if len(self.actors) == 1 else Actor("uncertain") if self.actors else PERSON

    def to_others(self) -> str:
        if len(self.actors) > 1:
            names = listing(actor.shown for actor in self.actors)
            return f"One of the overlapping commands of {names} (it is uncertain which)"
        if not self.actors:
            return "Something outside any agent's tool calls"
        if self.deliberate:
            return f"{self.actor.shown}, after being shown your change,"
        return self.actor.shown if self.by_tool else f"A command of {self.actor.shown}"

    def to_itself(self) -> str:
        return self.to_others() if len(self.actors) > 1 else "Your write" if self.by_tool else "Your command"

    def details(self) -> dict[str, object]:
        suspects = [actor.name for actor in self.actors] if len(self.actors) > 1 else []
        return {"suspects": suspects, "deliberate": self.deliberate}


def report(workspace: Workspace, recorded: Sequence[Recorded]) -> None:
    """For revisions that have just been added in one worktree."""
    if not recorded:
        return
    found = losses.find(workspace, recorded)
    with suppress(StoreUnavailable):
        tell(workspace, found)
    # Bringing a file back in line with git crosses a claim only where uncommitted work was in it.
    wiped = {loss.recorded.place.path for loss in found}
    by_scripts = [
        each
        for each in recorded
        if not each.explanation.target and each.explanation.authors != (PERSON,)
        if each.explanation.cause != Cause.GIT or each.place.path in wiped
    ]
    if by_scripts and not landing.in_progress(workspace.repo):
        with suppress(StoreUnavailable):
            _report_crossings(workspace, by_scripts)


def tell(workspace: Workspace, found: Sequence[Loss], removed_worktree: str = "") -> None:
    grouped: dict[tuple[Actor, _Culprit, str], list[Recorded]] = defaultdict(list)
    for loss in found:
        grouped[loss.victim, _Culprit.of(loss.recorded), loss.parked_in].append(loss.recorded)
    for (victim, culprit, stash), lost in grouped.items():
        with workspace.local.transaction() as transaction:
            alerts.send_all(
                transaction, _messages(transaction, victim, culprit, lost, stash, removed_worktree)
            )
        if not stash:
            paths, versions = [each.before.path for each in lost[:100]], _versions(lost)[:100]
            details = {"paths": paths, "author": victim.name, "versions": versions, **culprit.details()}
            journal.record(workspace, "overwrite", culprit.actor, **details)


def _messages(
    view: Snapshot, victim: Actor, culprit: _Culprit, lost: list[Recorded], stash: str, removed_worktree: str
) -> list[Message]:
    def account(whose: str, reader: Actor) -> str:
        if removed_worktree:
            where = f"the worktree {clip(removed_worktree, 300)}"
            return f"removed {where}, with {whose} to {listing(each.before.path for each in lost)}.{_way_back(lost)}"
        files = listing(each.place.seen_from(reader.worktree) for each in lost)
        if stash == losses.AUTOSTASH:
            return (
                f"parked {whose} to {files} in the autostash of a rebase or merge, which has stopped halfway. "
                "Nothing is lost: it comes back when that is finished or aborted. Do not write it again."
            )
        if stash:
            return f"put {whose} to {files} aside in {stash}. Nothing is lost: it comes back when that is popped."
        return f"undid {whose} to {files}.{_way_back(lost)}"

    unless = tuple(Back(each.before.key, each.before.content) for each in lost if not removed_worktree)
    heir, keys = actors.heir(view, victim), {actor.key for actor in culprit.actors}
    messages = []
    if victim != PERSON and not (heir and keys == {heir.key}):
        whose = f"the change by your subagent {victim.shown}" if heir else "your change"
        messages.append(
            Message(heir or victim, f"{culprit.to_others()} {account(whose, victim)}", unless=unless)
        )
    theirs = "the person's change" if victim == PERSON else f"the change by {shown(victim)}"
    if not stash and (not culprit.deliberate or victim == PERSON):
        messages += [
            Message(actor, f"{culprit.to_itself()} {account(theirs, actor)}")
            for actor in culprit.actors
            if actor.key != victim.key
        ]
    return messages


def _versions(lost: Sequence[Recorded]) -> list[str]:
    return [each.before.version for each in lost if each.before.version]


def _way_back(lost: Sequence[Recorded]) -> str:
    versions = _versions(lost)
    if len(versions) > 5:
        return " `dibs history` lists the earlier versions, and `dibs restore ID` brings one back."
    if not versions:
        return ""
    return f" `dibs restore {' '.join(versions)}` brings back the earlier version{'s' * (len(versions) > 1)}."


def _report_crossings(workspace: Workspace, recorded: list[Recorded]) -> None:
    crossed = defaultdict(list)
    by_path = {each.place.path: each for each in recorded}
    for lease, covered in leases.covering(workspace, workspace.store.snapshot(), list(by_path)):
        held_here = (lease.worktree, lease.machine) == (workspace.repo.root, workspace.machine)
        for path in covered:
            culprit = _Culprit.of(by_path[path])
            # The command of a run is there to change what the run holds.
            is_let_in = all(map(lease.admits, culprit.actors)) or any(
                started(each, lease.owner) for each in culprit.actors
            )
            if not is_let_in and (held_here or by_path[path].explanation.cause != Cause.GIT):
                crossed[lease, culprit, held_here and lease.host in ("", RUN)].append(path)
    for (lease, culprit, unwatched), paths in crossed.items():
        _report_crossing(workspace, lease, culprit, paths, unwatched=unwatched)


def _report_crossing(
    workspace: Workspace, lease: Lease, culprit: _Culprit, paths: list[str], *, unwatched: bool
) -> None:
    """An ``unwatched`` holder works in this checkout without hooks, so the change may be its own."""
    with workspace.store.transaction() as shared:
        unless = " (unless that was you, while it ran)" * unwatched
        text = f"{culprit.to_others()} changed {listing(paths)}, which you have claimed{unless}. See `dibs history`."
        alerts.send(shared, lease.owner, text)
        journal.add(
            shared, "cross", culprit.actor, paths=paths[:100], held_by=lease.agent, **culprit.details()
        )
    unless = " (unless they did that themselves while it ran)" * unwatched
    text = (
        f"{culprit.to_itself()} changed {listing(paths)}, claimed by {lease.describe(shared.now)}{unless}. "
        "Tell them with `dibs note`; `dibs history` has what was uncommitted there."
    )
    with workspace.local.transaction() as transaction:
        alerts.send_all(
            transaction, [Message(each, text) for each in culprit.actors if not lease.admits(each)]
        )
