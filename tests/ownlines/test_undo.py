"""``dibs diff``, ``dibs undo`` and ``dibs restore --by``."""

import json
import time
from datetime import datetime

import pytest

from tests.ownlines.menu import MENU, MENU_FILE, Person, committed, dibs, menu, name, news, state, status
from tests.support.world import TEXT, TOKEN


def busy(agent):
    agent.bash("rm docs/guide.md; mv README.md intro.md; printf 'a\\0b' > logo.bin; printf x > 'a \"b\"'")
    agent.bash(f"chmod +x {TOKEN}; mkdir lib; echo x > lib/new.py")


def test_the_patch_applies_and_is_what_a_commit_would_take(world, pair):
    a, b = pair
    busy(a)
    objects = world.ok("git count-objects")
    world.put("../patch", dibs(b, f"diff --by {name(a)}"))
    assert "menu.txt" in dibs(a, "diff --stat")
    assert json.loads(dibs(a, "diff menu.txt --json"))["files"] == [
        {"path": MENU_FILE, "added": 1, "deleted": 1, "renamed_from": ""}
    ]
    assert world.ok("git count-objects") == objects
    applied = world.ok("git apply --index ../patch && git write-tree", world.worktree())
    dibs(a, "commit -m all")
    assert world.ok("git rev-parse 'HEAD^{tree}'") == applied


def test_a_diff_names_the_entangled_lines_that_it_leaves_out(pair):
    a, b = pair
    b.edit(MENU_FILE, "AAA\n", "AAA with rice\n")
    said = dibs(b, "diff", 2)
    assert "+BBB" in said
    assert "+AAA" not in said
    assert "+AAA with rice" in dibs(b, f"diff --with {name(a)}")


def test_undo_takes_out_one_agent_tells_it_and_can_be_reversed(world, pair):
    a, b = pair
    busy(a)
    before = state(world)
    assert "+AAA" in dibs(Person(world), f"undo {name(a)} --dry-run")
    assert state(world) == before
    said = dibs(Person(world), f"undo {name(a)}")
    assert (status(world), world.text(MENU_FILE)) == ([" M menu.txt"], menu(d6="BBB"))
    assert not (world.repo / "lib").exists()
    assert "The person undid your uncommitted lines" in news(a)
    assert news(b) == ""
    world.ok(said.rpartition("in the checkout's root: ")[2])
    assert state(world) == before
    dibs(b, "commit -m mine")
    assert committed(world) == menu(d6="BBB")
    assert "+AAA" in dibs(a, "diff menu.txt")


def test_undoing_a_rename_leaves_a_neighbours_lines_its_own(world, pair):
    a, b = pair
    a.shell("git mv menu.txt carte.txt")
    b.edit("carte.txt", "dish 9\n", "nine\n")
    dibs(a, "undo --mine")
    assert status(world) == [" M menu.txt"]
    dibs(b, "commit -m mine")
    assert committed(world) == menu(d6="BBB", d9="nine")


def test_staged_lines_go_too(world, pair):
    a = pair[0]
    a.write("new.py")
    a.bash("rm README.md")
    world.ok("git add -A")
    dibs(a, "undo --mine")
    assert (status(world), committed(world, revision="")) == (["M  menu.txt"], menu(d6="BBB"))


def test_an_agent_undoes_only_its_own_or_an_ended_actors(world, pair):
    a, b = pair
    world.put(TOKEN, "the person's\n")
    other, before = name(a), state(world)
    assert "still at work" in dibs(b, f"undo {other} --yes", 2)
    assert "still at work" in dibs(b, f"undo --mine --with {other}", 2)
    assert "the person's" in dibs(b, "undo person", 2)
    assert "say whose lines" in dibs(b, "undo", 1)
    assert state(world) == before
    a.end()
    assert json.loads(dibs(b, f"undo {other} --json"))["paths"] == [MENU_FILE]
    assert world.text(MENU_FILE) == menu(d6="BBB")


def test_entangled_lines_and_claimed_files_are_not_undone(world, pair):
    a, b = pair
    dibs(b, "claim menu.txt")
    assert "is claimed by" in dibs(a, "undo --mine", 2)
    b.edit(MENU_FILE, "AAA\n", "AAA with rice\n")
    assert "AAA with rice" in dibs(Person(world), f"undo {name(a)}", 2)
    dibs(Person(world), f"undo {name(a)} --with {name(b)}")
    assert world.text(MENU_FILE) == MENU


