"""Git's own folder, and the locks in it."""

import pytest

from tests.support.world import eventually


@pytest.mark.parametrize("command", ["rm -rf .git", "rm -rf .git/*", "mv .git ../old", "rm -rf $PWD"])
def test_the_repository_is_not_removed(world, agent, command):
    a = agent()
    assert a.bash(command).blocked
    assert a.bash(command).blocked
    assert not a.bash("git checkout -q --orphan fresh").blocked


def test_a_scratch_clone_and_gits_leftovers_may_go(world, agent):
    a = agent()
    a.bash("git clone -q . ../scratch && git clone -q . template")
    a.write("../scratch/notes.txt")
    for command in ("rm -rf template/.git", "rm -rf ../scratch", "rm -rf .git/rebase-merge .git/hooks"):
        assert not a.bash(command).blocked, command


def test_a_lock_may_go_once_the_command_that_made_it_has_ended(world, agent):
    a, b = agent(), agent()
    _, call = a.begin("Bash", command="git commit --allow-empty -m x")
    world.put(".git/index.lock", "")
    assert "is not stale" in b.bash("rm -f .git/index.lock").text
    a.finish(call)
    assert not b.bash("rm -f .git/index.lock").blocked


def test_the_persons_running_git_keeps_its_lock(world, agent):
    world.put("README.md", "changed\n")
    editor = "until [ -e ../go ]; do sleep 0.02; done; echo message >"
    commit = world.start("git commit -qa", GIT_EDITOR=editor)
    eventually((world.repo / ".git/index.lock").exists)
    refusal = agent().bash("rm .git/index.lock")
    world.put("../go", "")
    assert commit.wait(20) == 0
    assert refusal.blocked
    assert "process" in refusal.text
