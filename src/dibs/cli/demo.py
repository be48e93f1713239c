"""demo: two real processes share one file in a scratch repository, and each gets its own commit."""

import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen, run

from dibs.cli.command import FAILED, OK, Call, Command, Flag, Group
from dibs.git.run import git
from dibs.system.console import styled

_FILE = "settings.py"
_START = 'theme = "light"\nretries = 1\n'
_EDITS = {"alice": ('"light"', '"dark"'), "bob": ("retries = 1", "retries = 5")}
_MESSAGES = {"alice": "Use the dark theme", "bob": "Retry five times"}
_DIBS = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "dibs"]


def _demo(call: Call) -> int:
    if call.options.play in _EDITS:
        return _play(call.options.play, hooked=not call.options.unprotected)
    with tempfile.TemporaryDirectory(prefix="dibs-demo-") as scratch:
        print(f"Two agents, alice and bob, each change their own line of {_FILE} at the same moment.")
        print(styled("\n1. With dibs, both edits land", "bold"))
        repo = _repository(scratch, "with")
        both_kept = _race(repo)
        print(styled("\n2. Each runs `dibs commit`, and gets a commit of just its own line", "bold"))
        parted = all(_commit(repo, name) for name in _EDITS)
        print(styled("\n3. The same two edits without dibs", "bold"))
        _race(_repository(scratch, "without"), "--unprotected")
        print(styled("\n4. To have a file to herself, alice claims it, and bob's edit is refused", "bold"))
        claim = _run(repo, "claim", _FILE, "--reason", "rework the settings", "--agent", "alice")
        edit = _run(repo, "demo", "--play", "bob", stdin="\n")
        print(*(f"   {line}" for line in (claim.stdout + edit.stderr).splitlines()), sep="\n")
    print("\nTo protect your own repository, install dibs and run this in it: dibs init --all")
    return OK if both_kept and parted and edit.returncode == 2 else FAILED


def _repository(scratch: str, name: str) -> str:
    repo = os.path.join(scratch, name)
    git(scratch, "init", "-q", name, env=_env())
    Path(repo, _FILE).write_text(_START)
    git(repo, "add", _FILE, env=_env())
    git(repo, "commit", "-qm", "Start", env=_env())
    return repo


def _commit(repo: str, name: str) -> bool:
    """Whether the commit adds that agent's line and no other."""
    done = _run(repo, "commit", "-m", _MESSAGES[name], "--agent", name)
    shown = git(repo, "show", "--format=%h %s", "--unified=0", env=_env()).decode().splitlines()
    changes = [line for line in shown[1:] if line[:1] in ("+", "-") and line[:3] not in ("+++", "---")]
    print(f"   {name}: {done.stderr.strip() or shown[0]}")
    print(*(styled(f"     {line}", "green" if line[0] == "+" else "red") for line in changes), sep="\n")
    return len(changes) == 2 and _EDITS[name][1] in changes[1]


def _race(repo: str, *flags: str) -> bool:
    file = Path(repo, _FILE)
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
    """The environment without the user's own dibs name, store, agent session and git settings."""
    theirs = ("DIBS_", "CLAUDE", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "OPENCODE", "GIT_")
    identity = {
        f"GIT_{role}_{part}": "demo" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }
    kept = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    return kept | identity | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


COMMANDS = [
    Command(
        "demo",
        "Watch two agents edit one file and commit apart, in a scratch repository.",
        "dibs demo",
        _demo,
        "",
        (Flag("--play", "", "NAME"), Flag("--unprotected", "")),
        group=Group.SETUP,
    )
]
