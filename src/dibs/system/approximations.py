"""How a rule that looks less closely at a large input says so, without doing any I/O itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_noted: ContextVar[list[str] | None] = ContextVar("approximations", default=None)


def note(text: str) -> None:
    """``text`` says what was judged roughly, and how. It is dropped if nobody is collecting."""
    if (noted := _noted.get()) is not None and text not in noted:
        noted.append(text)


@contextmanager
def collected() -> Iterator[list[str]]:
    """A list that gains whatever this thread notes meanwhile."""
    noted: list[str] = []
    token = _noted.set(noted)
    try:
        yield noted
    finally:
        _noted.reset(token)
