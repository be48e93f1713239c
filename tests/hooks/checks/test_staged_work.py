"""The commit hook keeps scripts from sweeping up a live agent's lines, and tells a person who does."""

import pytest

from tests.support.world import TOKEN, opaque

GUIDE = "docs/guide.md"


@pytest.fixture(autouse=True)
def installed(world):
    world.ok("dibs hook install pre-commit")


@pytest.mark.parametrize("commit", ["git add -A && git commit -qm all", "git commit -qam all"])
def test_a_stop_hook_or_a_script_is_refused_and_the_advice_works(world, agent, commit):
    a, b = agent(), agent()
    a.edit(TOKEN, "two", "half done")
    b.edit(GUIDE)
    for done in (world.sh(commit, **b.env), b.shell(opaque(commit))):
        assert TOKEN in done.stderr
    assert b.shell("dibs commit -m guide").returncode == 0
    assert world.ok("git show --name-only --format=").split() == [GUIDE]
    assert "half done" in world.text(TOKEN)


def test_a_person_is_told_and_so_is_the_author(world, agent):
    a = agent()
    a.edit(TOKEN, "two", "half done")
    done = world.sh("git commit -qam all")
    assert done.returncode == 0
    assert TOKEN in a.event("Stop").text
    assert a.label in done.stderr


def test_a_commit_without_a_live_neighbours_lines_hears_nothing(world, agent):
    a, b, gone = agent(), agent(), agent()
    b.edit(TOKEN, "one", "mine")
    b.shell(f"git add {TOKEN}")
    a.edit(TOKEN, "three", "unstaged")
    gone.edit(GUIDE)
    gone.end()
    done = b.shell(opaque(f"git add {GUIDE} && git commit -qm mine"))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_commit_that_was_refused_once_and_repeated_is_not_refused_again(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "three", "theirs")
    b.edit(TOKEN, "one", "mine")
    command = f"git add {TOKEN} && git commit -qm both"
    assert b.bash(command).blocked
    assert b.shell(command).returncode == 0
