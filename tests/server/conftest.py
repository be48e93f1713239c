from contextlib import ExitStack, closing

import pytest

from tests.server.clients import KINDS, Client
from tests.support.servers import HookServer


@pytest.fixture(params=KINDS)
def each_client(request, world):
    return Client(world, request.param)


@pytest.fixture
def hook(world):
    """The client that hosts run."""
    return Client(world, "C")


@pytest.fixture
def served(world, shared_server):
    """A server that the test must leave running."""
    with shared_server.listed_for(world.repo):
        yield shared_server


@pytest.fixture
def start_server(world):
    """Starts a server that is the test's own."""
    with ExitStack() as stack:
        yield lambda cwd=world.repo, **options: stack.enter_context(
            closing(HookServer.start(cwd, world.env, **options))
        )
