"""A live author hears when its words go, by a neighbour's edit or by a host's own undo."""

import pytest

from tests.support.world import TEXT, TOKEN

BASE = "from ways import up\n\nfirst()\nlast()\n"
THEIRS = "from ways import up, down\n\nfirst()\nhalf_done(user, 2)\nlast()\n"


@pytest.fixture
def pair(world, agent):
    world.put(TOKEN, BASE)
    world.ok("git commit -qam base")
    author, editor = agent(), agent()
    author.write(TOKEN, THEIRS)
    editor.read(TOKEN)
    return author, editor


@pytest.mark.parametrize(
    ("old", "new", "hears"),
    [
        ("half_done(user, 2)\n", "", True),
        ("half_done(user, 2)", "pass", True),
        (", down", "", True),
        ("half_done", "finished", False),
        ("half_done(user, 2)", "half_done(\n    2,\n    user,\n)", False),
        ("first()\nhalf_done(user, 2)\n", "half_done(user, 2)\nfirst()\n", False),
        ("first()\n", "", False),
        ("up, ", "", False),
    ],
    ids=["deleted", "replaced", "a word", "renamed", "reordered", "moved", "another line", "another word"],
)
def test_an_edit(world, pair, old, new, hears):
    author, editor = pair
    assert editor.edit(TOKEN, old, new).text == ""
    told = author.read("README.md").text
    assert (TOKEN in told) is hears
    if hears:
        assert world.ok(told.split("`")[1]) == THEIRS


def test_committed_lines_are_anyones_to_delete(world, pair):
    author, editor = pair
    world.ok("git commit -qam done")
    editor.bash(f"sed -i /half_done/d {TOKEN}")
    assert author.read("README.md").text == ""


def test_the_author_hears_of_a_rewind_at_its_next_call(world, agent):
    rewound, author = agent(), agent()
    rewound.edit(TOKEN, "one", "AAA")
    author.edit(TOKEN, "three", "BBB")
    world.put(TOKEN, TEXT)
    told = author.read("README.md").text
    assert "undid your change" in told
    world.ok(told.split("`")[1])
    assert "BBB" in world.text(TOKEN)
