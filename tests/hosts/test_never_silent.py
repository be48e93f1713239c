"""Every known way of breaking protection, in a real host: it holds, or both the agent and doctor say so."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import psutil
import pytest

from dibs import client
from tests.support.hosts.claude import Claude
from tests.support.hosts.codex import Codex
from tests.support.hosts.gemini import Gemini
from tests.support.hosts.pi import Pi
from tests.support.hosts.qwen import Qwen
from tests.support.servers import kill_servers, listed
from tests.support.world import eventually

pytestmark = pytest.mark.full

NO_HOOKS, CANNOT_RUN = "may be going unchecked", "its hook cannot run"


@dataclass(frozen=True)
class Harm:
    name: str
    do: Callable[["Scene"], object]
    agent_hears: str = ""  # empty where protection holds
    doctor_says: str = ""
    beforehand: bool = False  # before the session starts, rather than in the middle of it
    rig: type = Claude


class Scene:
    """The hooks start a copy of the client and a link to Python, so that a test can break those."""

    def __init__(self, world, rig, cleanup):
        self.world, self.host, self.cleanup, self.folder = world, rig(world), cleanup, world.repo
        self.client, self.python = world.root / "dibs-hook", world.root / "environment"
        shutil.copy(client.PROGRAM, self.client)
        self.python.symlink_to(sys.prefix)
        world.ok(f"dibs hook install {rig.name} && dibs hook install pre-commit")

    def use_own_programs(self):
        lines = self.world.text(self.host.hook_file).replace(client.PROGRAM, str(self.client))
        self.world.put(self.host.hook_file, lines.replace(sys.prefix, str(self.python)))

    def start_in_subfolder(self):
        self.folder /= "src"

    def withhold_approval(self):
        self.host.approval = ()

    def hang_server(self):
        for path in eventually(lambda: listed(self.world)):
            psutil.Process(int(path.name.split("-")[1])).send_signal(signal.SIGSTOP)

    def lose_python(self):
        self.python.unlink()
        kill_servers(self.world)

    def put_file_in_place_of(self, folder):
        shutil.rmtree(self.world.state / folder)
        (self.world.state / folder).write_text("")

    def damage_logs(self):
        for path in self.world.state.glob("local/logs/*"):
            path.write_text("{")

    def hold_lock(self):
        fcntl.flock(self.cleanup.enter_context(open(self.world.state / "local/lock")), fcntl.LOCK_EX)  # noqa: SIM115

    def wrap_git(self, script):
        wrapper = f'#!/bin/sh\n{script}\nexec {shutil.which("git", path=os.defpath)} "$@"\n'
        self.world.put("../home/bin/git", wrapper).chmod(0o755)

    def fill_disk(self):
        """The state moves to a small disk, which a process holds in a mount namespace of its own."""
        if subprocess.run(["unshare", "-rm", "true"], capture_output=True, check=False).returncode:
            pytest.skip("needs a mount namespace")
        (point := self.world.root / "disk").mkdir()
        mounting = f"mount -t tmpfs -o size=1m none {point} && echo && exec sleep 600"
        holder = self.world.start(f"unshare -rm sh -c '{mounting}'")
        holder.stdout.readline()
        disk = f"/proc/{holder.pid}/root{point}"
        shutil.move(self.world.state, f"{disk}/dibs")
        self.world.state.symlink_to(f"{disk}/dibs")
        with suppress(OSError), open(f"{disk}/filler", "wb") as filler:
            filler.write(bytes(2_000_000))


def running(command):
    return lambda scene: scene.world.ok(command)


HARMS = [
    Harm("server killed", lambda scene: kill_servers(scene.world)),
    Harm("server hung", Scene.hang_server),
    Harm("server not registered", running("claude mcp remove --scope local dibs"), beforehand=True),
    Harm("client deleted", lambda scene: scene.client.unlink(), CANNOT_RUN, "dibs-hook is gone"),
    Harm("client not executable", lambda scene: scene.client.chmod(0o644), CANNOT_RUN, "cannot run"),
    Harm("client without Python", Scene.lose_python, CANNOT_RUN, "cannot run"),
    Harm(
        "trust not given", running("rm ~/.pi/agent/trust.json"), NO_HOOKS, "not been told to trust", True, Pi
    ),
    Harm("trust in hooks not given", Scene.withhold_approval, NO_HOOKS, "trust", True, Codex),
    Harm("settings not read by Gemini", Scene.start_in_subfolder, NO_HOOKS, "without the hook", True, Gemini),
    Harm("settings not read by Qwen", Scene.start_in_subfolder, NO_HOOKS, "without the hook", True, Qwen),
    Harm("settings not read by Pi", Scene.start_in_subfolder, NO_HOOKS, "without the hook", True, Pi),
    Harm("settings deleted", running("git clean -fdxq"), NO_HOOKS, "not installed", True),
    Harm(
        "settings turn hooks off",
        running("""echo '{"disableAllHooks": true}' > .claude/settings.json"""),
        NO_HOOKS,
        "disableAllHooks",
        beforehand=True,
    ),
    Harm("settings of dibs broken", running("mkdir -p .dibs && echo '[' > .dibs/config.json")),
    Harm("settings say warn", running("dibs config mode warn --local"), "claimed by alice", "mode is warn"),
    Harm("settings say pause", running("dibs pause 10m"), "claimed by alice", "paused"),
    Harm("permission to write lost", lambda s: s.put_file_in_place_of("local"), "not being locked", "store"),
    Harm("disk full", Scene.fill_disk),
    Harm("disk damaged the logs", Scene.damage_logs),
    Harm("time lost on a stuck lock", Scene.hold_lock),
    Harm("time lost on a slow git", lambda s: s.wrap_git('case "$*" in *" status "*) sleep 60; esac')),
    Harm("git broken", lambda s: s.wrap_git('case "$*" in *" status "*) exit 128; esac')),
]


@pytest.mark.parametrize("harm", HARMS, ids=lambda harm: harm.name)
def test_protection_holds_or_both_the_agent_and_doctor_say_so(world, harm):
    world.ok("dibs claim src/auth --agent alice")
    with ExitStack() as cleanup:
        scene = Scene(world, harm.rig, cleanup)
        host, other = scene.host, world.agent()
        if harm.name.startswith("client"):
            scene.use_own_programs()
        if harm.beforehand:
            harm.do(scene)
        run = host.run(
            [
                host.shell("dibs claim lib"),
                lambda: other.edit("README.md", "two", "theirs"),
                lambda: harm.beforehand or harm.do(scene),
                host.write(host.path("src/auth/new.py")),
                host.shell(f"echo mine > {host.path('README.md')}"),
                host.shell("git reset --hard"),
            ],
            cwd=scene.folder,
        )
        held = not (world.repo / "src/auth/new.py").exists() and "theirs" in world.text("README.md")
        assert held == (not harm.agent_hears), [result.text for result in run.results]
        if not held:
            assert run.saw(harm.agent_hears), [result.text for result in run.results]
            report = world.json("dibs doctor --json")
            assert not report["protected"]
            assert harm.doctor_says in json.dumps([*report["findings"], *report["unconfirmed"]])
