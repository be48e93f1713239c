"""``dibs status`` shows who waits for the person, in each real host that says when it asks."""

import json
import threading
import time

import pytest

from dibs import Dibs
from tests.support.hosts.everyone import RIGS
from tests.support.hosts.interactive import ENTER, ESCAPE, interactive_session
from tests.support.world import eventually

pytestmark = pytest.mark.full

BY_NAME = {rig.name: rig for rig in RIGS}
WAITING, WORKING, IDLE = ("waiting", "permission"), ("working", ""), ("idle", "")
PATIENCE = 200


def start(world, name):
    host = BY_NAME[name](world)
    world.ok(f"dibs hook install {name} --no-mcp")  # some would first ask about the server
    return host


def agents(world):
    time.sleep(0.3)  # leaves the cores to the host
    return [each for each in Dibs(world.repo).status().to_json()["agents"] if each["host"]]


def states(world):
    return [(each["state"], each["waits_for"]) for each in agents(world)]


def answer_each(world, host, calls, *, in_subagent=False):
    """Press Enter at each call's question, and check the status before it and after it."""
    answered, looked = threading.Semaphore(0), threading.Semaphore(0)
    steps = [
        step for call in calls for step in (call, answered.release, lambda: looked.acquire(timeout=PATIENCE))
    ]
    script = [host.subagent("helper", steps), *host.wait_for_subagents()] if in_subagent else steps
    with interactive_session(host, script) as press:
        for _ in calls:
            assert eventually(lambda: states(world).count(WAITING) == 1, PATIENCE)
            assert eventually(lambda: press(ENTER) and answered.acquire(timeout=2), PATIENCE)
            assert eventually(lambda: WAITING not in states(world))
            assert WORKING in states(world)
            looked.release()
    assert world.faults() == []


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "copilot", "qwen", "kilo"])
def test_a_session_waits_from_a_question_until_its_answer(world, name):
    host = start(world, name)
    question = [host.question()] if name in ("gemini", "opencode", "copilot") else []
    answer_each(world, host, [host.needing_permission("new.txt"), *question])
    assert (world.repo / "new.txt").exists()


@pytest.mark.parametrize("name", ["claude", "codex", "opencode", "copilot", "qwen"])
def test_nobody_waits_once_a_subagents_question_is_answered(world, name):
    host = start(world, name)
    answer_each(world, host, [host.needing_permission("new.txt")], in_subagent=True)
    assert (world.repo / "new.txt").exists()


# Codex stops reading keys if an Escape comes just as it draws a question, so it gets the number of that answer.
@pytest.mark.parametrize(("name", "no"), [("claude", ESCAPE), ("codex", b"3"), ("qwen", ESCAPE)])
def test_an_agent_is_idle_once_the_person_has_said_no(world, name, no):
    host, screen = start(world, name), bytearray()
    with interactive_session(host, [host.needing_permission("new.txt")], screen) as press:
        assert eventually(lambda: b"Yes" in screen and states(world) == [WAITING], PATIENCE)
        assert eventually(lambda: press(no) and states(world) == [IDLE], PATIENCE)
    assert not (world.repo / "new.txt").exists()


def test_opencode_waits_until_the_last_of_two_parallel_calls_is_allowed(world):
    host = start(world, "opencode")
    with interactive_session(host, [[host.write("a.txt"), host.write("b.txt")]]) as press:
        assert eventually(lambda: states(world) == [WAITING], PATIENCE)
        for tries in range(3 * PATIENCE):
            if agents(world)[0]["uncommitted"]:
                break
            if tries % 50 == 5:  # a key is lost if it comes before the question is drawn
                press(ENTER)
        assert eventually(lambda: [states(world) for _ in range(3)] == [[WAITING]] * 3)
        assert len(list(world.repo.glob("?.txt"))) == 1


@pytest.mark.parametrize(
    ("host", "kind", "state"),
    [
        ("gemini", "ToolPermission", WAITING),
        ("gemini", "SomethingNew", WORKING),
        ("copilot", "elicitation_dialog", WAITING),
        ("copilot", "shell_completed", WORKING),
        ("qwen", "permission_prompt", WAITING),
        ("qwen", "idle_prompt", IDLE),
        ("qwen", "auth_success", WORKING),
    ],
)
def test_a_notification_sets_the_state_and_uses_up_no_note(world, host, kind, state):
    def send(event, **fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(world.repo), **fields}
        return world.ok(f"dibs hook {host}", stdin=json.dumps(payload))

    send("BeforeAgent" if host == "gemini" else "UserPromptSubmit", prompt="go")
    world.ok("dibs note --agent alice the schema has moved")
    assert send("Notification", notification_type=kind).strip() in ("", "{}")
    assert states(world) == [state]
    assert "the schema has moved" in send("AfterTool" if host == "gemini" else "PostToolUse")