def test_since_goes_back_to_the_agents_earlier_lines(world, pair):
    a, b = pair
    a.edit(MENU_FILE, "dish 10\n", "ten\nkept\n")
    a.write("early.py", "first\n")
    time.sleep(0.1)
    instant = datetime.now().isoformat()
    time.sleep(0.1)
    a.edit(MENU_FILE, "AAA\n", "AAA with rice\n")
    a.edit(MENU_FILE, "kept\n", "")
    a.edit(MENU_FILE, "dish 20\n", "")
    a.write("early.py", "second\n")
    a.write("late.py")
    b.edit(MENU_FILE, "dish 25\n", "late\n")
    dibs(a, f"undo --mine --since {instant}")
    assert world.text(MENU_FILE) == menu(d5="AAA", d6="BBB", d10="ten\nkept", d25="late")
    assert (status(world), world.text("early.py")) == ([" M menu.txt", "?? early.py"], "first\n")
    dibs(a, "commit -m early")
    assert committed(world) == menu(d5="AAA", d10="ten\nkept")


@pytest.mark.parametrize(
    ("command", "order"),
    [("rm menu.txt", "ab"), ("sed -i /BBB/d menu.txt", "ab"), ("sed -i /BBB/d menu.txt", "ba")],
)
def test_what_an_agent_had_overwritten_comes_back_unless_that_was_undone_too(world, pair, command, order):
    a, b = pair
    a.read(MENU_FILE)
    a.shell(command)
    if order == "ba":
        dibs(b, "undo --mine")
        dibs(a, "undo --mine")
    else:
        dibs(a, "undo --mine")
        assert world.text(MENU_FILE) == menu(d6="BBB")
        dibs(b, "undo --mine")
    assert status(world) == []


def test_a_committed_deletion_of_anothers_line_stays(world, pair):
    a, b = pair
    dibs(b, "commit -m added")
    b.edit(MENU_FILE, "dish 20\n", "more\n")
    a.edit(MENU_FILE, "BBB\n", "")
    dibs(a, "commit -m deleted")
    a.edit(MENU_FILE, "dish 1\n", "one\n")
    dibs(a, "undo --mine")
    assert world.text(MENU_FILE) == menu(d5="AAA", d20="more").replace("dish 6\n", "")


def test_whoever_makes_an_undone_change_again_is_its_author(world, pair):
    a, b = pair
    dibs(a, "undo --mine")
    b.shell("sed -i 's/dish 5$/AAA/' menu.txt")
    dibs(b, "commit -m mine")
    assert status(world) == []


def test_restore_by_name_takes_back_no_later_commit(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "committed")
    dibs(a, "commit -m a")
    a.edit(MENU_FILE, "dish 5\n", "lost\n")
    world.ok("git checkout -q menu.txt")
    b.edit(TOKEN, "three", "later")
    b.edit(MENU_FILE, "dish 20\n", "later\n")
    dibs(b, "commit -m b")
    assert f"Left {TOKEN} alone" in dibs(Person(world), f"restore --by {name(a)} --yes")
    assert (status(world), world.text(MENU_FILE)) == ([" M menu.txt"], menu(d5="lost", d20="later"))


def test_restore_by_name_first_says_whose_newer_lines_it_takes_out(world, agent):
    a, b, earlier = agent(), agent(), agent()
    earlier.edit(TOKEN, "two", "earlier")
    a.edit(TOKEN, "one", "mine")
    a.edit(MENU_FILE, "dish 5\n", "mine\n")
    b.edit(TOKEN, "three", "newer")
    said = dibs(Person(world), f"restore --by {name(a)} --dry-run")
    assert [line for line in said.splitlines() if "takes out" in line] == [
        f"In {TOKEN} this takes out newer changes by {name(b)}."
    ]


def test_restore_by_name_leaves_an_unmerged_file_alone(world, agent):
    world.ok(f"git switch -qc side && echo side > {TOKEN} && git commit -qam side && git switch -q main")
    a = agent()
    a.write(TOKEN, TEXT + "four\n")
    dibs(a, "commit -m a")
    world.exits(1, "git merge side")
    assert "it is unmerged" in dibs(Person(world), f"restore --by {name(a)} --yes")
    assert "<<<<<<<" in world.text(TOKEN)
