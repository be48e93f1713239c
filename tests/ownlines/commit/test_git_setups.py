"""Own lines in the oldest and a recent git, and in repositories that are set up in less usual ways."""

import pytest

from tests.ownlines.menu import MENU, MENU_FILE, committed, dibs, hook, menu, status
from tests.support import tools
from tests.support.conda import conda_tool

SETUPS = {
    "oldest git": ("oldest", "", "true"),
    "reftable and SHA-256": ("recent", "--ref-format=reftable --object-format=sha256", "true"),
    "sparse index": ("recent", "", "git sparse-checkout set --sparse-index near"),
    "split index": ("recent", "", "git config core.splitIndex true && git update-index --split-index"),
}


@pytest.mark.full
@pytest.mark.parametrize(("version", "init", "setup"), SETUPS.values(), ids=SETUPS)
def test_the_whole_loop(world, version, init, setup):
    (tools.command_folder(world) / "git").symlink_to(conda_tool("git", version))
    world.ok(f"git init -q -b main {init} ../fresh")
    world.repo = world.root / "fresh"
    world.state = world.repo / ".git/dibs"
    for path in (MENU_FILE, "near/a.txt", "far/b.txt"):
        world.put(path, MENU)
    world.ok(f"git add -A && git commit -qm start && {setup}")
    a, b = (world.agent() for _ in "ab")
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    b.edit(MENU_FILE, "dish 6\n", "BBB\n")
    assert "+AAA" in dibs(a, "diff")
    assert world.ok("dibs try -- cat menu.txt", **a.env) == menu(d5="AAA")
    dibs(b, "commit -m side --branch side")
    hook(world, "pre-commit", "grep -q AAA menu.txt")
    dibs(a, "commit -m mine")
    assert (committed(world), committed(world, revision="side")) == (menu(d5="AAA"), menu(d6="BBB"))
    assert committed(world, "far/b.txt") == MENU
    b.edit(MENU_FILE, "dish 7\n", "CCC\n")
    dibs(b, "undo --mine")
    dibs(b, "shelve")
    assert status(world) == []
    world.ok("git fsck")


@pytest.mark.full
def test_git_lfs(world, agent):
    (tools.command_folder(world) / "git-lfs").symlink_to(conda_tool("git-lfs"))
    world.put("data.csv", MENU)
    world.ok("git lfs install --local && git lfs track '*.csv' && git add -A && git commit -qm data")
    a, b = agent(), agent()
    a.edit("data.csv", "dish 5\n", "AAA\n")
    b.edit("data.csv", "dish 6\n", "BBB\n")
    dibs(a, "commit -m mine")
    assert committed(world, "data.csv").startswith("version https://git-lfs")
    assert world.ok("dibs try -- cat data.csv", **a.env) == menu(d5="AAA")


def test_a_submodule_is_within_reach_and_its_pointer_stays(world, pair):
    world.ok(
        "git clone -q . ../library && git -c protocol.file.allow=always submodule add -q ../library library"
    )
    world.ok("git commit -qm library")
    assert world.ok("dibs try -- cat library/menu.txt", **pair[0].env) == MENU
    hook(world, "pre-commit", "test -f library/menu.txt")
    dibs(pair[0], "commit -m mine")
    assert world.ok("git show --format= --name-only") == "menu.txt\n"


def test_lines_apart_from_a_merge_can_be_undone_during_it(world, pair):
    world.ok(
        "git branch side $(git commit-tree -p HEAD -m side 'HEAD^{tree}') && git merge -q --no-ff --no-commit side"
    )
    dibs(pair[0], "undo --mine")
    assert world.text(MENU_FILE) == menu(d6="BBB")
