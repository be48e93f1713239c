import pytest

from dibs.git.repo import discover
from dibs.install import Site


@pytest.fixture
def site(world):
    return Site(discover(str(world.repo)), str(world.state))
