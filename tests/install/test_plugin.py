"""This repository as a Claude Code plugin marketplace."""

import json
import shutil
from pathlib import Path

import pytest

import dibs
from dibs.hosts import claude_plugin
from tests.support.hosts.claude import Claude
from tests.support.world import TEXT, TOKEN

ROOT = Path(__file__).parents[2]


@pytest.fixture
def marketplace(world):
    for name in (".claude-plugin", "plugin"):
        shutil.copytree(ROOT / name, world.root / "marketplace" / name)
    return world.root / "marketplace"


def test_the_committed_plugin_matches_the_code():
    assert (ROOT / "plugin/hooks/hooks.json").read_text() == claude_plugin.hooks_file()
    assert json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_text())["version"] == dibs.__version__


@pytest.mark.full
def test_claude_code_finds_it_valid(world, marketplace):
    Claude(world)
    for folder in (marketplace, marketplace / "plugin"):
        assert "Validation passed" in world.ok(f"claude plugin validate {folder}")


@pytest.mark.full
def test_the_plugin_alone_enforces_claims(world, marketplace):
    claude = Claude(world, allowed=("mcp__plugin_dibs_dibs",))
    world.ok(f"claude plugin marketplace add {marketplace} && claude plugin install dibs@dibs --scope local")
    assert "plugin is enabled" in world.ok("dibs init --all && dibs doctor")
    assert "hooks" not in json.loads(world.text(".claude/settings.local.json"))
    world.ok("dibs claim src/auth --agent alice")
    held = claude.edit(TOKEN)
    run = claude.run([claude.read(TOKEN), held, claude.write("free.txt")])
    assert "alice" in run.text(held)
    assert world.text(TOKEN) == TEXT
    assert world.text("free.txt") == "mine\n"
    assert "claude plugin uninstall" in world.ok("dibs uninstall")
