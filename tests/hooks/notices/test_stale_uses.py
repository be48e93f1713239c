"""An agent hears once that its lines use a definition which a live neighbour has changed."""

from unittest import mock

import pytest

from dibs.git import blobs
from dibs.ownlines.needs import sources
from dibs.worklog.storage import objects

UTIL = "def fetch_user(id):\n    return id\n\n\ndef other():\n    return 1\n"
PAGE = "from util import fetch_user\n\nfetch_user(1)\n"
CHANGES = [
    ("fetch_user", "load_user", "renamed fetch_user to load_user"),
    ("def fetch_user(id):\n    return id\n\n\n", "", "removed fetch_user"),
    ("(id)", "(db, id)", "changed the parameters of fetch_user to (db, id)"),
    ("(id)", "(id, *, db)", "changed the parameters of fetch_user to (id, *, db)"),
]


@pytest.fixture(autouse=True)
def project(world):
    world.put("util.py", UTIL)
    world.put("old.py", PAGE)
    world.ok("git add -A && git commit -qm util")
    yield
    assert world.faults() == []


def news(agent):
    return agent.read("README.md").text


@pytest.mark.parametrize(("old", "new", "what"), CHANGES)
def test_a_change_is_told_once_to_whoever_has_a_use(world, old, new, what):
    a, b = world.agent(), world.agent()
    b.write("page.py", PAGE)
    assert a.edit("util.py", old, new).text == ""
    heard = news(b)
    assert a.label in heard
    assert f"has {what} in util.py, and your page.py:1 uses fetch_user" in heard
    a.edit("util.py", "return 1", "return 2")
    assert b.edit("page.py", "(1)", "(2)").text + news(b) == ""


@pytest.mark.parametrize("new", ["(id, db=None)", "(id, *, db: dict[str, int] = {}, **more)"])
def test_a_new_optional_parameter_changes_no_call(world, new):
    a, b = world.agent(), world.agent()
    b.write("page.py", PAGE)
    a.edit("util.py", "(id)", new)
    assert news(b) == ""


def test_a_neighbours_versions_are_read_once_and_git_is_not_asked_for_pruned_ones(world):
    a = world.agent()
    a.edit("util.py", "return 1", "return 2")
    pruned = objects.content_id(world.text("util.py").encode())
    a.edit("util.py", "return 2", "return 3")
    objects.remove(str(world.repo / ".git/dibs"), pruned)
    b = world.agent()
    with mock.patch.object(blobs, "read", wraps=blobs.read) as read:
        b.write("page.py", PAGE)
    assert [call for call in read.call_args_list if pruned in call.args[1]] == []
    with mock.patch.object(sources, "names_of_text", wraps=sources.names_of_text) as parse:
        b.edit("page.py", "(1)", "(2)")
    assert parse.call_args_list == []
    a.edit("util.py", "fetch_user", "load_user")
    assert "renamed fetch_user to load_user" in news(b)


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_new_use_is_told_even_to_an_agent_that_started_later(world, is_elsewhere):
    world.agent().edit("util.py", "fetch_user", "load_user")
    b = world.agent(world.worktree() if is_elsewhere else None)
    heard = b.write("page.py", PAGE).text + news(b)
    assert "renamed fetch_user to load_user" in heard
    assert ("on branch main" in heard) == is_elsewhere


def test_a_use_in_the_same_file_of_another_worktree_is_told(world):
    a, b = world.agent(), world.agent(world.worktree())
    b.edit("util.py", "return 1", "return fetch_user(1)")
    a.bash("sed -i s/fetch_user/load_user/ util.py")
    assert "your util.py:6 uses fetch_user" in news(b)


def test_an_uncommitted_definition_counts_too(world):
    a, b = world.agent(), world.agent()
    a.write("text.py", "def slug(text):\n    return text\n")
    b.write("page.py", "import text\n\ntext.slug('x')\n")
    a.edit("text.py", "slug", "slugify")
    assert "renamed slug to slugify" in news(b)


@pytest.mark.parametrize(
    "change",
    [
        "sed -i 's/return id/return -id/' util.py",
        "sed -i s/fetch_user/load_user/ util.py page.py old.py",
        "sed -i 's/(id)/( id )/' util.py",
        "sed -i '1,2c from db import fetch_user' util.py",
        "sed -i 's/def other/def another/' util.py",
    ],
)
def test_nothing_is_said_if_the_use_still_works(world, change):
    a, b = world.agent(), world.agent()
    b.write("page.py", PAGE)
    a.bash(change)
    assert "uses" not in news(b)


def test_nothing_is_said_of_the_same_word_or_of_committed_lines(world):
    a, b = world.agent(), world.agent()
    b.write("page.py", "import util\n\n\ndef fetch_user():\n    return util.other()\n\n\nfetch_user()\n")
    b.edit("old.py", "(1)\n", "(1)\nprint()\n")
    a.edit("util.py", "fetch_user", "load_user")
    assert news(b) == ""


def test_an_agents_own_rename_is_not_laid_at_a_neighbours_door(world):
    a, b = world.agent(), world.agent()
    a.edit("util.py", "return 1", "return 2")
    b.edit("util.py", "fetch_user", "load_user")
    assert b.write("page.py", PAGE).text + news(b) == ""


def test_nothing_is_parsed_for_an_agent_alone_or_for_unrelated_files(world):
    with mock.patch.object(sources, "names_of_text", side_effect=AssertionError):
        a = world.agent()
        a.write("page.py", PAGE)
        a.edit("util.py", "fetch_user", "load_user")
        world.agent().write("menu.py", "DISHES = []\n")
