"""Registering the MCP server through the real ``claude`` command."""

import json

import pytest

from tests.support.hosts.claude import Claude

LOCAL = ".claude/settings.local.json"
INSTALL = "dibs hook install claude"


def registered(world):
    path = world.root / "home/.claude.json"
    projects = json.loads(path.read_text()).get("projects", {}) if path.exists() else {}
    return projects.get(str(world.repo), {}).get("mcpServers", {}).get("dibs")


def is_warm(world):
    return '"async"' not in world.text(LOCAL)


@pytest.mark.full
def test_install_from_a_worktree_upgrade_and_uninstall(world):
    Claude(world)
    world.ok("claude mcp add dibs -- dibs mcp")
    assert "claude mcp add" in world.ok(f"{INSTALL} --dry-run")
    assert registered(world)["command"] == "dibs"
    world.ok(INSTALL, world.worktree())
    assert registered(world)["args"] == ["-I", "-m", "dibs", "mcp"]
    assert is_warm(world)
    assert "up to date" in world.ok(INSTALL)
    world.ok("dibs hook install pre-commit && dibs doctor && dibs hook uninstall claude")
    assert not registered(world)
    assert not (world.repo / ".claude").exists()


@pytest.mark.full
def test_doctor_notices_a_lost_server_and_no_mcp_does_without(world):
    Claude(world)
    world.ok(f"{INSTALL} && dibs hook install pre-commit && claude mcp remove dibs")
    assert INSTALL in world.exits(1, "dibs doctor")
    world.ok(f"{INSTALL} && {INSTALL} --no-mcp && dibs doctor")
    assert not registered(world)
    assert not is_warm(world)


def test_a_failing_claude_command_leads_to_spawned_hooks(world):
    world.put("../home/bin/claude", "#!/bin/sh\necho forbidden by policy >&2\nexit 1\n").chmod(0o755)
    assert "forbidden by policy" in world.ok(INSTALL)
    assert not is_warm(world)
    assert "PreToolUse" in world.text(LOCAL)


@pytest.mark.full
def test_a_failed_write_takes_the_registration_back(world):
    Claude(world)
    world.put(".claude", "a file where a folder is needed")
    assert "nothing was changed" in world.exits(1, INSTALL)
    assert not registered(world)


@pytest.mark.full
def test_every_worktree_of_a_bare_repository_is_covered(world):
    claude, one, two = Claude(world), world.root / "one", world.root / "two"
    world.ok("git clone -q --bare . ../bare.git")
    world.ok("git worktree add -q ../one && git worktree add -q ../two", world.root / "bare.git")
    said = world.ok(f"{INSTALL} && dibs claim src --agent alice", one)
    assert "did not work" not in said
    write = claude.write(two / "src/new.py")
    assert "alice" in claude.run([write], cwd=two).text(write)
    world.ok("dibs uninstall", two)
    assert '"dibs"' not in world.text("../home/.claude.json")
    assert not list(world.root.glob("[ot]*/.claude"))
