"""Whether an agent's next call frees the lock of its last, in each host's payloads."""

import json
import re

import pytest

from dibs import limits
from tests.support.hosts.codex import patch

EDIT, COMMAND = "edit", "command"


def codex(kind, name, reply):
    added = patch(f"*** Add File: {name}", "+mine")
    tool, text = ("Bash", f"make > {name}") if kind == COMMAND else ("apply_patch", added)
    return {
        "hook_event_name": "PreToolUse",
        "tool_name": tool,
        "tool_input": {"command": text},
        "tool_use_id": name,
    }


def gemini(kind, name, reply):
    tool = "run_shell_command" if kind == COMMAND else "write_file"
    given = {"command": f"make > {name}", "file_path": name, "content": "mine\n"}
    return {"hook_event_name": "BeforeTool", "tool_name": tool, "tool_input": given}


def copilot(kind, name, reply):
    return {"timestamp": reply, "toolName": "create", "toolArgs": {"path": name, "file_text": "mine\n"}}


def cline(kind, name, reply):
    call = {"id": name, "name": "editor", "input": {"path": name, "new_text": "mine\n"}}
    return {"hookName": "tool_call", "taskId": "s", "iteration": reply, "tool_call": call}


def opencode(kind, name, reply):
    call = {"tool": "write", "sessionID": "s", "callID": name}
    return {"input": call, "output": {"args": {"filePath": name, "content": "mine\n"}}}


def pi(kind, name, reply):
    given = {"path": name, "content": "mine\n"}
    return {"hook_event_name": "PreToolUse", "tool_name": "write", "tool_input": given, "tool_use_id": name}


def cursor(kind, name, reply):
    given = {"file_path": name, "content": "mine\n"}
    return {"hook_event_name": "preToolUse", "tool_name": "Write", "tool_input": given, "tool_use_id": name}


@pytest.mark.parametrize(
    ("host", "first", "second", "reply", "is_held"),
    [
        *((host, COMMAND, COMMAND, 1, True) for host in (codex, gemini)),
        *((host, COMMAND, EDIT, 1, False) for host in (codex, gemini)),
        *((host, EDIT, second, 1, False) for host in (codex, gemini) for second in (EDIT, COMMAND)),
        *((host, EDIT, EDIT, reply, reply == 1) for host in (copilot, cline) for reply in (1, 2)),
        *((host, EDIT, EDIT, 2, True) for host in (opencode, pi, cursor)),
    ],
)
def test_a_lock_outlasts_the_next_call_only_if_the_two_may_overlap(
    world, monkeypatch, host, first, second, reply, is_held
):
    monkeypatch.setattr(limits, "EDIT_LOCK_WAIT", 0.02)
    other = world.agent()
    for call in (host(first, "a.txt", 1), host(second, "b.txt", reply)):
        payload = {"session_id": "s", "cwd": str(world.repo), **call}
        world.ok(f"dibs hook {host.__name__}", stdin=json.dumps(payload))
    assert (other.write("a.txt").blocked, other.write("b.txt").blocked) == (is_held, True)
    assert world.faults() == []


@pytest.mark.parametrize("host", [codex, gemini, copilot, cline, opencode, pi, cursor])
def test_a_second_overwrite_of_one_reply_is_refused_and_a_repeat_in_the_next_passes(world, host):
    def is_refused(content, reply):
        call = json.loads(
            json.dumps(host(COMMAND, "a.txt", reply)).replace("mine", content).replace("make", content)
        )
        call = json.loads(re.sub(r'(id|ID)": "a.txt', rf'\1": "{content}{reply}', json.dumps(call)))
        payload = {"session_id": "s", "cwd": str(world.repo), **call}
        done = world.sh(f"dibs hook {host.__name__}", stdin=json.dumps(payload))
        return "have not seen" in done.stdout + done.stderr

    world.agent().write("a.txt", "theirs\n")
    assert [is_refused("first", 1), is_refused("second", 1), is_refused("second", 2)] == [True, True, False]
    assert world.faults() == []
