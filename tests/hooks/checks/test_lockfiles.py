"""Discarding changes to a lockfile."""

import pytest


@pytest.fixture(autouse=True)
def lockfile(world):
    world.put("package-lock.json", "{}\n")
    world.ok("git add -A && git commit -qm lock")


def test_discarding_a_neighbours_is_refused_once_and_it_can_be_had_back(world, agent):
    a, b = agent(), agent()
    a.bash("echo left-pad > package-lock.json")
    assert [b.bash("git checkout -- package-lock.json").blocked for _ in range(2)] == [True, False]
    world.ok(a.event("Stop").text.split("`")[1])
    assert world.text("package-lock.json") == "left-pad\n"


def test_ones_own_may_be_discarded_and_anyones_made_again(agent):
    a, b = agent(), agent()
    a.bash("echo left-pad > package-lock.json")
    assert a.bash("git restore package-lock.json").text == ""
    a.bash("echo left-pad > package-lock.json")
    assert b.bash("echo right-pad > package-lock.json").text == ""
