"""``dibs release --force``: freeing anyone's claims, edit locks and authorship."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from dibs.errors import StoreUnavailable
from dibs.rules import glob, records
from dibs.rules.authorship import Tracked
from dibs.rules.identity import Actor
from dibs.rules.leases import Lease
from dibs.rules.text import listing
from dibs.services import journal, presence
from dibs.services.claiming import leases, releases
from dibs.services.claiming.releases import Selection
from dibs.services.work import actors, calls, stashes
from dibs.services.workspace import CALLS, FILES, Workspace

_LEASE_ID = r"[0-9a-f]{8}|[0-9a-f]{12}"  # the Go tool's, and ours


def release(
    workspace: Workspace, actor: Actor, words: Sequence[str], resources: Sequence[str]
) -> tuple[list[Lease], list[str]]:
    """The parts of claims that were released, and in words what else was freed."""
    named = _paths_among(workspace, words)
    selection = releases.select(workspace, named, resources)._replace(words=tuple(words))
    freed = _free(workspace, actor, selection)
    return releases.release(workspace, actor, selection, force=True), freed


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

    unlocked, disowned = [], []
    with workspace.local.transaction() as transaction:
        for call in calls.in_flight(transaction):
            locked = [target.path for target in call.targets] + ["."] * bool(call.checkout)
            if any(selected(call.actor, path) or path == "." for path in locked):
                transaction.delete(CALLS, call.key)
                unlocked += locked
        for key, stored in transaction.all(FILES).items():
            tracked = records.load(Tracked, stored) or Tracked()
            kept = tuple(change for change in tracked.changes if not selected(change.author, tracked.path))
            if kept != tracked.changes:
                transaction.put(FILES, key, records.dump(tracked._replace(changes=kept, refusals=())))
                disowned.append(tracked.path)
        stashes.disown(transaction, named)
    if unlocked or disowned:
        journal.record(workspace, "force", actor, paths=sorted({*unlocked, *disowned})[:100])
    freed = (("edit lock on", unlocked), ("authorship of", disowned))
    return [f"{what} {listing(names)}" for what, names in freed if names]
