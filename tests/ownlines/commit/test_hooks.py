"""``dibs commit`` with the user's hooks, the real hook managers, and kills."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.ownlines.menu import MENU_FILE, committed, dibs, hook, menu, news, state, status
from tests.support import tools
from tests.support.suites import full
from tests.support.world import TOKEN, eventually

# It rewrites one agent's line as two, and vetoes a secret.
FORMAT = "#!/bin/sh\nfor f; do ! grep -q SECRET $f || exit 1; sed -i 's/^AAA$/aaa\\naaa/' $f; done\n"


def install_script(world):
    hook(world, "pre-commit", "f=$(git diff --cached --name-only); ./format.sh $f && git add $f")


def install_framework(world):
    local = {"id": "x", "name": "x", "language": "system", "entry": "./format.sh"}
    world.put(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": [local]}]}))
    world.ok(f"{sys.executable} -m pre_commit install")


def install_lint_staged(world):
    tools.provide(world, "husky", "lint-staged")
    world.put("package.json", json.dumps({"lint-staged": {"*.txt": "./format.sh"}}))
    world.put(".husky/pre-commit", "lint-staged\n")
    world.ok("husky")


@pytest.mark.parametrize("install", [install_script, full(install_framework), full(install_lint_staged)])
def test_a_formatting_hook_keeps_its_veto_and_loses_nobodys_edits(world, agent, install):
    world.put("format.sh", FORMAT).chmod(0o755)
    install(world)
    world.ok("git add -A && git commit -qnm hooks && dibs hook install pre-commit")
    a, b = agent(), agent()
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    b.edit(MENU_FILE, "dish 6\n", "BBB\nSECRET\n")
    b.edit(TOKEN)
    b.bash(f"git add {TOKEN}")
    before = state(world)
    dibs(b, "commit -m leak", 1)
    assert state(world) == before

    dibs(a, "commit -m mine")
    assert committed(world) == menu(d5="aaa\naaa")
    assert world.text(MENU_FILE) == menu(d5="aaa\naaa", d6="BBB\nSECRET")
    assert status(world) == [" M menu.txt", f"M  {TOKEN}"]
    assert dibs(a, "diff") == world.ok("git stash list") == a.heard == news(b) == ""
    b.edit(MENU_FILE, "SECRET\n", "")
    dibs(b, "commit -m theirs")
    assert status(world) == []


def test_a_formatter_of_every_line_leaves_only_the_neighbours_change(world, pair):
    hook(world, "pre-commit", "sed -i 's/$/;/' menu.txt && git add menu.txt")
    dibs(pair[0], "commit -m mine")
    assert world.text(MENU_FILE) == menu(d5="AAA", d6="BBB").replace("\n", ";\n").replace("BBB;", "BBB")
    hook(world, "pre-commit", "true")
    dibs(pair[1], "commit -m theirs")
    assert status(world) == [], world.ok("git diff; dibs blame menu.txt")


def test_what_a_hook_adds_or_leaves_unstaged_reaches_the_checkout(world, pair):
    hook(world, "pre-commit", "echo 1 > VERSION; git add VERSION; sed -i s/AAA/aaa/ menu.txt")
    dibs(pair[0], "commit -m mine")
    assert (committed(world), committed(world, "VERSION")) == (menu(d5="AAA"), world.text("VERSION"))
    assert "-AAA\n+aaa\n" in dibs(pair[0], "diff")


def test_a_hook_finds_its_helpers_and_the_branch_but_no_neighbours_work(world, pair):
    world.put(
        ".git/hooks/helper", "git branch --show-current; cat settings.ini .env; ls; grep -c BBB menu.txt"
    )
    hook(world, "pre-commit", "sh .git/hooks/helper; true")
    world.put("settings.ini", "the person's\n")
    world.put(".env", "ignored\n")
    world.put(".git/info/exclude", ".env\n")
    pair[1].write("half-done.py")
    for flags, branch in (("--branch side", "side"), ("--branch main", "main")):
        pair[0].write(f"{branch}.py")
        said = dibs(pair[0], f"commit -m mine {flags}")
        assert said.startswith(f"{branch}\nthe person's\nignored\n")
        assert "\n0\n" in said
        assert "half-done" not in said


def test_the_message_hooks_and_post_commit_run(world, pair):
    hook(world, "prepare-commit-msg", 'echo "Ticket: 7" >> "$1"')
    hook(world, "commit-msg", '! grep WIP "$1"')
    hook(world, "post-commit", "git status --porcelain > ../after")
    assert "WIP" in dibs(pair[0], "commit -m WIP", 1)
    dibs(pair[0], "commit -m mine")
    assert world.ok("git log -1 --format=%B") == "mine\nTicket: 7\n\n"
    assert world.text("../after") == " M menu.txt\n"


def test_our_own_hook_refuses_what_another_has_claimed_and_needs_no_tree(world, pair):
    a, b = pair
    world.ok("dibs hook install pre-commit")
    dibs(b, "claim menu.txt")
    assert "is claimed by" in dibs(a, "commit -m mine", 2)
    assert json.loads(dibs(a, "commit -m mine --branch side --json", 2))["held"] == ["menu.txt"]
    assert world.ok("git branch --list side") == ""
    dibs(b, "commit -m mine")
    assert list(world.root.glob("tmp/dibs-trees-*")) == []


@pytest.mark.spawns
@pytest.mark.parametrize("whole_group", [True, False])
@pytest.mark.parametrize("during", ["pre-commit", "commit-msg"])
def test_a_kill_changes_nothing(world, pair, during, whole_group):
    started, go = world.root / "started", world.root / "go"
    hook(world, during, f"touch {started}; until [ -e {go} ]; do sleep 0.02; done")
    before, env = state(world), {**world.env, **pair[0].env}
    process = subprocess.Popen(["dibs", "commit", "-m", "x"], cwd=world.repo, env=env, start_new_session=True)
    eventually(started.exists)
    (os.killpg if whole_group else os.kill)(process.pid, signal.SIGKILL)
    process.wait()
    go.touch()
    eventually(lambda: not world.sh(f"ps -eo pgid=,stat= | grep '^ *{process.pid} [^Z]'").stdout)
    assert state(world) == before
    dibs(pair[0], "commit -m again")
    assert committed(world) == menu(d5="AAA")


def test_after_a_kill_just_as_head_moved_the_index_is_not_behind(world, pair):
    hook(world, "reference-transaction", '[ "$1" != committed ] || kill -9 $(cat ../pid)')
    world.exits(-9, "echo $$ > ../pid; exec dibs commit -m mine", SPAWN_DIBS="1", **pair[0].env)
    (world.repo / ".git/hooks/reference-transaction").unlink()
    assert status(world) == [" M menu.txt"]
    dibs(pair[0], "commit -m again", 1)
    assert status(world) == [" M menu.txt"]
