"""Holding a write against the claims that cover it, and recording what was stopped."""

from collections.abc import Iterator
from contextlib import suppress

from dibs import journal
from dibs.claims import claiming, leases
from dibs.claims.lease import Conflict, Lease, describe_all
from dibs.errors import StoreUnavailable
from dibs.hooks.turn import Objection, Turn
from dibs.store import Snapshot
from dibs.workspace import Workspace

_WAY_ON = (
    "Work on something else for now, wait for it with `dibs claim PATH --wait` by itself, "
    "or ask the holder with `dibs note --to NAME`."
)


def objections(turn: Turn, workspace: Workspace, view: Snapshot, paths: list[str]) -> Iterator[Objection]:
    own: list[Lease] = []
    conflicts = []
    for lease, covered in leases.covering(workspace, view, paths):
        if leases.lets_in(workspace, lease, turn.actor):
            own.append(lease)
        else:
            conflicts += [Conflict(path, lease) for path in _not_unmerged(workspace, covered)]
    if conflicts:
        text = "\n".join([*describe_all(conflicts, view.now), _WAY_ON])
        yield Objection("claim", text, [conflict.pattern for conflict in conflicts], conflicts)
    claiming.keep_alive(workspace, own, view.now)


def record(turn: Turn, objection: Objection, event: str) -> None:
    holder = objection.conflicts[0].holder.agent if objection.conflicts else ""
    with suppress(StoreUnavailable), turn.workspace.store.transaction() as transaction:
        journal.add(
            transaction, event, turn.actor, by=objection.by, paths=objection.paths[:100], held_by=holder
        )
        what = "was stopped from editing" if event == "block" else "was warned about editing"
        claiming.tell_holders(transaction, turn.actor, objection.conflicts, what)


def _not_unmerged(workspace: Workspace, paths: list[str]) -> list[str]:
    """Resolving a conflict is landing work, which is never blocked."""
    from dibs.git import status

    unmerged = status.unmerged(workspace.repo)
    return [path for path in paths if path not in unmerged]
