"""Really running an installed command, the way its host does, to see that it still works.

A hook's line exits 0 whatever happens. So the probe sends a token as the payload, which dibs prints back
without counting it as a firing. It runs outside the repository, so that no server hides a broken fallback.
"""

import json
import os
import secrets
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from dibs import client
from dibs.client import protocol, sockets
from dibs.install.invocation import PROBE, is_our_server
from dibs.system import commands, dialogue
from dibs.system.commands import Shell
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
def failure_of(argv: tuple[str, ...], worktree: str, *, echoes: bool = True) -> str:
    """Why a hook or server that is started with no shell does not work; empty if it does."""
    if missing := _missing(argv[0]):
        return missing
    command, token = [shutil.which(argv[0]) or argv[0], *argv[1:]], secrets.token_hex(8)
    if is_our_server(argv):
        return _described(commands.join(argv), _greet(command, worktree))
    return _described(commands.join(argv), _fire(command, _payload(token), token if echoes else ""))


def failure_of_line(line: str, *, appended: bool) -> str:
    """Why a hook's line does not work in a shell; empty if it does. See ``Setup.payload_appended``."""
    if missing := _missing(commands.split(line)[0]):
        return missing
    shell: Shell = "posix" if line.startswith("{ ") else commands.native_shell()
    token = secrets.token_hex(8)
    argv, stdin = started(line, _payload(token), shell, appended=appended)
    return _described(line, _fire(argv, stdin, token))


def servers_answering(worktree: str) -> int:
    """How many servers answer a hook from here. One that is hung, or is of another install, does not."""
    token, answers = secrets.token_hex(8), 0
    argv, stdin = [*client.COMMAND, client.HOSTS[0]], _payload(token).encode()
    run = protocol.HookRun(argv, worktree, dict(os.environ), client.current_umask(), token, stdin)
    for path in sockets.servers_for(worktree):
        with suppress(OSError, protocol.BadMessage):
            answers += client.ask(path, run) is not None
    return answers


def started(line: str, payload: str, shell: Shell, *, appended: bool) -> tuple[list[str], str]:
    """The command and the input with which a host starts a hook's line."""
    if shell == "powershell":
        program = shutil.which("pwsh") or "powershell"
        argv = [program, "-NoProfile", "-Command", f"@'\n{payload}\n'@ | & {line}" if appended else line]
    else:
        program = shutil.which("sh") or shutil.which("bash") or "/bin/sh"
        argv = [program, "-c", f"{line} <<'PAYLOAD'\n{payload}\nPAYLOAD" if appended else line]
    return argv, "" if appended else payload


def _payload(token: str) -> str:
    return json.dumps({PROBE: token})


def _missing(program: str) -> str:
    if shutil.which(program) or "=" in program:  # the second sets a variable for the program
        return ""
    return f"{program} is gone" if os.path.isabs(program) else f"{program} is not on the PATH"


def _described(command: str, complaint: str) -> str:
    return f"`{clip(command, 300)}` fails ({clip(complaint, 200)})" if complaint else ""


def _fire(argv: Sequence[str], stdin: str, expected: str) -> str:
    bare = {
        name: os.environ[name] for name in ("PATH", "PATHEXT", "HOME", "SYSTEMROOT") if name in os.environ
    }
    try:
        done = subprocess.run(
            argv,
            cwd=os.path.abspath(os.sep),
            env=bare,
            input=stdin.encode(),
            capture_output=True,
            timeout=_PATIENCE,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode:
        return _last_line(done.stderr) or f"exit {done.returncode}"
    return (
        "" if expected.encode() in done.stdout else _last_line(done.stderr) or "dibs does not get the payload"
    )


def _greet(argv: list[str], worktree: str) -> str:
    try:
        answer, errors = dialogue.ask(argv, worktree, [_HELLO])
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return "" if "result" in answer else _last_line(errors) or "no answer"


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]
