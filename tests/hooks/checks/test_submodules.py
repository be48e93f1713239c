"""A submodule has a store of its own, yet to people and agents it is part of one checkout."""

import pytest

from tests.support.world import TEXT, TOKEN

INNER = f"lib/{TOKEN}"


@pytest.fixture
def lib(world):
    world.ok("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib lib")
    return world.repo / "lib"


@pytest.mark.parametrize("relaxing", ["dibs pause 15m", "dibs config mode warn"])
def test_a_pause_covers_the_submodules(world, agent, lib, relaxing):
    world.ok("dibs claim lib --agent alice")
    assert agent().edit(INNER).blocked
    world.ok(relaxing)
    assert "Warning only" in agent().edit(INNER).text


@pytest.mark.parametrize("what", ["", "lib", "lib/src", INNER, "'**/*.py'", "alice"])
def test_force_reaches_into_a_submodule(world, lib, what):
    world.ok("dibs claim src --agent alice", lib)
    world.exits(2, f"dibs release --force src docs lib/docs bob; dibs check {INNER}")
    world.ok(f"dibs release --force {what} && dibs check {INNER}")


def test_force_in_a_submodule_frees_only_what_it_names_of_the_checkouts(world, lib):
    world.ok("dibs claim src --agent alice && dibs claim lib/src --agent alice")
    world.exits(2, "dibs release --force; dibs check src", lib)
    world.ok("dibs release --force src && dibs check src", lib)
    world.exits(2, "dibs check src")


def test_the_way_back_that_an_author_is_given_works_from_the_checkout(world, agent, lib):
    a, b = agent(), agent()
    a.edit(INNER)
    assert [b.write(INNER, TEXT).blocked for _ in range(2)] == [True, False]
    heard = a.edit("README.md").text
    assert f"your change to {INNER}" in heard
    world.ok("dibs claim lib --agent alice")
    world.exits(2, heard.split("`")[1])
    assert f"Restored {INNER}." in world.ok("dibs release --agent alice && " + heard.split("`")[1])
    assert (world.text(INNER), world.text(TOKEN)) == ("one\n2\nthree\n", TEXT)
    assert len(world.json(f"dibs history {INNER} --json")) == 4


def test_a_commit_in_a_submodule_meets_the_claims_of_its_checkout(world, lib):
    world.ok("dibs claim lib/src docs --agent alice && dibs claim lib/README.md")
    world.ok(
        "dibs hook install pre-commit && echo x | tee -a docs/guide.md README.md && git commit -am x", lib
    )
    assert f"{INNER} is claimed by alice" in world.exits(1, f"echo x >> {TOKEN}; git commit -am x", lib)
    world.ok("git commit -am x", lib, DIBS_AGENT="alice")


def test_status_and_doctor_in_a_submodule_show_the_checkouts_pause(world, lib):
    world.ok("dibs hook install pre-commit && dibs doctor", lib)
    world.ok("dibs pause 15m")
    assert not world.json("dibs status --json", lib)["enforcing"]
    assert f"only warns in {world.repo}" in world.exits(1, "dibs doctor", lib)


def test_a_clone_that_merely_lies_in_another_repository_keeps_its_own_overrides(world, agent):
    world.ok("git clone -q . apart && dibs claim docs --agent alice && dibs pause 15m")
    apart = world.repo / "apart"
    world.ok("dibs claim src --agent alice", apart)
    assert agent(apart).edit(TOKEN).blocked
    world.ok("dibs release --force alice", apart)
    world.exits(2, "dibs check docs")
