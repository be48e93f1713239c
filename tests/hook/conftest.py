import pytest

from tests.support.agent import InProcessAgent
from tests.support.warm import warm_agent


@pytest.fixture(params=["spawned", "warm"])
def start(request, world):
    """Starts a session whose hooks take one route or the other."""
    if request.param == "warm":
        return lambda cwd=None, **env: warm_agent(world, cwd, **env)
    return world.agent


@pytest.fixture
def agent(world):
    """Starts a session whose hook is called as a function, which is the same code and many times quicker."""
    return lambda cwd=None: world.agent(cwd, InProcessAgent)


@pytest.fixture(autouse=True)
def no_hook_broke(request, world):
    """A hook that crashes lets everything through, so a test of what is allowed would pass by accident."""
    yield
    if not request.node.get_closest_marker("breaks_the_hook"):
        assert world.faults() == []
