"""Claims on the same files made from a submodule, or from the repository that has this one as a submodule.

Each has a store of its own, so two claims made at the very same moment may both be granted.
"""

from collections.abc import Iterator
from contextlib import suppress

from dibs.errors import StoreUnavailable
from dibs.rules import glob
from dibs.rules.leases import Conflict, Lease
from dibs.services.claiming import leases
from dibs.services.workspace import Workspace
from dibs.system import paths


def conflicts(workspace: Workspace, wanted: Lease) -> list[Conflict]:
    found: list[Conflict] = []
    for other in workspace.nested:
        if other.state != workspace.state and other.is_in_use():
            with suppress(StoreUnavailable):
                found += _conflicts_in(other, workspace, wanted)
    return found


def _conflicts_in(other: Workspace, here: Workspace, wanted: Lease) -> Iterator[Conflict]:
    outer = min(other.repo.root, here.repo.root, key=len)
    held = leases.live(other, other.store.snapshot())
    theirs = [_from(outer, other, lease) for lease in held if not leases.lets_in(other, lease, wanted.owner)]
    yield from leases.meeting(here)(_from(outer, here, wanted), theirs)


def _from(outer: str, workspace: Workspace, lease: Lease) -> Lease:
    """With its patterns as the outer repository would spell them."""
    prefix = glob.escape(paths.relative(workspace.repo.root, outer) or "")
    return lease._replace(
        patterns=tuple(f"{prefix}/{each}".lstrip("/") for each in lease.globs()), resources=()
    )
