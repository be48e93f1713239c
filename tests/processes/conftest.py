import pytest

from tests.support.processes import Neighbours


@pytest.fixture
def two(world):
    return Neighbours(world)
