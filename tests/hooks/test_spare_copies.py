"""Files that are too large or too many for the work log are kept all the same, or are said not to be."""

import re

import pytest

from dibs import limits
from tests.support.world import opaque


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, value in (("HISTORY_FILE_BYTES", 100), ("REPLACED_FILE_BYTES", 1000), ("UNTRACKED_FILES", 20)):
        monkeypatch.setattr(limits, name, value)


def offered(heard):
    return re.findall(r"`(dibs restore \w{8}[^`]*)`", heard)


@pytest.mark.parametrize("removal", [opaque("echo other > data.csv"), opaque("rm data.csv")])
def test_a_large_file_comes_back(world, removal):
    a, b = world.agent(), world.agent()
    a.write("data.csv", "row\n" * 50)
    b.bash(removal)
    world.ok(*offered(a.event("Stop").text))
    assert world.text("data.csv") == "row\n" * 50


def test_a_write_keeps_the_large_file_that_it_replaces(world):
    a = world.agent()
    world.put("data.csv", "row\n" * 50)
    for _ in range(2):
        a.write("data.csv", "header\n")
    assert 200 in [each["size"] for each in world.json("dibs history data.csv --json")]


def test_no_restore_is_offered_for_what_was_not_kept(world):
    a = world.agent()
    assert "Not kept" in a.bash(opaque("seq 1000 > all.txt; seq 3 > few.txt")).text
    world.ok("git clean -fq")
    heard = a.event("Stop").text
    assert "no copy of all.txt" in heard
    world.ok(*offered(heard))
    assert world.text("few.txt") == "1\n2\n3\n"


def test_no_restore_is_offered_for_what_has_been_pruned(world):
    a = world.agent()
    a.write("new.txt")
    world.ok("rm new.txt .git/dibs/history/versions.jsonl")
    heard = a.event("Stop").text
    assert "no copy of new.txt" in heard
    assert not offered(heard)


@pytest.mark.parametrize("draft", ["src/draft.py", "draft.py", "fixtures0/draft.py"])
@pytest.mark.parametrize("folders", [1, 30])
def test_a_draft_is_kept_beside_many_untracked_files(world, draft, folders):
    for number in range(300):
        world.put(f"fixtures{number % folders}/{number}.txt", "x\n")
    world.put(draft, "DRAFT\n")
    world.agent().bash(opaque(f"rm {draft}"))
    assert len(world.json(f"dibs history {draft} --json")) == 1


def test_many_untracked_files_are_kept_when_a_command_removes_them(world):
    for number in range(210):
        world.put(f"scans/{number}.txt", f"{number}\n")
    a = world.agent()
    assert world.json("dibs history --json") == []
    for _ in range(2):
        a.bash("git clean -fdq")
    assert world.json("dibs history scans/209.txt --json")


def test_a_command_that_is_too_deep_to_read_is_told_and_shows_in_doctor(world):
    heard = world.agent().bash("( " * 50 + "touch new" + " )" * 50)
    assert "not fully checked" in heard.text
    assert "not fully checked" in world.sh("dibs doctor").stdout
