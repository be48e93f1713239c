"""How a configuration file calls dibs, and how to know such a call, whichever dibs wrote it."""

import os
import re
import site
import sys
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Any

from dibs import client
from dibs.client import LAUNCHER, STANDALONE

SERVER = "dibs"
CLIENT = os.path.basename(client.PROGRAM)
PROBE = "dibs_probe"  # a payload with this key comes from `dibs doctor`, and is answered with its value
USER_FLAG = "--user"  # on the lines of a user-level install
_RUNNERS = ("uv", "uvx", "pipx", "poetry")


def hook_argv(host: str, *flags: str, portable: bool) -> list[str]:
    """The command that starts Python for a hook, and forwards it to a server from there."""
    return [*(["dibs", "hook"] if portable else client.COMMAND), host, *flags]


def client_argv(host: str, *flags: str, portable: bool) -> list[str]:
    """The hook's command behind the C client, which starts Python only if no server answers."""
    program = [] if portable or not os.access(client.PROGRAM, os.X_OK) else [client.PROGRAM]
    return [*program, *hook_argv(host, *flags, portable=portable)]


def starts_compiled_client(argv: Sequence[str]) -> bool:
    """Whether the command starts the C client. An install without a compiler has a shell script in its place."""
    if not argv or os.path.basename(argv[0]) != CLIENT or not os.path.isfile(argv[0]):
        return False
    with open(argv[0], "rb") as program:
        return program.read(2) != b"#!"


def mcp_argv(*, portable: bool) -> list[str]:
    if portable or STANDALONE:
        return ["dibs" if portable else sys.executable, "mcp"]
    # Either keeps a repository's own `dibs` folder from being imported, but -I hides `pip install --user`.
    isolation = ["-E", "-P"] if LAUNCHER.startswith(site.getusersitepackages()) else ["-I"]
    return [sys.executable, *isolation, "-m", "dibs", "mcp"]


def dibs_arguments(argv: Sequence[str]) -> list[str]:
    """What ``argv`` asks of dibs, such as ``["hook", "claude"]``. Empty if it runs something else."""
    words = list(dropwhile(re.compile(rf"\w+=|(exec|env|(.*/)?{CLIENT})$").match, argv))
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
