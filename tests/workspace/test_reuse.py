"""What a long-lived process remembers of a workspace never outlives its files."""

import time

import pytest

from dibs.errors import DibsError
from dibs.workspace import Workspace


def test_settings_apply_at_once_however_fast_they_change(world):
    for number in range(1, 60):
        world.put(".dibs/config.json", f'{{"ttl": "{number % 9 + 1}m"}}')
        time.sleep(0.03 * (number % 20 == 0))  # now and then, long enough to be remembered
        assert Workspace.open(str(world.repo)).settings.ttl == f"{number % 9 + 1}m"
    world.ok("rm -r .dibs")
    assert Workspace.open(str(world.repo)).settings.ttl == "30m"


def test_a_linked_worktree_follows_its_repository_when_that_moves(world):
    linked = str(world.worktree())
    time.sleep(0.05)
    assert Workspace.open(linked).state == str(world.state)
    world.repo.rename(world.root / "moved")
    with pytest.raises(DibsError, match="git worktree repair"):
        Workspace.open(linked)
    world.ok("git worktree repair", world.root / "moved")
    assert Workspace.open(linked).state == str(world.root / "moved/.git/dibs")
