"""Runs a client's command on one thread of the server, and collects what it prints."""

import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

from dibs.client.commands import TO_TERMINAL
from dibs.client.protocol import Output

Main = Callable[[list[str]], int]  # from the words after ``dibs`` to the exit code


class CommandRunner:
    """While this is open, what a thread prints goes to the client that it serves, if there is one."""

    def __init__(self, main: Main) -> None:
        self._main = main
        self._stdout, self._stderr = _SharedStream(sys.stdout), _SharedStream(sys.stderr)
        sys.stdout, sys.stderr = self._stdout, self._stderr

    def close(self) -> None:
        sys.stdout, sys.stderr = self._stdout.own, self._stderr.own

    def run(self, destination: str, *words: str) -> Output:
        """Anything on standard error makes the client run the command itself."""
        if sys.platform != "win32":
            time.tzset()  # the machine may have changed its time zone since the server started
        stdout, stderr = _Collected(destination == TO_TERMINAL), _Collected(False)
        try:
            with self._stdout.diverted_to(stdout), self._stderr.diverted_to(stderr):
                code = self._main(list(words))
        except (Exception, SystemExit) as error:  # the second is how ``--help`` ends
            return Output(1, b"", ascii(error).encode())
        return Output(code, stdout.getvalue(), stderr.getvalue())


class _Collected(io.BytesIO):
    def __init__(self, is_terminal: bool) -> None:
        super().__init__()
        self._is_terminal = is_terminal

    def isatty(self) -> bool:
        return self._is_terminal


class _SharedStream:
    """Stands for a standard stream. The server's own output is its line to the host, which no command may reach."""

    def __init__(self, own: TextIO) -> None:
        self.own = own
        self._current = ContextVar("stream", default=own)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current.get(), name)

    @contextmanager
    def diverted_to(self, collected: _Collected) -> Iterator[None]:
        text = io.TextIOWrapper(collected, "utf-8", "backslashreplace", write_through=True)
        token = self._current.set(text)
        try:
            yield
        finally:
            self._current.reset(token)
            text.detach()
