"""``dibs release --force``: freeing anyone's claims, edit locks and authorship."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from dibs import journal
from dibs.agents import actors, calls, presence
from dibs.agents.identity import Actor
from dibs.claims import leases, nested, releases
from dibs.claims.lease import Lease
from dibs.claims.releases import Selection
from dibs.errors import StoreUnavailable
from dibs.globs import glob
from dibs.text import listing
from dibs.worklog import uncommitted
from dibs.worklog.record import stashes
from dibs.worklog.storage import migration
from dibs.workspace import CALLS, Workspace

_LEASE_ID = r"[0-9a-f]{8}|[0-9a-f]{12}"  # the Go tool's, and ours


def release(
    workspace: Workspace, actor: Actor, words: Sequence[str], resources: Sequence[str]
) -> tuple[list[Lease], list[str]]:
    """The parts of claims that were released, and in words what else was freed."""
    named = _paths_among(workspace, words)
    selection = replace(releases.select(workspace, named, resources), words=tuple(words))
    freed = _free(workspace, actor, selection)
    released = releases.release(workspace, actor, selection, force=True)
    for there, selected in _in_nested(workspace, selection):
        with suppress(StoreUnavailable):  # meanwhile its claims stop nobody
            freed += _free(there, actor, selected)
            released += releases.release(there, actor, selected, force=True)
    return released, freed


def _in_nested(workspace: Workspace, selection: Selection) -> Iterator[tuple[Workspace, Selection]]:
    """A submodule and its checkout have a store each, and a file may be held in either."""
    for other in (*workspace.submodules(), *(workspace.with_superprojects() if selection.words else ())):
        if other.state != workspace.state and other.is_in_use() and (selection.words or selection.everything):
            patterns = tuple(
                filter(None, (nested.respelled(each, workspace, other) for each in selection.patterns))
            )
            # As typed, a path would name another file there.
            names = tuple(word for word in selection.words if not _paths_among(other, [word]))
            if selection.everything or patterns or names:
                yield other, Selection((*names, *patterns), patterns)


def _paths_among(workspace: Workspace, words: Sequence[str]) -> list[str]:
    """Read as a path, an id or a name would also overlap every claim that starts with ``**``."""
    if not words:
        return []
    agents = [each.actor for each in actors.everyone(workspace.local.snapshot())]
    with suppress(StoreUnavailable):
        view = workspace.store.snapshot()
        agents += [each.actor for each in presence.everyone(view)]
        agents += [lease.owner for lease in leases.live(workspace, view)]

    def is_path(word: str) -> bool:
        is_name = re.fullmatch(_LEASE_ID, word) or any(agent.answers_to(word) for agent in agents)
        return not is_name or os.path.lexists(workspace.repo.file(word))

    return list(filter(is_path, words))


def _free(workspace: Workspace, actor: Actor, selection: Selection) -> list[str]:
    """Drop the edit locks and authorship on the selected paths, or of the selected agents. Says what went."""

    def named(holder: Actor) -> bool:
        return selection.everything or any(map(holder.answers_to, selection.words))

    def selected(holder: Actor, path: str) -> bool:
        fold = workspace.fold
        return named(holder) or any(glob.matches(fold(each), fold(path)) for each in selection.patterns)

    unlocked = []
    migration.migrate(workspace)
    with workspace.local.transaction() as transaction:
        for call in calls.in_flight(transaction):
            locked = [target.path for target in call.locks.targets]
            if call.locks.checkout:
                locked.append(".")
            if any(selected(call.actor, path) or path == "." for path in locked):
                transaction.delete(CALLS, call.key)
                unlocked += locked
        disowned = uncommitted.reassign(transaction, lambda log, author: selected(author, log.path), None)
        stashes.disown(transaction, named)
    if unlocked or disowned:
        journal.record(workspace, "force", actor, paths=sorted({*unlocked, *disowned})[:100])
    freed = (("edit lock on", unlocked), ("authorship of", disowned))
    return [f"{what} {listing(names)}" for what, names in freed if names]
