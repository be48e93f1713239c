"""An uncontested edit is recorded after its hook has answered, and nobody can tell."""

import json

import pytest

from dibs.hosts import Request
from dibs.server import answering
from tests.support.world import TEXT, TOKEN

pytestmark = pytest.mark.full


@pytest.fixture
def answered(world):
    """An agent that has edited a file, and the work that its last hook has left for after the answer."""
    agent = world.agent()
    _, call = agent.begin_edit(TOKEN)
    world.put(TOKEN, "one\n2\nthree\n")
    payload = {"hook_event_name": "PostToolUse", "session_id": agent.session, **call}
    answer = answering.respond("claude", Request(payload, ["--json"], agent.env, str(world.repo)))
    assert list((world.state / "local/calls").iterdir()), "the file stays locked until it is recorded"
    return agent, answer.follow_up


def authors(world):
    """Of the file's versions, oldest first."""
    return [version["agent"] for version in reversed(world.json(f"dibs history {TOKEN} --json"))]


def test_what_is_written_after_the_answer_is_not_the_agents(world, answered):
    agent, follow_up = answered
    world.put(TOKEN, "one\n2\nthree\nby hand\n")
    follow_up()
    agent.bash("make")
    assert authors(world)[1:] == [agent.label, "outside"]


def test_the_next_hook_of_anyone_sees_the_edit(world, answered):
    assert "uncommitted work" in world.agent().bash("git checkout .").text
    assert world.text(TOKEN) != TEXT


def test_if_the_server_dies_first_the_agents_next_hook_records_it(world, answered):
    agent, _ = answered
    agent.run_hook("dibs hook claude", {"hook_event_name": "Stop", "session_id": agent.session})
    assert not list((world.state / "local/calls").iterdir())
    assert authors(world)[1:] == [agent.label]


def test_a_late_recording_leaves_the_lock_of_the_next_call_with_that_id(world, answered):
    _, follow_up = answered
    [record] = (world.state / "local/calls").iterdir()
    record.write_text(json.dumps({**json.loads(record.read_text()), "started_at": "2999-01-01T00:00:00Z"}))
    follow_up()
    assert record.exists()
