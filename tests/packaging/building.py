"""Building and installing, which unlike the rest needs this machine's package index, certificates and caches."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.support.servers import HookServer
from tests.support.tools import command_folder
from tests.support.world import TOKEN

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(sys.executable).parent

# Taken on import, before a test seals the environment.
_OUTER = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "PYTHONPATH")}
_OUTER["PATH"] = os.pathsep.join([str(TOOLS), os.environ["PATH"]])


def online(*command, cwd=None, **env):
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env=_OUTER | env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{words} failed:\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def copy_of_project(folder):
    """What a clone would have, with today's edits."""
    listed = online("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def use(world, program):
    """Make this the world's only dibs."""
    link = Path(world.env["HOME"], "bin", "dibs")
    link.unlink()
    link.symlink_to(program)


def protect(world):
    world.ok("dibs hook install claude --no-mcp && dibs hook install pre-commit")
    world.ok("dibs claim src/auth --agent alice --reason login")


def ask_hook(world, tool, **tool_input):
    """What the installed command prints, when run as Claude Code runs it."""
    entries = json.loads(world.text(".claude/settings.local.json"))["hooks"]["PreToolUse"]
    [entry] = (each for each in entries if re.fullmatch(each["matcher"], tool))
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(world.repo), "tool_name": tool}
    done = world.sh(entry["hooks"][0]["command"], stdin=json.dumps({**payload, "tool_input": tool_input}))
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_protected(world):
    """The shell command also shows that the hook finds its libraries."""
    assert "login" in ask_hook(world, "Write", file_path=str(world.repo / TOKEN), content="x")
    assert "login" in ask_hook(world, "Bash", command=f"for f in {TOKEN}; do rm $f; done")
    assert '"deny"' not in ask_hook(world, "Write", file_path=str(world.repo / "new.md"), content="x")
    assert "login" in world.exits(1, f"echo x >> {TOKEN} && git commit -qam change")


def assert_served(world):
    """The installed hook reaches this install's server, which shows by its being the parent of dibs's git."""
    parents, git = world.root / "parents", command_folder(world) / "git"
    parents.write_text("")
    with closing(HookServer.start(world.repo, world.env, ["dibs"])) as server:
        git.write_text(f'#!/bin/sh\necho $PPID >> {parents}\nexec {shutil.which("git")} "$@"\n')
        git.chmod(0o755)
        ask_hook(world, "Bash", command="git reset --hard")
    git.unlink()
    assert set(parents.read_text().split()) == {str(server.process.pid)}


def route(world):
    """What ``dibs doctor`` says of how Claude Code's hook gets there."""
    return next(host for host in world.json("dibs doctor --json")["hosts"] if host["name"] == "claude")[
        "route"
    ]


def assert_harmless(world):
    said = ask_hook(world, "Write", file_path=str(world.repo / TOKEN), content="x")
    assert "its hook cannot run" in said
    assert "permissionDecision" not in said
    assert "moved or removed" in world.ok(f"echo x >> {TOKEN} && git commit -qam change")


def mcp_tools(argv, **options):
    """The names of the tools that a server lists."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, **pipes, **options) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                answer = json.loads(server.stdout.readline())
    return [tool["name"] for tool in answer["result"]["tools"]]
