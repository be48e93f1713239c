"""Processes that real hosts start. The only command that is run to end one names its id."""

import os
import shutil
import signal
from contextlib import suppress

import pytest

from dibs.system import process
from tests.support.hosts.claude import Claude
from tests.support.hosts.codex import Codex
from tests.support.hosts.everyone import RIGS
from tests.support.processes import announce
from tests.support.suites import require
from tests.support.world import TOKEN, eventually

pytestmark = pytest.mark.full


@pytest.mark.parametrize(
    "rig",
    [each for each in RIGS if each.name in ("claude", "codex", "gemini", "opencode")],
    ids=lambda rig: rig.name,
)
def test_what_a_hosts_shell_leaves_running_is_its_agents(world, rig):
    host = Codex(world, "danger-full-access") if rig is Codex else rig(world)
    world.ok(f"dibs hook install {host.name}")
    neighbour, file, heard, tokens = world.agent(), world.root / "started", [], []

    def look():
        pid = int(file.read_text())
        tokens.append(process.identify(pid))
        heard.append(announce(neighbour, f"kill {pid}"))
        return host.shell(f"kill {pid}")

    # In a session of its own it outlives the call, as a server would. Its parent has gone by then.
    start = f"setsid sh -c 'echo $$ > {file}; exec sleep 321' < /dev/null > /dev/null 2>&1 & sleep 1"
    try:
        host.run([host.shell(start), look])
        assert heard[0].blocked
        assert f"  {host.name}-" in heard[0].text
        eventually(lambda: process.is_gone(tokens[0]))
    finally:
        with suppress(ProcessLookupError):
            if tokens and tokens[0] and not process.is_gone(tokens[0]):
                os.kill(process.pid_of(tokens[0]), signal.SIGKILL)


def test_claude_code_runs_the_users_zsh_and_is_judged_by_it(world):
    require(zsh := shutil.which("zsh"), "zsh")
    host = Claude(world)
    world.ok("dibs hook install claude && dibs claim src/auth --agent alice")
    steps = [shown := host.shell("echo **/token.py"), removal := host.shell("rm **/token.py")]
    run = host.run(steps, env={"SHELL": zsh})
    assert TOKEN in run.text(shown)
    assert "alice" in run.text(removal)
    assert (world.repo / TOKEN).exists()
