"""``dibs history forget``: removing a file's content from every place where dibs may have it."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import journal
from dibs.agents import calls
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.ownlines.private_tree import locations
from dibs.store import Transaction
from dibs.system import files, paths
from dibs.worklog.ignored import inventory
from dibs.worklog.record import retention, tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import pruning
from dibs.workspace import VERDICTS, Place


@dataclass(frozen=True)
class Forgotten:
    versions: int
    left: list[str]  # a sentence for each place that could not be cleared


def forget(place: Place, caller: Actor) -> Forgotten:
    versions = _forget_stored(place, caller)
    repos = (each.repo for each in place.workspace.with_superprojects())
    left = [sentence for repo in repos for sentence in locations.delete_trees(repo)]
    journal.record(place.workspace, "forget", caller, paths=[place.path or "."])
    return Forgotten(versions, list(dict.fromkeys(left)))


def _forget_stored(place: Place, caller: Actor) -> int:
    """Remove the place's contents from the state folder, and from its submodules'. Returns the number of versions."""
    workspace, started = place.workspace, time.time()
    # A hook stores a content just before it records it. Once all are recorded, any other object is a stray.
    for worktree in workspace.repo.worktrees():
        with suppress(DibsError, OSError):
            tracking.track_checkout(Recorder(workspace.at(worktree), caller))
    versions = len(retention.forget(place))
    with workspace.local.transaction() as transaction:
        inventory.forget(transaction, place)
        pruning.remove_strays(workspace.state, transaction, started)
    for each in workspace.with_superprojects():
        with each.local.transaction() as transaction:
            _forget_commands(transaction, os.path.basename(place.path))
            for key in transaction.keys(VERDICTS):
                transaction.delete(VERDICTS, key)
        files.remove_drafts(each.local.path(VERDICTS), started)
    for inner in workspace.submodules():
        if place.contains(paths.relative(inner.repo.root, workspace.repo.root) or ""):
            versions += _forget_stored(Place(inner, ""), caller)
    return versions


def _forget_commands(transaction: Transaction, name: str) -> None:
    """Erase the stored commands that name the file, since they may spell out its content. Open calls keep theirs."""
    for call in calls.in_flight(transaction):
        if name in call.ticket.command and (call.is_lingering or call.is_abandoned(transaction.now)):
            calls.save(transaction, replace(call, ticket=replace(call.ticket, command="")))
