"""The environment variables of whoever dibs is working for.

That is this process, except while the server answers a hook: then it is the hook's client. Code that a
hook can reach reads ``variables()``, never ``os.environ``.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

Env = Mapping[str, str]

_variables: ContextVar[Env] = ContextVar("variables", default=os.environ)


def variables() -> Env:
    return _variables.get()


@contextmanager
def of_caller(env: Env) -> Iterator[None]:
    """Use these variables on the current thread."""
    token = _variables.set(env)
    try:
        yield
    finally:
        _variables.reset(token)


def home() -> str:
    return variables().get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def expand_home(path: str) -> str:
    """Replace a leading ``~`` with the caller's home folder."""
    return home() + path[1:] if path == "~" or path.startswith("~/") else path
