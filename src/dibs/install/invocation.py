"""How a configuration file calls dibs, and how to know such a call, whichever dibs wrote it."""

import os
import re
import site
import sys
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Any

SERVER = "dibs"
_STANDALONE = getattr(sys, "frozen", False)  # then ``sys.executable`` is dibs itself, and no interpreter
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
LAUNCHER = sys.executable if _STANDALONE else os.path.join(_PACKAGE, "launch.py")
_RUNNERS = ("uv", "uvx", "pipx", "poetry")


def hook_argv(host: str, *flags: str, portable: bool) -> list[str]:
    if portable or _STANDALONE:
        return ["dibs" if portable else sys.executable, "hook", host, *flags]
    return [sys.executable, "-I", "-S", LAUNCHER, host, *flags]


def mcp_argv(*, portable: bool) -> list[str]:
    if portable or _STANDALONE:
        return ["dibs" if portable else sys.executable, "mcp"]
    # Either keeps a repository's own `dibs` folder from being imported, but -I hides `pip install --user`.
    isolation = ["-E", "-P"] if LAUNCHER.startswith(site.getusersitepackages()) else ["-I"]
    return [sys.executable, *isolation, "-m", "dibs", "mcp"]


def dibs_arguments(argv: Sequence[str]) -> list[str]:
    """What ``argv`` asks of dibs, such as ``["hook", "claude"]``. Empty if it runs something else."""
    words = list(dropwhile(re.compile(r"\w+=|(exec|env)$").match, argv))
    for at, word in enumerate(words):
        path = "/" + word.replace("\\", "/")
        if path.endswith("/dibs/launch.py"):
            return ["hook", *words[at + 1 :]]
        if path.endswith(("/dibs", "/dibs.exe")) and (
            at == 0 or words[at - 1] == "-m" or words[0] in _RUNNERS
        ):
            return words[at + 1 :]
    return []


def server_argv(entry: Any) -> list[str]:
    """The command of an MCP entry, which hosts spell as one list or as ``command`` and ``args``."""
    if not isinstance(entry, Mapping):
        return []
    fields = [entry.get("command", []), entry.get("args", [])]
    return [str(word) for field in fields for word in (field if isinstance(field, list) else [field])]


def is_our_server(argv: Sequence[str]) -> bool:
    return dibs_arguments(argv)[:1] in (["mcp"], ["serve"])
