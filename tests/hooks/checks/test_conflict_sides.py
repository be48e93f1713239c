"""Taking one side of a conflict whole."""

import re

import pytest

from tests.support.world import opaque

MENU = "".join(f"dish {number}\n" for number in range(30))


def commit(agent, name, **dishes):
    text = MENU
    for old, new in dishes.items():
        text = text.replace(f"dish {old[1:]}\n", f"{new}\n")
    agent.write(name, text)
    agent.shell(f"git commit -qam {name}")


def conflicting(world, agent, name="menu.txt", theirs=None, ours=None, command="git merge main"):
    world.put(name, MENU)
    world.ok("git add -A && git commit -qm menu")
    a, b = agent(), agent(world.worktree())
    commit(a, name, n2="soup", **theirs or {})
    commit(b, name, n2="salad", **ours or {})
    assert b.shell(command).returncode
    return a, b


@pytest.mark.parametrize(
    "taking", ["git checkout --ours menu.txt", "git restore --ours .", "git checkout HEAD -- menu.txt"]
)
def test_dropping_a_neighbours_clean_lines_is_refused_once_and_it_is_told(world, agent, taking):
    a, b = conflicting(world, agent, theirs={"n25": "walrus"})
    assert a.label in b.bash(taking).text
    assert not b.bash(taking).blocked
    assert not b.bash("git add menu.txt && git commit -q --no-edit").blocked
    assert "took back lines of your commit" in a.event("Stop").text


def test_in_a_rebase_the_sides_are_the_other_way_round(world, agent):
    _, b = conflicting(
        world, agent, theirs={"n25": "walrus"}, ours={"n9": "otter"}, command="git rebase main"
    )
    assert b.bash("git checkout --theirs menu.txt").blocked
    assert not b.bash("git checkout --ours menu.txt").blocked


def test_a_side_that_a_script_took_is_noticed_when_it_is_staged_and_the_advice_works(world, agent):
    _, b = conflicting(world, agent, theirs={"n25": "walrus"})
    b.bash(opaque("git checkout --ours menu.txt"))
    refusal = b.bash("git add menu.txt")
    b.shell(re.search(r"`(git checkout -m .*?)`", refusal.text)[1])
    b.shell("sed -i '/^[<=>]/d' menu.txt && git commit -qa --no-edit")
    assert "walrus" in world.ok("git show HEAD:menu.txt", b.cwd)


def test_the_commit_hook_stops_a_script_once(world, agent):
    world.ok("dibs hook install pre-commit")
    _, b = conflicting(world, agent, theirs={"n25": "walrus"})
    script = opaque("git checkout --ours menu.txt; git commit -qa --no-edit")
    assert "merged cleanly" in b.shell(script).stderr
    assert b.shell(script).returncode == 0


@pytest.mark.parametrize(
    ("name", "theirs", "ours", "side"),
    [
        ("menu.txt", None, None, "ours"),
        ("menu.txt", None, {"n25": "walrus"}, "theirs"),
        ("menu.txt", {"n25": "walrus"}, None, "theirs"),
        ("uv.lock", {"n25": "walrus"}, None, "ours"),
    ],
)
def test_a_side_may_be_taken_if_no_other_loses_clean_lines(world, agent, name, theirs, ours, side):
    _, b = conflicting(world, agent, name, theirs, ours)
    assert (
        b.shell(f"git checkout --{side} {name} && git add {name} && git commit -q --no-edit").returncode == 0
    )
