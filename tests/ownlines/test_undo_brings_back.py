"""``dibs undo`` brings back what an agent overwrote, and one file that it cannot undo does not stop the rest."""

import json
import os
import random
import re
from itertools import product

import pytest

from tests.ownlines.menu import MENU, MENU_FILE, Person, committed, dibs, menu, name, state, status
from tests.support.world import TEXT, TOKEN, opaque

PERSONS = menu(d3="three\nand more", d9="").replace("dish 8\n\n", "dish 8\n") + "\nMY PARAGRAPH\n"


def insist(agent, command):
    """A command that is refused once passes when it is repeated."""
    if agent.bash(command).blocked:
        agent.shell(command)


def overwrite(agent, file, content):
    agent.read(file)
    assert not agent.write(file, content).blocked


OVERWRITES = [
    "git show HEAD:menu.txt > menu.txt",
    "git checkout menu.txt",
    "sed -i -e 's/and more/and more rice/' -e /PARAGRAPH/d menu.txt",
    "sed -i 's/^dish 8$/&\\ndish 9/' menu.txt",
]
WIPES = ["echo rewritten > menu.txt", "rm menu.txt", "git reset -q --hard"]


@pytest.mark.parametrize(
    ("how", "neighbour"), [*product(WIPES, [""]), *product(OVERWRITES, ["", "edits", "commits"])]
)
def test_the_persons_lines_come_back(world, agent, how, neighbour):
    world.put(MENU_FILE, PERSONS)
    a, b = agent(), agent()
    a.read(MENU_FILE)
    insist(a, how)
    if neighbour:
        b.edit(MENU_FILE, "dish 20\n", "BBB\n")
    if neighbour == "commits":
        dibs(b, "commit -m mine")
    dibs(a, "undo --mine")
    assert world.text(MENU_FILE) == (PERSONS.replace("dish 20\n", "BBB\n") if neighbour else PERSONS)
    assert "nothing to undo" in dibs(a, "undo --mine", 1)
    assert "+MY PARAGRAPH" in dibs(Person(world), "diff")


@pytest.mark.parametrize("data", [b"MY DRAFT\n", b"", b"bin\0ary"])
@pytest.mark.parametrize("how", ["rm draft", "echo other > draft", "mv draft moved", "git clean -fq"])
def test_the_persons_new_file_comes_back_as_private_as_it_was(world, agent, data, how):
    (file := world.put("draft", data)).chmod(0o600)
    a = agent()
    insist(a, how)
    dibs(a, "undo --mine")
    assert (status(world), file.read_bytes(), file.stat().st_mode & 0o777) == (["?? draft"], data, 0o600)


def test_an_ignored_file_comes_back(world, agent):
    world.put(".git/info/exclude", ".env\n")
    world.put(".env", "KEY=1\n")
    a = agent()
    assert a.write(".env", "OTHER=2\n").blocked
    overwrite(a, ".env", "OTHER=2\n")
    dibs(a, "undo --mine .env")
    assert world.text(".env") == "KEY=1\n"


def test_a_replacement_that_was_reformatted_and_then_committed_stays(world, agent):
    a = agent()
    for text in ("top = 1\n", "top = 1\nold = 'x'\n"):
        world.put("m.py", text)
        a.bash("make test")
        world.ok("git add m.py && git commit -qm old")
    world.put("m.py", 'top = 1\nold = "x"\n')
    a.edit("m.py", 'old = "x"', "new = 'y'")
    world.put("m.py", 'top = 1\nnew = "y"\n')
    a.read("m.py")
    world.ok("git commit -qam new")
    a.edit("README.md")
    dibs(a, "undo --mine")
    assert status(world) == []


def test_a_file_that_the_person_had_deleted_goes_again(world, agent):
    a = agent()
    (world.repo / TOKEN).unlink()
    insist(a, f"echo again > {TOKEN}")
    dibs(a, "undo --mine")
    assert status(world) == [f" D {TOKEN}"]


def test_a_line_written_over_a_neighbours_gives_way_to_it_in_the_index_too(world, pair):
    a, b = pair
    b.edit(MENU_FILE, "AAA\n", "AAA with rice\n")
    world.ok("git add -A")
    dibs(b, "undo --mine")
    assert world.text(MENU_FILE) == menu(d5="AAA")
    assert "rice" not in committed(world, revision="")
    dibs(a, "commit -m mine")
    assert committed(world) == menu(d5="AAA")


@pytest.mark.parametrize(
    "how",
    [
        "git stash -q",
        "git switch -qc side && git commit -qam side && git switch -q main",
        "git commit -qam all",
    ],
)
def test_what_git_has_kept_does_not_come_back(world, agent, how):
    world.put(MENU_FILE, MENU + "MY PARAGRAPH\n")
    a = agent()
    insist(a, how)
    a.shell("sed -i /PARAGRAPH/d menu.txt && git commit -q --allow-empty -am deleted")
    a.edit(TOKEN)
    dibs(a, "undo --mine")
    assert status(world) == []


def test_what_the_agent_has_replaced_and_committed_stays_replaced(world, agent):
    world.put(MENU_FILE, MENU + "MY PARAGRAPH\n")
    a = agent()
    overwrite(a, MENU_FILE, MENU + "something else\n")
    dibs(a, "commit -m replaced")
    a.edit(MENU_FILE, "dish 1\n", "one\n")
    dibs(a, "undo --mine")
    assert status(world) == []


