import pytest

from dibs.system import environment
from tests.support.agent import InProcessAgent


class NamedAgent(InProcessAgent):
    def send(self, payload):
        with environment.of_caller(self.world.env | self.env):
            return super().send(payload)


@pytest.fixture
def agent(world):
    """Starts a session under a name, and gives it a prompt."""

    def start(name, cwd=None, prompt="go"):
        started = world.agent(cwd, NamedAgent, DIBS_AGENT=name)
        started.event("UserPromptSubmit", prompt=prompt)
        return started

    yield start
    assert world.faults() == []
