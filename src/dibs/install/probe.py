"""Really running an installed command, to see that it still can be."""

import os
import shutil
import subprocess
from functools import cache

from dibs.install.invocation import is_our_server
from dibs.system import commands, dialogue
from dibs.text import clip

_PATIENCE = 30
_HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "dibs doctor", "version": "1"},
    },
}


@cache
def failure_of(argv: tuple[str, ...], worktree: str) -> str:
    """Why the command does not work; empty if it does."""
    program = shutil.which(argv[0])
    if program is None:
        return f"{argv[0]} is gone" if os.path.isabs(argv[0]) else f"{argv[0]} is not on the PATH"
    command = [program, *argv[1:]]
    try:
        complaint = _greet(command, worktree) if is_our_server(argv) else _fire(command)
    except (OSError, subprocess.TimeoutExpired) as error:
        complaint = str(error)
    return f"`{commands.join(argv)}` fails ({clip(complaint, 200)})" if complaint else ""


def _fire(argv: list[str]) -> str:
    """Away from the repository and from any host's variables, so that this does not count as a firing."""
    bare = {name: os.environ[name] for name in ("PATH", "HOME", "SYSTEMROOT") if name in os.environ}
    done = subprocess.run(
        argv,
        cwd=os.path.abspath(os.sep),
        env=bare,
        input=b"{}",
        capture_output=True,
        timeout=_PATIENCE,
        check=False,
    )
    return _last_line(done.stderr) or f"exit {done.returncode}" if done.returncode else ""


def _greet(argv: list[str], worktree: str) -> str:
    answer, errors = dialogue.ask(argv, worktree, [_HELLO])
    return "" if "result" in answer else _last_line(errors) or "no answer"


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]
