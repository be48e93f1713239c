import pytest

from dibs.git.repo import discover


@pytest.fixture
def repo(world):
    return discover(str(world.repo))


@pytest.fixture
def other(world):
    """A second worktree, on the branch ``other``."""
    world.ok("git worktree add -q ../other")
    return world.root / "other"
