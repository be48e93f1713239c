"""The files in the setting ``shared``, which everyone appends to. No claim holds them."""

from dibs.claims.lease import Lease, stem
from dibs.globs import glob
from dibs.workspace import Workspace


def is_shared(workspace: Workspace, path: str) -> bool:
    return glob.covers(map(workspace.fold, workspace.settings.shared), workspace.fold(path))


def patterns_in(workspace: Workspace, lease: Lease) -> list[str]:
    """Those of the lease's patterns that match nothing but shared files."""
    listed = {stem(pattern.strip("/")) for pattern in workspace.settings.shared}

    def is_all_shared(pattern: str) -> bool:
        fixed = glob.literal_path(pattern)
        return pattern in listed or (bool(fixed) and is_shared(workspace, fixed))

    return [pattern for pattern in lease.patterns if listed and is_all_shared(stem(pattern))]


def without(workspace: Workspace, lease: Lease) -> Lease:
    """The lease with only the patterns that can keep someone out."""
    shared = patterns_in(workspace, lease)
    return lease._replace(patterns=tuple(each for each in lease.patterns if each not in shared))
