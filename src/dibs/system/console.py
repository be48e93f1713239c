"""The terminal: one encoding on every platform, and colour only where it is wanted."""

import io
import os
import sys

from dibs.system import environment

_COLOURS = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33"}


def use_utf8() -> None:
    """Agents read our output through pipes, which Windows would give a legacy code page."""
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 (it was closed, as by `>&-`)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def flush_or_drop() -> None:
    """Python would try again on its way out, complain, and change the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def styled(text: str, style: str) -> str:
    env = environment.variables()
    wanted = sys.stdout.isatty() and not env.get("NO_COLOR") and env.get("TERM") != "dumb"
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if wanted else text
