import pytest

from tests.hooks.conftest import no_hook_broke  # noqa: F401
from tests.support.branches import add_origin


@pytest.fixture
def agent(world):
    """Starts a session."""
    return world.agent


@pytest.fixture
def origin(world):
    add_origin(world)
