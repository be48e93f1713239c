"""Commands that are typed in a superproject, and drop work inside a submodule."""

import pytest

from tests.support.world import opaque

INNER = "vendor/lib.py"


@pytest.fixture
def author(world, agent):
    world.ok(
        "git init -q -b main ../lib && cd ../lib && echo two > lib.py && git add . && git commit -qm lib"
    )
    world.ok("git -c protocol.file.allow=always submodule add -q ../lib vendor && git commit -qm vendor")
    author = agent()
    author.edit(INNER, "two", "walrus")
    return author


@pytest.mark.parametrize(
    "command",
    [
        "git reset --hard",
        "git reset --hard --recurse-submodules",
        "git -c submodule.recurse=true checkout -f",
        "git checkout --recurse-submodules -- .",
        "git restore --recurse-submodules README.md",
        "git restore --recurse-submodules vendor",
        "git submodule update --init",
        "git submodule update --force",
        "git submodule deinit -f --all",
        "git submodule foreach git status",
        "git submodule foreach --recursive 'git checkout -- .'",
        "rm -rf vendor",
    ],
)
def test_a_command_is_refused_just_if_git_would_drop_the_work(world, agent, author, command):
    refusal, _ = agent().begin("Bash", command=command)
    world.sh(command)
    is_dropped = not (world.repo / INNER).exists() or "walrus" not in world.text(INNER)
    assert refusal.blocked == is_dropped


def test_the_setting_makes_a_reset_recurse_and_the_advice_gets_on(world, agent, author):
    world.ok("git config submodule.recurse true")
    b = agent()
    assert "--no-recurse-submodules" in b.bash("git reset --hard").text
    assert not b.bash("git reset --hard --no-recurse-submodules").blocked
    assert "walrus" in world.text(INNER)


def test_what_a_script_undoes_there_is_told_to_both(agent, author):
    assert "lib.py" in agent().bash(opaque("git -C vendor checkout .")).text
    assert "lib.py" in author.event("Stop").text
