"""Run many coding agents on one git repository with nobody's work lost.

The names in ``__all__`` are the public API; see docs/python.md. All modules below are private.
"""

TYPE_CHECKING = False  # as in ``typing``, which a hook's client would otherwise have to import
if TYPE_CHECKING:
    from dibs.api import (
        Claim,
        Commit,
        Conflict,
        Denied,
        Dibs,
        DibsError,
        Lease,
        NotCommitted,
        Note,
        Patch,
        Refused,
        Status,
        SyncConflict,
        Synced,
        Undone,
    )

__version__ = "0.2.0"
__all__ = [
    "Claim",
    "Commit",
    "Conflict",
    "Denied",
    "Dibs",
    "DibsError",
    "Lease",
    "NotCommitted",
    "Note",
    "Patch",
    "Refused",
    "Status",
    "SyncConflict",
    "Synced",
    "Undone",
]


def __getattr__(name: str) -> object:
    # Imported on first use, because every hook imports this package and needs none of them.
    if name in __all__:
        from dibs import api

        return getattr(api, name)
    raise AttributeError(f"module 'dibs' has no attribute {name!r}")
