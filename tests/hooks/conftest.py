"""With ``--all``, each test with an ``agent`` runs again with a server that answers its hooks."""

import inspect
from functools import partial

import pytest

from tests.support.agent import SpawnedAgent
from tests.support.servers import ServedAgent
from tests.support.suites import full
from tests.support.warm import warm_agent


@pytest.fixture(params=["alone", full("spawned"), full("warm")])
def start(request, world):
    """Starts a session whose hooks take each route in turn."""
    if request.param == "warm":
        return lambda cwd=None, **env: warm_agent(world, cwd, **env)
    if request.param == "spawned":
        return partial(world.agent, kind=SpawnedAgent)
    return world.agent


def pytest_generate_tests(metafunc):
    if "agent" in metafunc.fixturenames:
        patches = "monkeypatch" in inspect.signature(metafunc.function).parameters  # no server would see that
        metafunc.parametrize("agent", ["alone"] if patches else ["alone", full("served")], indirect=True)


@pytest.fixture
def agent(request, world):
    """Starts a session."""
    if request.param == "alone":
        yield world.agent
        return
    server = request.getfixturevalue("shared_server")
    with server.listed_for(world.repo):  # where the commit hook finds it too
        yield lambda cwd=None: world.agent(cwd, partial(ServedAgent, server=server))


@pytest.fixture(autouse=True)
def no_hook_broke(request, world):
    """A hook that crashes lets everything through, so a test of what is allowed would pass by accident."""
    yield
    if not request.node.get_closest_marker("breaks_the_hook"):
        assert world.faults() == []
