"""Lines that change hands, and the guards that lead to own lines."""

import re

import pytest

from tests.ownlines.menu import MENU_FILE, committed, dibs, menu, name, status
from tests.support.world import TOKEN


def test_an_ended_actors_lines_can_be_adopted(world, pair, agent):
    a, heir = pair[0], agent()
    a.edit(TOKEN)
    former = name(a)
    assert "still at work" in dibs(heir, f"adopt {former}", 2)
    a.crash()
    dibs(heir, f"adopt {former} {MENU_FILE}")
    dibs(heir, "commit -m adopted")
    assert committed(world) == menu(d5="AAA")
    assert status(world) == [" M menu.txt", f" M {TOKEN}"]


def test_a_handoff_passes_the_lines_under_the_claim(world, pair, agent):
    a, heir = pair[0], agent()
    a.edit(TOKEN)
    dibs(a, f"claim {MENU_FILE}")
    dibs(a, f"handoff {MENU_FILE} --to {name(heir)}")
    assert MENU_FILE not in dibs(a, "diff")
    dibs(heir, "commit -m handed")
    assert committed(world) == menu(d5="AAA")
    assert status(world) == [" M menu.txt", f" M {TOKEN}"]


@pytest.mark.parametrize("command", ["git add {} && git commit -qm x", "git commit -qm x {}"])
def test_committing_a_shared_file_by_name_leads_to_dibs_commit(world, pair, command):
    a = pair[0]
    a.edit(TOKEN)
    a.edit("README.md")
    refusal = a.bash(command.format(f"{MENU_FILE} {TOKEN}"))
    assert refusal.blocked
    dibs(a, re.search(r"dibs (commit -m[^`\n]*)", refusal.text)[1])
    assert committed(world) == menu(d5="AAA")
    assert status(world) == [" M README.md", " M menu.txt"]


def test_repeating_it_takes_the_whole_file(world, pair):
    assert [pair[0].bash("git commit -qm x menu.txt").blocked for _ in range(2)] == [True, False]
    assert status(world) == []


@pytest.mark.parametrize("command", ["git restore {}", "git checkout -- {}"])
def test_discarding_a_shared_file_leads_to_dibs_undo(world, pair, command):
    a = pair[0]
    a.edit(TOKEN)
    a.edit("README.md")
    refusal = a.bash(command.format(f"{MENU_FILE} {TOKEN}"))
    assert refusal.blocked
    dibs(a, re.search(r"dibs (undo --mine[^`\n]*)", refusal.text)[1])
    assert (status(world), world.text(MENU_FILE)) == ([" M README.md", " M menu.txt"], menu(d6="BBB"))
