import pytest

from tests.support.postgres import link, postgres, url

__all__ = ["link", "postgres", "url"]


@pytest.fixture
def clone(world):
    """Makes another clone of the world's repository, which stands for another machine."""

    def make(name="far", flags=""):
        world.ok(f"git clone -q {flags} 'file://{world.repo}' ../{name}")
        return world.root / name

    return make


@pytest.fixture
def far(world, clone, url):
    """A second clone. Both have joined the team."""
    made = clone()
    for folder in (world.repo, made):
        world.ok(f"dibs team join {url}", folder)
    return made
