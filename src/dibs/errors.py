"""Failures that a user can act on. Each message is one line: the cause, then the fix."""


class DibsError(Exception):
    """Bad input or a bad environment. The command line prints it and exits 1."""


class StoreUnavailable(DibsError):
    """The store cannot be read or written just now. Hooks let the edit through."""
