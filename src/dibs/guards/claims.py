"""A write may not touch a path that another's claim covers."""

from collections.abc import Collection, Sequence

from dibs.claims.lease import Conflict, describe_all
from dibs.guards.objection import Objection

_WAY_ON = (
    "Work on something else for now, wait for it with `dibs claim PATH --wait` by itself, "
    "or ask the holder with `dibs note --to NAME`."
)


def check_claims(conflicts: Sequence[Conflict], unmerged: Collection[str], now: float) -> Objection | None:
    """Resolving an unmerged path is landing work, which is never blocked."""
    conflicts = [each for each in conflicts if each.pattern not in unmerged]
    if not conflicts:
        return None
    text = "\n".join([*describe_all(conflicts, now), _WAY_ON])
    return Objection("claim", text, [each.pattern for each in conflicts], conflicts)
