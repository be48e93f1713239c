"""What holds in every host that can be run here, shown in the real one."""

import os
import signal
import sys

import pytest

from tests.support.hosts.cline import Cline
from tests.support.hosts.codex import Codex
from tests.support.hosts.copilot import Copilot
from tests.support.hosts.gemini import Gemini
from tests.support.hosts.opencode import OpenCode
from tests.support.world import TEXT, TOKEN, eventually

GUIDE, ROUTES = "docs/guide.md", "src/api/routes.py"
EDITED = "one\n2\nthree\n"


@pytest.fixture(params=[Codex, Gemini, OpenCode, Copilot, Cline], ids=lambda rig: rig.name)
def host(request, world):
    world.ok("dibs claim src/auth --agent alice --reason 'rotating keys'")
    # Inside its sandbox Codex's shell cannot claim, which test_codex.py covers.
    return Codex(world, "danger-full-access") if request.param is Codex else request.param(world)


def holders(world):
    return [lease["agent"] for lease in world.json("dibs status --json")["leases"]]


def test_claims_notes_and_clean_up(world, host):
    world.ok(f"dibs hook install {host.name}")
    other, kept_out = world.agent(), []
    run = host.run(
        [
            host.read(TOKEN),
            by_tool := host.edit(TOKEN),
            by_shell := host.shell(f"echo mine > {TOKEN}"),
            host.write("new.txt"),
            by_mcp := host.mcp("dibs_claim", patterns=["docs"]),
            host.shell("dibs claim src/api"),
            lambda: kept_out.extend(other.edit(name).blocked for name in (GUIDE, ROUTES)),
            lambda: world.ok("dibs note --agent alice the schema has moved"),
            host.read(GUIDE),
            host.edit(GUIDE),
            host.read(ROUTES),
            host.edit(ROUTES),
            host.subagent(
                "helper",
                [
                    host.write("docs/inherited.md"),
                    host.shell("dibs claim own.py"),
                    host.write("own.py"),
                    by_subagent := host.write("src/auth/new.py"),
                ],
            ),
            *host.wait_for_subagents(),
        ]
    )
    for refused in (by_tool, by_shell, by_subagent):
        assert "alice" in run.text(refused)
        assert "rotating keys" in run.text(refused)
    assert world.text(TOKEN) == TEXT
    assert not (world.repo / "src/auth/new.py").exists()
    assert [world.text(name) for name in ("new.txt", "docs/inherited.md", "own.py")] == ["mine\n"] * 3
    assert kept_out == [True, True], run.text(by_mcp)
    assert (world.text(GUIDE), world.text(ROUTES)) == (EDITED, EDITED)
    assert run.saw("the schema has moved")
    assert holders(world) == ["alice"]
    assert world.faults() == []
    assert "its agent ended" in world.ok("dibs log -n 100 --json")


def test_the_guard_edit_locks_and_a_crash(world, host):
    world.ok(f"dibs hook install {host.name}")
    other, let_in, started = world.agent(), [], []
    run = host.run(
        [
            host.shell("true"),
            lambda: [other.edit(name, "two", "theirs") for name in ("README.md", GUIDE, ROUTES)],
            unseen := host.shell("echo mine > README.md"),
            host.read(GUIDE),
            host.shell(f"echo mine > {GUIDE}"),
            host.shell(f"cat {ROUTES}"),
            host.shell(f"echo mine > {ROUTES}"),
            lambda: other.begin_edit("señales.md"),
            locked := host.shell("echo mine >> señales.md"),
            host.write("new.txt", TEXT),
            lambda: let_in.append(not other.edit("new.txt").blocked),
            host.shell("echo fresh > made.txt"),
            lambda: let_in.append(not other.write("made.txt").blocked),
            host.shell("dibs claim lib"),
            lambda: world.exits(2, "dibs check lib/x"),
            lambda: os.killpg(started[0].pid, signal.SIGKILL),
        ],
        started=started.append,
    )
    assert "theirs" in run.text(unseen)
    assert world.text("README.md") == "one\ntheirs\nthree\n"
    assert (world.text(GUIDE), world.text(ROUTES)) == ("mine\n", "mine\n")
    assert "right now" in run.text(locked)
    assert world.text("señales.md") == TEXT
    assert let_in == [True, False]
    assert eventually(lambda: holders(world) == ["alice"])


def test_edits_go_on_when_dibs_has_been_removed(world, host):
    environment = world.root / "environment"
    environment.symlink_to(sys.prefix)
    world.ok(f"{environment}/bin/python -m dibs hook install {host.name}")
    assert world.ok("git status --short") == ""  # what names this interpreter is kept out of commits
    environment.unlink()
    host.run([host.write("src/auth/new.py"), host.shell("echo mine > src/auth/other.py")])
    assert [world.text(f"src/auth/{name}.py") for name in ("new", "other")] == ["mine\n"] * 2
