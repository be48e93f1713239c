"""The setting ``shared``, and checking a resource by its bare name."""

import pytest

from tests.support.branches import run
from tests.support.world import TOKEN


@pytest.fixture
def shared(world):
    world.put(".dibs/config.json", '{"shared": ["README.md", "changes", "docs/*.md"]}')


def test_no_claim_holds_a_shared_file_but_the_guard_does(world, shared):
    world.ok("dibs hook install pre-commit && dibs claim '**' --agent alice")
    a, b = (world.agent() for _ in range(2))
    assert a.edit("README.md").text + a.write("changes/new/a.txt").text == ""
    assert a.edit(TOKEN).blocked
    assert "have not seen" in b.write("README.md").text
    assert run(a, "dibs check README.md changes && git commit -qm mine README.md") == ""


def test_claims_do_not_conflict_over_shared_files_alone(world, shared):
    assert "No claim holds README.md" in world.ok(
        "dibs claim README.md src changes 'docs/*.md' --agent alice"
    )
    world.ok("dibs claim README.md app changes/a.txt docs --agent bob")
    assert "README.md, src" in world.exits(2, f"dibs claim README.md {TOKEN} --agent cy")


def test_the_setting_takes_several_patterns(world):
    assert world.json("dibs config shared CHANGELOG.md news --json") == {"shared": ["CHANGELOG.md", "news"]}


def test_a_path_is_taken_as_it_was_typed_and_a_list_with_commas_is_refused(world):
    world.ok(f"cd docs && dibs config shared ./guide.md ../README.md {world.repo}/src/NEWS /CHANGES")
    assert world.json("dibs config shared --json")["shared"] == [
        "docs/guide.md",
        "README.md",
        "src/NEWS",
        "/CHANGES",
    ]
    assert "not commas" in world.exits(1, "dibs config shared README.md,NEWS")
    world.put(".dibs/config.json", '{"shared": ["./README.md"]}')
    world.ok("dibs claim '**' --agent alice && dibs check README.md --agent bob")


def test_a_held_resource_is_never_called_free(world):
    world.ok("dibs claim --resource test-db --agent alice")
    assert "resource test-db" in world.exits(2, "dibs check test-db --agent bob", world.repo / "src")
    assert "FREE" not in world.ok("dibs check test-db --agent alice")
