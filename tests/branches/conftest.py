import pytest

from tests.hooks.conftest import no_hook_broke  # noqa: F401
from tests.support.agent import InProcessAgent
from tests.support.branches import add_origin


@pytest.fixture
def agent(world):
    """Starts a session whose hook is called as a function."""
    return lambda cwd=None: world.agent(cwd, InProcessAgent)


@pytest.fixture
def origin(world):
    add_origin(world)
