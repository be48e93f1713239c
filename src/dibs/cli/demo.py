"""demo: two real processes collide in a scratch repository, first without dibs and then with it."""

import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen, run

from dibs.cli.command import FAILED, OK, Call, Command, Flag
from dibs.git.run import git
from dibs.system.console import styled

_FILE = "settings.py"
_START = 'theme = "light"\nretries = 1\n'
_EDITS = {"alice": ('"light"', '"dark"'), "bob": ("retries = 1", "retries = 5")}
_DIBS = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "dibs"]


def _demo(call: Call) -> int:
    if call.options.play in _EDITS:
        return _play(call.options.play, hooked=not call.options.unprotected)
    with tempfile.TemporaryDirectory(prefix="dibs-demo-") as repo:
        git(repo, "init", "-q")
        print(f"Two processes, alice and bob, each change their own line of {_FILE} at the same moment.")
        print(styled("\n1. Without dibs", "bold"))
        _race(repo, "--unprotected")
        print(styled("\n2. With dibs's hook, the second writer waits its turn", "bold"))
        both_kept = _race(repo)
        print(styled("\n3. alice claims the file, and bob's edit is refused", "bold"))
        claim = _run(repo, "claim", _FILE, "--reason", "rework the settings", "--agent", "alice")
        edit = _run(repo, "demo", "--play", "bob", stdin="\n")
        print(*(f"   {line}" for line in (claim.stdout + edit.stderr).splitlines()), sep="\n")
    print("\nTo protect your own repository, install dibs and run this in it: dibs init --all")
    return OK if both_kept and edit.returncode == 2 else FAILED


def _race(repo: str, *flags: str) -> bool:
    file = Path(repo, _FILE)
    file.write_text(_START)
    with ExitStack() as running:
        commands = ([*_DIBS, "demo", "--play", name, *flags] for name in _EDITS)
        players = [
            running.enter_context(Popen(each, cwd=repo, env=_env(), stdin=PIPE, stdout=PIPE))
            for each in commands
        ]
        for player in players:
            assert player.stdout
            player.stdout.readline()  # it is ready
        for player in players:
            assert player.stdin
            player.stdin.close()  # go
    text = file.read_text()
    lost = [name for name, (_, new) in _EDITS.items() if new not in text]
    print(*(f"   | {line}" for line in text.splitlines()), sep="\n")
    if lost:
        print(styled(f"   {lost[0]}'s edit is lost.", "red"))
    else:
        print(styled("   Both edits are there.", "green"))
    return not lost


def _play(name: str, *, hooked: bool) -> int:
    """Edit the file as an agent's host does: ask the hook, read, write, tell the hook."""
    old, new = _EDITS[name]
    tool_input = {"file_path": os.path.abspath(_FILE), "old_string": old, "new_string": new}

    def hook(event: str) -> CompletedProcess[str]:
        payload = {
            "hook_event_name": event,
            "session_id": name,
            "tool_name": "Edit",
            "tool_input": tool_input,
        }
        return _run(".", "hook", "claude", "--agent", name, stdin=json.dumps(payload))

    if hooked:
        hook("SessionStart")
    print("ready", flush=True)
    sys.stdin.readline()
    if hooked and (answer := hook("PreToolUse")).returncode:
        print(answer.stderr, end="", file=sys.stderr)
        return answer.returncode
    text = Path(_FILE).read_text()
    time.sleep(0.4)  # a real host's gap is milliseconds; this one makes the race show every time
    Path(_FILE).write_text(text.replace(old, new))
    if hooked:
        hook("PostToolUse")
    return OK


def _run(repo: str, *words: str, stdin: str = "") -> CompletedProcess[str]:
    command = [*_DIBS, *words]
    return run(command, cwd=repo, env=_env(), input=stdin, capture_output=True, encoding="utf-8", check=False)


def _env() -> dict[str, str]:
    """The environment without the user's own dibs name, store and agent session."""
    theirs = ("DIBS_", "CLAUDE", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "OPENCODE", "GIT_")
    return {name: value for name, value in os.environ.items() if not name.startswith(theirs)}


COMMANDS = [
    Command(
        "demo",
        "Watch dibs stop a real collision, in a scratch repository.",
        "dibs demo",
        _demo,
        "",
        (Flag("--play", "", "NAME"), Flag("--unprotected", "")),
    )
]
