"""``dibs merge``, which lands a refused write."""

import json
import re

import pytest

from tests.ownlines.menu import MENU, MENU_FILE, committed, dibs, menu, news


def refused(agent, change, write):
    a, b = agent(), agent()
    a.read(MENU_FILE)
    b.edit(MENU_FILE, *change)
    refusal = a.write(MENU_FILE, write)
    assert refusal.blocked
    return a, b, refusal.text


def test_a_refused_write_lands_and_its_lines_are_the_writers(world, agent):
    a, b, refusal = refused(agent, ("dish 6\n", "BBB\n"), menu(d5="AAA"))
    assert f"`dibs merge {MENU_FILE}`" in refusal
    b.edit(MENU_FILE, "dish 20\n", "meanwhile\n")
    dibs(a, f"merge {MENU_FILE}")
    assert world.text(MENU_FILE) == menu(d5="AAA", d6="BBB", d20="meanwhile")
    assert news(b) == ""
    assert "no refused write" in dibs(a, f"merge {MENU_FILE}", 1)
    dibs(a, "commit -m mine")
    assert committed(world) == menu(d5="AAA")


def test_a_write_to_other_words_of_the_same_line_lands_and_commits_apart(world, agent):
    a, b, refusal = refused(agent, ("dish 6\n", "dish 6, soup\n"), menu(d6="salad, dish 6"))
    assert f"`dibs merge {MENU_FILE}`" in refusal
    dibs(a, f"merge {MENU_FILE}")
    assert world.text(MENU_FILE) == menu(d6="salad, dish 6, soup")
    dibs(a, "commit -m salad")
    assert committed(world) == menu(d6="salad, dish 6")
    dibs(b, "undo --mine")
    assert world.text(MENU_FILE) == menu(d6="salad, dish 6")


def test_different_words_at_one_place_are_shown(world, agent):
    a, _, _ = refused(agent, ("dish 6\n", 'dish 6, ["B"]\n'), menu(d6='dish 6, ["A"]'))
    assert '    | dish 6, ["B"]\n  yours:\n    | dish 6, ["A"]\n' in dibs(a, f"merge {MENU_FILE}", 2)
    assert world.text(MENU_FILE) == menu(d6='dish 6, ["B"]')


def test_a_conflict_is_not_offered_and_writes_nothing(world, agent):
    a, _, refusal = refused(agent, ("dish 6\n", "BBB\n"), menu(d1="fine", d6="AAA"))
    assert "dibs merge" not in refusal
    assert "menu.txt:7, in the file now:\n    | BBB\n  yours:\n    | AAA\n" in dibs(
        a, f"merge {MENU_FILE}", 2
    )
    assert json.loads(dibs(a, f"merge {MENU_FILE} --json", 2))["conflicts"][0]["yours"] == "AAA\n"
    assert world.text(MENU_FILE) == menu(d6="BBB")


def test_a_claim_made_since_keeps_the_merge_out(agent):
    a, b, _ = refused(agent, ("dish 6\n", "BBB\n"), menu(d5="AAA"))
    dibs(b, f"claim {MENU_FILE}")
    assert "is claimed by" in dibs(a, f"merge {MENU_FILE}", 2)
    assert "no refused write" in dibs(b, f"merge {MENU_FILE}", 1)


@pytest.mark.parametrize("file", ["a\tb.txt", "it's\n1.txt", "a\u202eb\\.txt"])
def test_the_advice_works_for_any_name(world, agent, file):
    world.put(file, MENU)
    world.ok("git add -A && git commit -qm odd")
    a, b = agent(), agent()
    a.read(file)
    b.edit(file, "dish 6\n", "BBB\n")
    advice = re.search(r"`(dibs merge[^`]*)`", a.write(file, menu(d20="AAA")).text)[1]
    a.shell(advice)
    assert world.text(file) == menu(d6="BBB", d20="AAA")
