"""Claims on the same files made from a submodule, or from the repository that has this one as a submodule.

Each has a store of its own, so two claims made at the very same moment may both be granted.
"""

from collections.abc import Iterator
from contextlib import suppress

from dibs.claims import leases
from dibs.claims.lease import Conflict, Lease
from dibs.errors import StoreUnavailable
from dibs.globs import glob
from dibs.system import paths
from dibs.workspace import Workspace


def conflicts(workspace: Workspace, wanted: Lease) -> list[Conflict]:
    found: list[Conflict] = []
    for other in workspace.nested:
        if other.state != workspace.state and other.is_in_use():
            with suppress(StoreUnavailable):
                found += _conflicts_in(other, workspace, wanted)
    return found


def respelled(pattern: str, source: Workspace, target: Workspace) -> str:
    """A pattern of ``source``, relative to the nested repository ``target``. Empty if it plainly lies outside."""
    if folder := paths.relative(source.repo.root, target.repo.root):
        return f"{glob.escape(folder)}/{pattern}"
    inside = glob.escape(paths.relative(target.repo.root, source.repo.root) or "") + "/"
    if pattern.startswith((inside, "**")):
        return pattern.removeprefix(inside)
    return "**" if pattern.endswith("/**") and inside.startswith(pattern.removesuffix("**")) else ""


def _conflicts_in(other: Workspace, here: Workspace, wanted: Lease) -> Iterator[Conflict]:
    outer = min(other, here, key=lambda each: len(each.repo.root))
    held = leases.live(other, other.store.snapshot())
    theirs = [_from(outer, other, lease) for lease in held if not leases.lets_in(other, lease, wanted.owner)]
    yield from leases.conflict_finder(here)(_from(outer, here, wanted), theirs)


def _from(outer: Workspace, workspace: Workspace, lease: Lease) -> Lease:
    """The lease with its patterns relative to the ``outer`` repository."""
    patterns = (each if workspace is outer else respelled(each, workspace, outer) for each in lease.globs())
    return lease._replace(patterns=tuple(patterns), resources=())
