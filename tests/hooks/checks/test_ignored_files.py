"""Ignored files: refused once, kept privately, and never in the way of build output or one's own scratch."""

import os
import re
import time

import pytest

from dibs import limits
from tests.support.world import opaque

IGNORED = ".env*\n!.env.example\nvar/\ntmp/\ndist/\nnode_modules/\nenv/\n*.log\n*.js\n/server\n*.db\n/lib\n"


@pytest.fixture(autouse=True)
def ignored(world):
    world.put(".gitignore", IGNORED)
    world.put(".env.example", "KEY=\n")
    world.ok("git add -A && git commit -qm ignore")
    world.put(".env", "KEY=walrus\n").chmod(0o600)


def restore(world, heard):
    world.ok(re.search(r"`(dibs restore \w{8}[^`]*)`", heard.text)[1])


def stored(world):
    return b"".join(path.read_bytes() for path in world.state.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "command", ["cp .env.example .env", "rm .env", "echo A=1 > .env", "git clean -fdx", "git clean -fX"]
)
def test_dropping_the_persons_file_is_refused_once_and_it_comes_back(world, agent, command):
    a = agent()
    refusal = a.bash(command)
    assert refusal.blocked
    assert ".env" in refusal.text
    assert "walrus" not in refusal.text
    heard = a.bash(command)
    assert not heard.blocked
    assert "While your command" not in heard.text
    restore(world, heard)
    assert world.text(".env") == "KEY=walrus\n"
    assert (world.repo / ".env").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("touch", ["echo B=2 >> .env", "mv .env .env.old && mv .env.old .env", "cat .env"])
def test_changing_or_reading_a_file_does_not_make_it_ones_own(agent, touch):
    a = agent()
    assert a.bash(touch) == a.bash("true")
    assert a.bash("rm .env").blocked


def test_a_file_that_was_edited_by_a_tool_is_refused_exactly_once(agent):
    a = agent()
    a.read(".env")
    a.edit(".env", "walrus", "otter")
    for each in (agent(), a):
        assert each.bash("rm .env && false").blocked
    assert not a.bash("rm .env && false").blocked


def test_a_moved_file_is_still_the_persons(agent):
    a = agent()
    assert not a.bash("mv .env .env.old && cp .env.example .env").blocked
    assert not a.bash("rm .env").blocked
    assert a.bash("rm .env.old").blocked


def test_the_advice_for_clean_clears_the_rest(world, agent):
    world.put("dist/app.js", "x")
    a = agent()
    assert "-e PATTERN" in a.bash("git clean -fdx").text
    assert not a.bash("git clean -fdx -e .env").blocked
    assert not (world.repo / "dist").exists()
    assert world.text(".env")


def test_what_tools_can_make_again_meets_no_refusal_and_is_not_kept(world, agent):
    world.put("src/a.ts", "x")
    world.ok("rm .env && git add -A && git commit -qm ts")
    made = [
        "dist/a.html",
        "node_modules/a/index.js",
        "env/pyvenv.cfg",
        "env/lib/a.py",
        "tmp/cache/a",
        "run.log",
        "lib/index.html",
    ]
    for name in made:
        world.put(name, "made by a tool\n")
    world.put("src/a.js", "x")
    (world.repo / "server").write_bytes(b"\x7fELF....")
    assert agent().bash("rm -r env/lib lib/index.html && git clean -fdx").text == ""
    assert b"made by a tool" not in stored(world)


def test_an_installed_folder_is_never_entered(world, agent, monkeypatch):
    world.put("node_modules/a/index.js", "x")
    entered, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: entered.append(str(path)) or scandir(path))
    world.put("var/notes.txt", "x")
    agent().bash("touch new")
    assert any("var" in each for each in entered)
    assert not any("node_modules" in each for each in entered)


def test_an_agents_scratch_is_its_own_however_it_made_it(world, agent, monkeypatch):
    monkeypatch.setattr(limits, "IGNORED_FOLDER_ENTRIES", 4)
    a, b = agent(), agent()
    a.bash(
        opaque(
            "mkdir -p tmp/many && echo 1 > tmp/by-script && for n in 1 2 3 4 5; do echo $n > tmp/many/$n; done"
        )
    )
    a.write("tmp/by-tool", "1\n")
    a.edit("tmp/by-script", "1", "2")
    helper = a.subagent()
    helper.bash("echo 1 > tmp/by-helper")
    helper.end()
    for name in ("by-script", "by-tool", "by-helper", "many"):
        assert b.bash(f"rm -r tmp/{name}").blocked, name
    assert a.bash("echo 3 > tmp/by-script").text == ""
    assert a.bash("rm -rf tmp").text == ""


