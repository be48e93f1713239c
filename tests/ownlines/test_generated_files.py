"""``dibs try --keep``, and generated files in a commit."""

import pytest

from dibs.textdiff import union
from tests.ownlines.menu import MENU_FILE, committed, dibs, menu, status

TYPES = "types.txt"
GENERATE = f"(echo '// @generated'; grep -v ^dish {MENU_FILE} | sed 's/^/type /') > {TYPES}"


def types(*names):
    return "// @generated\n" + "".join(f"type {name}\n" for name in names)


@pytest.fixture
def generator(world, agent):
    world.put("gen.sh", GENERATE)
    world.ok("sh gen.sh && git add -A && git commit -qm types")


def keep(agent, command="sh gen.sh", code=0):
    done = agent.shell(f"dibs try --keep -- {command}")
    assert done.returncode == code, done.stderr
    return done.stderr


def test_each_keeps_what_was_generated_from_its_own_lines(world, generator, pair):
    a, b = pair
    assert f"kept the changes to 1 file as yours: {TYPES}" in keep(a)
    keep(b)
    assert world.text(TYPES) == types("AAA", "BBB")
    dibs(b, "commit -m bbb")
    assert committed(world, TYPES) == types("BBB")
    dibs(a, "commit -m aaa")
    assert status(world) == []


def test_a_line_that_both_runs_write_is_in_either_commit(world, pair):
    _, b = pair
    for agent in pair:
        keep(agent, f"sh -c '(echo header; grep -v ^dish {MENU_FILE}) > {TYPES}'")
    assert world.text(TYPES) == "header\nAAA\nBBB\n"
    dibs(b, "commit -m bbb")
    assert committed(world, TYPES) == "header\nBBB\n"


def test_new_and_removed_files_and_modes_are_kept_even_if_the_command_commits(world, pair):
    keep(pair[0], "sh -c 'echo x > new; chmod +x new; rm README.md; git add -A; git commit -qm x'")
    dibs(pair[0], "commit -m mine")
    assert status(world) == [f" M {MENU_FILE}"]
    assert world.ok("git ls-tree HEAD new README.md | cut -c-6") == "100755\n"


def test_a_formatter_leaves_a_neighbours_line_alone(world, pair):
    assert "left as they are" in keep(pair[0], f"sed -i 's/dish 6/DISH 6/; s/dish 20/DISH 20/' {MENU_FILE}")
    assert world.text(MENU_FILE) == menu(d5="AAA", d6="BBB", d20="DISH 20")


def test_nothing_is_kept_of_a_failed_command_or_in_a_claimed_file(world, pair):
    a, b = pair
    assert "nothing was kept" in keep(a, "sh -c ': > README.md; exit 3'", 3)
    dibs(b, "claim README.md")
    assert "Nothing was kept" in keep(a, "python3 -c \"open('READ' + 'ME.md', 'w')\"", 2)
    assert status(world) == [f" M {MENU_FILE}"]


def test_a_file_generated_from_a_neighbours_lines_is_not_taken_unasked(world, generator, pair):
    a, b = pair
    b.bash("sh gen.sh")
    assert f"{TYPES}, from {MENU_FILE}, by {a.label}" in dibs(b, "commit -m bbb", 2)
    assert f"left out {TYPES}" in dibs(b, "commit -m bbb")
    assert committed(world, TYPES) == types()


@pytest.mark.parametrize(("way", "expected"), [("keep", ["BBB"]), ("name", ["AAA", "BBB"])])
def test_the_ways_on_from_that(world, generator, pair, way, expected):
    _, b = pair
    b.bash("sh gen.sh")
    refusal = dibs(b, "commit -m bbb", 2)
    assert "`dibs try --keep -- COMMAND`" in refusal
    assert f"`dibs commit -m MESSAGE . {TYPES}`" in refusal
    if way == "keep":
        keep(b)
    dibs(b, f"commit -m bbb {'' if way == 'keep' else f'. {TYPES}'}")
    assert committed(world, TYPES) == types(*expected)


def test_a_file_generated_from_own_lines_alone_is_committed(world, generator, agent):
    a, b = agent(), agent()
    a.edit("README.md", "two", "type something")
    b.edit(MENU_FILE, "dish 6\n", "BBB\n")
    b.bash("sh gen.sh")
    dibs(b, "commit -m bbb")
    assert committed(world, TYPES) == types("BBB")


def test_what_a_watcher_regenerated_is_named_and_can_be_made_ones_own(world, generator, pair):
    _, b = pair
    world.ok("sh gen.sh")
    assert f"left out the changes to {TYPES} that were generated from your lines" in dibs(b, "commit -m bbb")
    keep(b)
    dibs(b, "commit -m types")
    assert (committed(world, TYPES), world.text(TYPES)) == (types("BBB"), types("AAA", "BBB"))


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("ad", "abd", "acd", "abcd"),
        ("ad", "abcd", "acd", "abcd"),
        ("abd", "axd", "ayd", None),
        ("abc", "ac", "abxc", "axc"),
    ],
)
def test_insertions_at_one_place_all_stay(base, ours, theirs, merged):
    assert union.merge(base, ours, theirs) == (merged and list(merged))
