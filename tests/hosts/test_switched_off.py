"""A host's own settings can turn hooks off. Doctor must say so exactly when the real host obeys them."""

import json

import pytest

from tests.support.hosts.claude import Claude
from tests.support.hosts.copilot import Copilot
from tests.support.hosts.droid import Droid
from tests.support.hosts.gemini import Gemini
from tests.support.hosts.qwen import Qwen

pytestmark = pytest.mark.full

CLAUDE, CLAUDE_LOCAL, GEMINI = ".claude/settings.json", ".claude/settings.local.json", ".gemini/settings.json"
HOME = "../home/"


@pytest.mark.parametrize(
    ("rig", "settings", "off"),
    [
        (Claude, {HOME + CLAUDE: {"disableAllHooks": True}}, True),
        (Claude, {CLAUDE: {"disableAllHooks": True}}, True),
        (Claude, {HOME + CLAUDE: {"disableAllHooks": True}, CLAUDE_LOCAL: {"disableAllHooks": False}}, False),
        (Copilot, {HOME + ".copilot/settings.json": {"disableAllHooks": True}}, False),
        (Copilot, {".github/copilot/settings.json": {"disableAllHooks": True}}, True),
        (Qwen, {HOME + ".qwen/settings.json": {"disableAllHooks": True}}, True),
        (Droid, {HOME + ".factory/hooks.json": {"hooksDisabled": True}}, True),
        (Gemini, {HOME + GEMINI: {"hooksConfig": {"enabled": False}}}, True),
        (
            Gemini,
            {
                HOME + GEMINI: {"hooksConfig": {"disabled": ["dibs"]}},
                GEMINI: {"hooksConfig": {"disabled": ["x"]}},
            },
            True,
        ),
    ],
)
def test_doctor_agrees_with_the_host(world, rig, settings, off):
    host = rig(world)
    world.ok(f"dibs hook install {host.name} && dibs hook install pre-commit && dibs claim src --agent alice")
    for name, added in settings.items():
        earlier = json.loads(world.text(name)) if (world.repo / name).exists() else {}
        world.put(name, json.dumps(earlier | added))
    run = host.run([host.write("src/new.py"), host.shell("dibs claim docs"), host.mcp("dibs_status")])
    assert (world.repo / "src/new.py").exists() == off
    assert run.saw("may be going unchecked") == off
    assert ("turn the hook off" in world.exits(int(off), "dibs doctor")) == off
