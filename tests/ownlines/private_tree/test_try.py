"""``dibs try``, on a Python and a Node project."""

import json
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.ownlines.menu import MENU_FILE, menu, state
from tests.support import tools
from tests.support.world import eventually


def tried(agent, command, code=0, cwd=None):
    return agent.world.exits(code, f"exec dibs try -- {command}", cwd, **agent.env)


def test_the_command_gets_own_lines_and_its_caller_gets_the_outcome(world, pair):
    a, b = pair
    b.write("half-done.py")
    before = state(world)
    assert [tried(each, "cat menu.txt") for each in pair] == [menu(d5="AAA"), menu(d6="BBB")]
    assert tried(a, "git status --porcelain") == " M menu.txt\n"
    assert tried(a, "ls", cwd=world.repo / "src") == "api\nauth\n"
    assert tried(a, "sh -c 'echo no >&2; exit 7'", 7) == "no\n"
    assert "cannot run" in tried(a, "no-such-program", 127)
    world.exits(-signal.SIGTERM, "exec dibs try -- sh -c 'kill -TERM $$'", SPAWN_DIBS="1", **a.env)
    assert state(world) == before


@pytest.mark.parametrize(("ending", "code"), [("true", 0), ("exit 2", 2), ("kill -TERM $$", -signal.SIGTERM)])
def test_with_json_the_outcome_is_all_that_is_printed(world, pair, ending, code):
    command = f"exec dibs try --json -- sh -c 'cat menu.txt; {ending}'"
    done = world.sh(command, SPAWN_DIBS="1", **pair[0].env)
    assert (done.returncode, done.stderr) == (code, menu(d5="AAA"))
    head = world.ok("git rev-parse HEAD").strip()
    assert json.loads(done.stdout) == {"exit_code": code, "commit": head, "warnings": []}


def test_with_json_a_refusal_is_told_from_the_commands_own_failure(pair):
    pair[1].edit(MENU_FILE, "AAA", "ABA")
    done = pair[1].shell("dibs try --json -- true")
    assert (done.returncode, json.loads(done.stdout).keys()) == (2, {"refused", "entangled"})


def test_the_tree_is_reused_and_put_right_whatever_a_command_did(world, pair):
    a, b = pair
    a.write("lib/new.py")
    times = "stat -c '%n %y' README.md menu.txt lib/new.py"
    assert tried(a, times) == tried(a, times)
    listing = "sh -c 'find . -name .git -prune -o -print | sort; cat README.md menu.txt'"
    clean, before = tried(a, listing), state(world)
    tried(
        a, "sh -c 'echo x > README.md; rm -r docs; mkdir out; touch lib/junk; git add -A; git commit -qm x'"
    )
    assert (tried(a, listing), state(world)) == (clean, before)
    b.bash("rm README.md")
    assert "lib" not in tried(b, "ls")
    tried(a, "sh -c 'rm -rf \"$(git rev-parse --git-dir)/index\" .git'")
    assert tried(a, listing) == clean


def test_runs_at_once_and_a_killed_run_disturb_no_other(world, pair):
    a, b = pair
    started, go, seen = (world.root / name for name in ("started", "go", "seen"))
    slow = f"touch {started}; until [ -e {go} ]; do sleep 0.02; done; cp menu.txt {seen}.new; mv {seen}.new {seen}"
    running = world.start(f"dibs try -- sh -c '{slow}'", **a.env)
    try:
        eventually(started.exists)
        running.kill()
        running.wait()
        assert tried(b, "cat menu.txt") == menu(d6="BBB")
    finally:
        go.touch()
    eventually(seen.exists)
    assert seen.read_text() == menu(d5="AAA")


def test_a_signal_reaches_the_command(world, pair):
    started = world.root / "started"
    script = f'trap "exit 9" TERM; touch {started}; while :; do sleep 0.02; done'
    running = world.start(f"dibs try -- sh -c '{script}'", **pair[0].env)
    eventually(started.exists)
    running.terminate()
    assert running.wait() == 9


def test_the_tree_of_a_checkout_that_is_gone_is_removed(world, agent):
    other = world.worktree()
    tree = Path(tried(agent(other), "pwd", cwd=other).strip())
    world.ok(f"git worktree remove {other}")
    tried(agent(), "true")
    assert not tree.exists()


def test_entangled_lines_are_not_guessed(pair):
    pair[1].edit(MENU_FILE, "AAA\n", "AAA with rice\n")
    assert "--with" in tried(pair[1], "true", 2)


def test_a_python_project_with_an_editable_install(world, agent):
    world.put("src/shop/__init__.py", "PRICE = 1\nTAX = 1\n")
    world.put(".gitignore", ".venv/\n.env\n__pycache__/\n")
    world.put(".env", "KEY=1\n")
    world.ok(f"git add -A && git commit -qm shop && {sys.executable} -m venv --without-pip .venv")
    (site,) = world.repo.glob(".venv/lib/python*/site-packages")
    (site / "_shop.pth").write_text(f"{world.repo}/src\n")
    (site / "dependency.py").write_text("")
    a, b = agent(), agent()
    a.edit("src/shop/__init__.py", "PRICE = 1", "PRICE = 2")
    b.edit("src/shop/__init__.py", "TAX = 1", "TAX = 3")
    script = "import dependency, shop; print(shop.PRICE, shop.TAX, open('.env').read())"
    said = [tried(each, f'.venv/bin/python -c "{script}"') for each in (a, b)]
    assert said == ["2 1 KEY=1\n\n", "1 3 KEY=1\n\n"]
    tried(a, "sh -c 'echo changed > .env; rm -r .venv'")
    assert (world.text(".env"), site.exists()) == ("KEY=1\n", True)
    (world.repo / ".env").unlink()
    tried(a, "test -e .env", 1)


@pytest.mark.full
def test_a_node_workspace(world, agent):
    tools.provide(world)
    world.put(".gitignore", "node_modules/\ndist/\n")
    world.put("packages/shop/index.js", "exports.price = 1\nexports.tax = 1\n")
    world.put("package.json", json.dumps({"workspaces": ["packages/*"]}))
    world.put(
        "test.js",
        "const shop = require('@acme/shop'); console.log(shop.price, shop.tax, typeof require('yaml').parse)",
    )
    world.ok("git add -A && git commit -qm shop && mkdir -p node_modules/@acme")
    world.ok("ln -s ../../packages/shop node_modules/@acme/shop")
    shutil.copytree(tools.MODULES / "yaml", world.repo / "node_modules/yaml")
    world.put("dist/bundle.js", "the checkout's\n")
    a, b = agent(), agent()
    a.edit("packages/shop/index.js", "price = 1", "price = 2")
    b.edit("packages/shop/index.js", "tax = 1", "tax = (")
    assert tried(a, "node test.js") == "2 1 function\n"
    assert "SyntaxError" in tried(b, "node test.js", 1)
    tried(a, "sh -c 'mkdir -p dist; echo built > dist/bundle.js'")
    assert world.text("dist/bundle.js") == "the checkout's\n"
