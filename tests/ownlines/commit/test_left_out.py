"""What a commit of own lines leaves out, says so, and takes when the advice is followed."""

import os
import re
import shutil

import pytest

from dibs import limits
from tests.ownlines.menu import MENU, MENU_FILE, committed, dibs, hook, menu, status
from tests.support.suites import require
from tests.support.world import TOKEN

ADD_SUBMODULE = (
    "git clone -q . ../library && git -c protocol.file.allow=always submodule add -q ../library vendor"
)
# As Claude Code 2.1 leaves them while a sandboxed command runs.
MOUNT_POINTS = """
    .bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc
    .claude/agents .claude/commands .claude/hooks .claude/launch.json .claude/loop.md .claude/output-styles
    .claude/routines .claude/scheduled_tasks.json .claude/settings.local.json .claude/skills .claude/workflows
"""


def follow_advice(agent, said):
    return dibs(agent, re.search("`dibs (commit -m MESSAGE .*?)`", said)[1])


@pytest.fixture
def submodule(world, agent):
    world.ok(f"{ADD_SUBMODULE} && git commit -qm vendor")
    return world.repo / "vendor"


def test_lines_in_a_submodule_are_named_and_two_commits_bring_them_in(world, agent, submodule):
    a = agent()
    a.edit(TOKEN)
    a.edit("vendor/menu.txt", "dish 5\n", "AAA\n")
    assert "left out your lines in vendor/menu.txt" in dibs(a, "commit -m both")
    assert "Run `dibs commit` in vendor" in dibs(a, "commit -m again", 1)
    a.cwd = submodule
    dibs(a, "commit -m inner")
    a.cwd = world.repo
    assert "left out" not in dibs(a, "commit -m outer")
    assert status(world) == []


def test_a_submodule_moves_with_the_maker_of_its_commit_alone(world, agent, submodule):
    hook(world, "pre-commit", "git add -A")
    a, b = agent(), agent()
    a.edit("vendor/menu.txt", "dish 5\n", "AAA\n")
    a.shell("cd vendor && git commit -qam inner")
    b.edit(TOKEN)
    dibs(b, "commit -m theirs")
    assert status(world) == [" M vendor"]
    dibs(a, "commit -m mine")
    assert status(world) == []


def test_a_submodule_that_nobody_is_known_to_have_moved_goes_in_by_name(world, agent, submodule):
    a = agent()
    a.shell("git -C vendor checkout -q HEAD~")
    follow_advice(a, dibs(a, "commit -m back", 1))
    assert status(world) == []


def test_a_submodule_comes_and_goes_with_its_lines_in_gitmodules(world, agent):
    a = agent()
    for command in (ADD_SUBMODULE, "git rm -qf vendor"):
        a.shell(command)
        assert "left out" not in dibs(a, "commit -m vendor")
        assert status(world) == []


def test_a_file_that_was_taken_out_of_the_index_keeps_its_lines_to_itself(world, agent):
    a = agent()
    a.shell("git rm -q --cached menu.txt")
    a.edit(MENU_FILE, "dish 5\n", "SECRET\n")
    a.edit(TOKEN)
    said = dibs(a, "commit -m mine")
    assert committed(world) == MENU
    follow_advice(a, said)
    assert (status(world), world.text(MENU_FILE)) == (["?? menu.txt"], menu(d5="SECRET"))


def test_lines_in_a_file_that_git_overlooks_are_named(world, agent):
    world.ok("git update-index --assume-unchanged menu.txt")
    a = agent()
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    follow_advice(a, dibs(a, "commit -m mine", 1))
    assert committed(world) == menu(d5="AAA")


def test_the_index_keeps_nothing_of_a_file_that_was_only_intended_or_is_gone_again(world, agent):
    a = agent()
    a.write("gone.py")
    a.shell("touch empty.py && git add -N empty.py && git add gone.py")
    a.shell("rm gone.py")
    dibs(a, "commit -m mine")
    assert status(world) == []


def test_an_oversized_file_is_committed_unread_and_named_by_diff_and_try(world, agent, monkeypatch):
    for limit in ("HISTORY_FILE_BYTES", "REPLACED_FILE_BYTES"):
        monkeypatch.setattr(limits, limit, 1000)
    hook(world, "pre-commit", "test -s large.txt || test -s moved.txt")
    a = agent()
    a.shell("seq 1000 > large.txt")
    follow_advice(a, dibs(a, "commit -m large", 1))
    for command in ("seq 2000 > large.txt", "mv large.txt moved.txt"):
        a.shell(command)
        assert "too large to show" in dibs(a, "diff")
        dibs(a, "commit -m large")
        assert status(world) == []
    a.shell("seq 3000 > moved.txt")
    assert "without your changes to moved.txt" in dibs(a, "try -- true")


def test_the_mount_points_of_a_sandbox_are_nobodys_work(world, agent):
    a = agent()
    _, call = a.begin("Bash", command="./build.sh")
    for path in MOUNT_POINTS.split():
        world.put(path, "")
    world.put("src/__init__.py", "")
    a.finish(call)
    dibs(a, "adopt --unsure src")
    a.write(".mcp.json", "{}\n")
    assert ".bashrc" not in world.ok("dibs changes")
    dibs(a, "commit -m mine")
    assert world.ok("git show --format= --name-only").split() == [".mcp.json", "src/__init__.py"]


@pytest.mark.full
def test_with_a_read_only_git_folder_it_points_to_the_mcp_tool(world, pair):
    require(shutil.which("unshare") and os.geteuid() == 0, "unshare, as root")
    sandboxed = "unshare --mount sh -c 'mount --bind -o ro .git .git && dibs commit -m mine'"
    assert "dibs_commit" in world.exits(1, sandboxed, **pair[0].env)