def test_scratch_that_the_person_has_changed_is_no_longer_the_agents(world, agent):
    a = agent()
    a.bash("cp .env.example .env.test")
    world.put(".env.test", "KEY=typed by hand\n")
    assert a.bash("cp .env.example .env.test").blocked


@pytest.mark.parametrize("script", ["rm .env", "echo A=1 > .env"])
def test_a_scripts_damage_is_told_and_can_be_mended(world, agent, script):
    restore(world, agent().bash(opaque(script)))
    assert world.text(".env") == "KEY=walrus\n"


def test_the_maker_hears_of_a_neighbours_script(agent):
    a, b = agent(), agent()
    a.bash("mkdir tmp && echo plan > tmp/plan")
    b.bash(opaque("rm -r tmp"))
    assert "tmp/plan" in a.event("Stop").text


def test_a_database_in_use_is_no_news(world, agent):
    (world.repo / "dev.db").write_bytes(b"\0one")
    assert agent().bash(opaque(r"printf '\0two' > dev.db")).text == ""


def test_large_files_are_kept_when_they_are_removed_and_larger_ones_are_said_not_to_be(
    world, agent, monkeypatch
):
    monkeypatch.setattr(limits, "IGNORED_FILE_BYTES", 20)
    monkeypatch.setattr(limits, "REPLACED_FILE_BYTES", 100)
    world.put("var/dumps/monday.sql", "m" * 50)
    world.put("var/dumps/year.sql", "y" * 101)
    a = agent()
    assert "Too large for dibs to keep: var/dumps/year.sql" in a.bash("rm -rf var/dumps").text
    heard = a.bash("rm -rf var/dumps")
    assert "no copy of var/dumps/year.sql" in heard.text
    restore(world, heard)
    assert world.text("var/dumps/monday.sql") == "m" * 50


@pytest.mark.parametrize("removal", ["git worktree remove ../other", "rm -rf ../other"])
def test_a_worktree_goes_freely_with_copies_but_not_with_notes(world, agent, removal):
    lane, a = world.worktree(), agent()
    world.ok(f"cp .env {lane} && mkdir {lane}/tmp && echo notes > {lane}/tmp/handover.md")
    refusal = a.bash(removal)
    assert refusal.blocked
    assert "handover.md" in refusal.text
    assert ".env" not in refusal.text
    restore(world, a.bash(removal))
    assert world.text("tmp/handover.md") == "notes\n"


def test_the_hook_files_are_nobodys_scratch(world, agent):
    world.ok("rm .env")
    a = agent()
    a.bash("dibs hook install claude")
    assert ".claude/settings.local.json" in a.bash("git clean -fdx").text
    assert (world.repo / ".claude/settings.local.json").exists()


def test_copies_are_private_and_forgetting_reaches_them(world, agent):
    a = agent()
    holders = [path for path in world.state.rglob("*") if path.is_file() and b"walrus" in path.read_bytes()]
    assert [path.stat().st_mode & 0o777 for path in holders] == [0o600]
    world.ok("dibs history forget .env")
    a.bash("touch new")
    assert b"walrus" not in stored(world)
    assert holders[0].name.encode() not in stored(world)


def test_a_file_tool_is_refused_once_if_it_drops_the_persons_lines(world, agent):
    a = agent()
    assert a.write(".env", "KEY=\n").blocked
    assert not a.write(".env", "KEY=\n").blocked
    assert not a.write(".env", "KEY=1\n").blocked
    assert b"walrus" in stored(world)


def test_a_write_that_keeps_every_line_passes(agent):
    a = agent()
    assert not a.bash("printf 'KEY=walrus\\nA=1\\n' > .env").blocked
    assert not a.write(".env", "KEY=walrus\nA=1\nB=2\n").blocked


def test_a_test_run_makes_scratch_files_but_no_credentials(world, agent):
    a = agent()
    _, call = a.begin("Bash", command="pytest")
    world.put("tmp/report.txt", "passed\n")
    world.put(".env.local", "KEY=saved by hand\n")
    a.finish(call)
    assert not a.bash("rm tmp/report.txt").blocked
    assert a.bash("rm .env.local").blocked


def test_history_lists_a_content_once_however_often_it_was_copied(world, agent, monkeypatch):
    def sizes():
        return [each["size"] for each in world.json("dibs history .env --json")]

    a = agent()
    os.utime(world.repo / ".env", (1000, 1000))
    a.bash(opaque("true"))
    assert sizes() == [11]
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda really=time.time: really() + 0.6 * limits.HISTORY_AGE)
        agent().bash(opaque("true"))
    assert sizes() == [11]
    b = agent()
    b.edit(".env", "walrus", "seal")
    b.edit(".env", "seal", "walrus")
    assert sizes() == [11, 9, 11]
