"""A write may not touch a path that another's claim covers."""

from collections.abc import Collection, Sequence

from dibs.claims.lease import Conflict, describe_all, wait_or_ask
from dibs.guards.objection import Objection


def check_claims(conflicts: Sequence[Conflict], unmerged: Collection[str], now: float) -> Objection | None:
    """The objection to writing where others hold claims. Resolving an unmerged path is never blocked."""
    conflicts = [each for each in conflicts if each.pattern not in unmerged]
    if not conflicts:
        return None
    text = "\n".join(
        [*describe_all(conflicts, now), f"Work on something else for now, {wait_or_ask(conflicts)}"]
    )
    holders = [each.holder.owner for each in conflicts]
    return Objection("claim", text, [each.pattern for each in conflicts], conflicts, waits_for=holders)