def test_what_the_person_has_typed_again_is_not_doubled(world, agent):
    world.put(MENU_FILE, MENU + "MY PARAGRAPH\n")
    a = agent()
    overwrite(a, MENU_FILE, menu(d1="one"))
    world.put(MENU_FILE, menu(d1="one") + "MY PARAGRAPH\n")
    dibs(a, "undo --mine")
    assert world.text(MENU_FILE) == MENU + "MY PARAGRAPH\n"


def test_an_undo_that_was_reversed_can_be_done_again(world, agent):
    world.put(MENU_FILE, PERSONS)
    a = agent()
    overwrite(a, MENU_FILE, "rewritten\n")
    world.ok(json.loads(dibs(a, "undo --mine --json"))["reverse"])
    dibs(a, "undo --mine")
    assert world.text(MENU_FILE) == PERSONS


@pytest.mark.parametrize(
    "how", ["rm README.md && mkdir README.md && echo x > README.md/index.md", "rm -r docs && echo x > docs"]
)
def test_a_file_that_became_a_folder_or_the_reverse_is_undone_and_redone(world, agent, how):
    a = agent()
    a.shell(how)
    before = status(world)
    reverse = json.loads(dibs(a, "undo --mine --json"))["reverse"]
    assert status(world) == []
    world.ok(reverse)
    assert status(world) == before


def test_restore_keeps_what_is_in_its_way(world, agent):
    a = agent()
    a.write("notes", "first\n")
    version = world.json("dibs history notes --json")[0]["id"]
    world.ok("rm notes && mkdir notes && echo second > notes/more")
    kept = re.search(r"Removed .*notes/more.* version (\w+)", world.ok(f"dibs restore {version}"))[1]
    assert (world.text("notes"), world.ok(f"dibs history show {kept}")) == ("first\n", "second\n")


def test_a_restored_private_file_is_private(world, agent):
    (file := world.put("key", "PRIVATE\n")).chmod(0o600)
    agent().shell(opaque("rm key && echo public > key"))
    world.ok(f"dibs restore {world.json('dibs history key --json')[-1]['id']}")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("PRIVATE\n", 0o600)


def test_files_that_cannot_be_undone_are_named_and_the_rest_is_undone(world, pair):
    a, b = pair
    a.edit(TOKEN)
    a.edit("docs/guide.md")
    a.shell("rm README.md")
    b.shell("mkdir README.md && echo x > README.md/theirs")
    b.edit(MENU_FILE, "AAA\n", "AAA with rice\n")
    dibs(b, "claim docs")
    before = state(world)
    assert "Left README.md as it is" in dibs(a, "undo --mine --dry-run")
    assert state(world) == before
    left_out = json.loads(dibs(a, "undo --mine --json", 2))["left_out"]
    assert sorted(left_out) == ["README.md", "docs/guide.md", MENU_FILE]
    assert world.text(TOKEN) == TEXT
    dibs(Person(world), f"undo {name(a)} {MENU_FILE} " + re.search("`(--with .*)`", left_out[MENU_FILE])[1])
    assert world.text(MENU_FILE) == MENU


def test_large_files_are_undone_and_redone(world, agent):
    old, new = os.urandom(6_000_000), os.urandom(6_000_001)
    world.put("changed.bin", old)
    world.put("deleted.bin", old)
    world.put("../new", new)
    world.ok("git add -A && git commit -qm large")
    a = agent()
    a.shell("cp ../new changed.bin; cp ../new added.bin; rm deleted.bin; git add added.bin")
    reverse = json.loads(dibs(a, "undo --mine --json"))["reverse"]
    assert status(world) == []
    world.ok(reverse)
    assert [each.read_bytes() == new for each in world.repo.glob("*.bin")] == [True, True]


@pytest.mark.full
def test_a_file_of_one_and_a_half_gigabytes_is_named_under_a_cap_of_one(world, agent):
    a = agent()
    a.edit(TOKEN)
    a.shell("python3 -c \"open('model.bin', 'wb').truncate(1_500_000_000)\"")
    said = world.exits(2, f"ulimit -v 1000000; dibs undo {name(a)}")
    assert "Left model.bin as it is: it is over 100 MB" in said
    assert status(world) == ["?? model.bin"]


def edited(text, chance, word):
    """With a few lines deleted, reworded, moved or added. Some of those look like others."""
    lines = text.splitlines(keepends=True)
    for number in range(chance.randint(1, 4)):
        at, how = chance.randrange(len(lines)), chance.choice(["delete", "reword", "move", "add"])
        if how == "delete":
            del lines[at : at + chance.randint(1, 2)]
        elif how == "reword":
            lines[at] = f"{lines[at].rstrip()} {word}\n"
        elif how == "move":
            lines.insert(chance.randrange(len(lines)), lines.pop(at))
        else:
            lines[at:at] = chance.sample([f"{word} {number}\n", "\n", "end\n", "dish 1\n"], 2)
    return "".join(lines)


@pytest.mark.parametrize("seed", range(int(os.environ.get("PYTEST_SEEDS", 4))))
def test_undoing_the_last_writer_gives_the_file_as_it_found_it(world, agent, seed):
    chance = random.Random(seed)
    world.put(MENU_FILE, start := "".join(f"dish {number}\n\nend\n" for number in range(6)))
    world.ok("git commit -qam repeated")
    a, b = agent(), agent()
    world.put(MENU_FILE, edited(start, chance, "person"))
    overwrite(b, MENU_FILE, found := edited(world.text(MENU_FILE), chance, "neighbour"))
    for word in ("first", "second"):
        overwrite(a, MENU_FILE, edited(world.text(MENU_FILE), chance, word))
    dibs(a, "undo --mine")
    assert world.text(MENU_FILE) == found
    assert "nothing to undo" in dibs(a, "undo --mine", 1)
