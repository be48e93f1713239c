"""Failures that a user can act on. Each message is one line: the cause, then the fix."""


class DibsError(Exception):
    """Bad input or a bad environment. The command line prints it and exits 1."""


class StoreUnavailable(DibsError):
    """The store cannot be read or written just now. Hooks let the edit through."""

    def __init__(self, message: str, since: float = 0.0) -> None:
        super().__init__(message)
        self.since = since  # tells one outage from the next, so that each is mentioned once
