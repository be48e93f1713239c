"""The standalone build for this machine, moved away from everything that built it."""

import json
import shutil
import sys

import pytest

from tests.packaging.building import (
    ROOT,
    ask_hook,
    assert_harmless,
    assert_protected,
    assert_served,
    mcp_tools,
    online,
    protect,
    route,
    use,
)
from tests.support.terminal import in_terminal

pytestmark = pytest.mark.packaging


def assert_grammars_load(world):
    """Only a grammar can tell that other quotes keep the person's change."""
    world.put("name.py", "name = 1\n")
    world.ok("git add name.py && git commit -qm name")
    world.put("name.py", "name = 'mine'\n")
    file = str(world.repo / "name.py")
    assert '"deny"' in ask_hook(world, "Write", file_path=file, content="name = 2\n")
    assert not ask_hook(world, "Write", file_path=file, content='name = "mine"\n')


def test_the_standalone_build_does_everything(world, sources):
    work, home = world.root / "work", world.root / "my tools"
    online("uv", "venv", "--python", sys.executable, work / "env")
    online("uv", "pip", "install", "--python", work / "env", f"{sources['wheel']}[postgres]", "pyinstaller")
    online(work / "env/bin/pyinstaller", ROOT / "packaging/dibs.spec", cwd=work)
    (work / "dist/dibs").rename(home)
    shutil.rmtree(work)
    use(world, home / "dibs")

    demo = world.start("dibs demo")
    said = demo.communicate(timeout=600)[0]
    assert demo.returncode == 0, said
    world.ok("dibs try -- sh -c 'test -f \"$PYTHONPATH/sitecustomize.py\"'")
    world.ok("dibs help && dibs hook install opencode && dibs hook install gemini")
    protect(world)
    assert_protected(world)
    assert_served(world)
    assert route(world) == "client"
    report = world.json("dibs doctor --json")
    runnable = {hook["name"] for hook in (*report["hosts"], report["commit_hook"]) if hook["runnable"]}
    assert runnable == {"claude", "gemini", "opencode", "pre-commit"}
    server = json.loads(world.text(".gemini/settings.json"))["mcpServers"]["dibs"]
    assert "dibs_claim" in mcp_tools([server["command"], *server["args"]], cwd=world.repo)
    world.ok("dibs lesson add 'Tokens are cached' --body Flush.")
    assert "tokens-are-cached" in world.ok("dibs lesson search caching")
    assert "my tools" not in world.ok("dibs run docs -- env | grep -v ^_=")
    world.ok("dibs run docs -- dibs check docs")
    assert_grammars_load(world)
    with in_terminal(world, "dibs", "watch") as terminal:
        terminal.read_until("alice")

    shutil.rmtree(home)
    assert_harmless(world)
