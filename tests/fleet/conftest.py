import pytest


@pytest.fixture
def agent(world):
    """Starts a session under a name, and gives it a prompt."""

    def start(name, cwd=None, prompt="go"):
        started = world.agent(cwd, DIBS_AGENT=name)
        started.event("UserPromptSubmit", prompt=prompt)
        return started

    yield start
    assert world.faults() == []
