"""The environment variables and the current folder of whoever dibs is working for.

That is this process, except while the server answers a hook or a command: then it is that one's client. Code
that those can reach reads ``variables()`` and ``folder()``, never ``os.environ`` or ``os.getcwd()``.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

Env = Mapping[str, str]

_variables: ContextVar[Env] = ContextVar("variables", default=os.environ)
_folder: ContextVar[str] = ContextVar("folder", default="")
_has_left: ContextVar[Callable[[], bool]] = ContextVar("has_left", default=bool)


class CallerLeft(BaseException):
    """The hook's client has stopped waiting. Like an interrupt, this passes through ``except Exception``."""


def variables() -> Env:
    return _variables.get()


def folder() -> str:
    return _folder.get() or os.getcwd()


@contextmanager
def of_caller(env: Env, has_left: Callable[[], bool] = bool, cwd: str = "") -> Iterator[None]:
    """Use these variables and this folder on the current thread."""
    variables_token, has_left_token = _variables.set(env), _has_left.set(has_left)
    folder_token = _folder.set(cwd)
    try:
        yield
    finally:
        _variables.reset(variables_token)
        _has_left.reset(has_left_token)
        _folder.reset(folder_token)


def stop_if_caller_left() -> None:
    """Call before writing. A client that gave up has had its answer elsewhere, and its tool call may be over."""
    if _has_left.get()():
        raise CallerLeft


def home() -> str:
    return variables().get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def expand_home(path: str) -> str:
    """Replace a leading ``~`` with the caller's home folder."""
    return home() + path[1:] if path == "~" or path.startswith("~/") else path
