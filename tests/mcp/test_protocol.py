"""The server as clients meet it."""

import asyncio
import json
import re
import signal
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.support.hosts.dialects import captured
from tests.support.warm import CURRENT, Server

pytestmark = pytest.mark.full

# At the end of input, open requests get a second, which a loaded machine may not do with.
PATIENT_SERVER = (
    f"{sys.executable} -c 'import sys; from dibs import __main__; from dibs.mcp import stdio; "
    "stdio._LAST_ANSWERS *= 60; sys.exit(__main__.main())' mcp"
)

# The Go server's tools, whose arguments must keep working.
INHERITED = {
    "dibs_claim": {"patterns", "reason", "ttl"},
    "dibs_check": {"paths"},
    "dibs_release": {"patterns", "all"},
    "dibs_status": set(),
    "dibs_note": {"message"},
    "dibs_notes": set(),
    "dibs_lesson_add": {"title", "body", "tags"},
    "dibs_lesson_search": {"query", "limit"},
}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_is_served(world, mode):
    world.ok("dibs claim docs --agent bob")
    command = StdioServerParameters(command="dibs", args=["serve"], env=world.env, cwd=world.repo)

    async def talk():
        async with Client(command, mode=mode) as client:
            assert (client.protocol_version == CURRENT) == (mode == "auto")
            return [
                await client.call_tool("dibs_claim", {"patterns": ["src"]}),
                await client.call_tool("dibs_check", {"paths": ["docs/a"]}),
            ]

    claimed, judged = (result.content[0].text for result in asyncio.run(talk()))
    assert claimed.startswith("GRANTED src/**")
    assert judged.startswith("HELD")


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-06-18"])
def test_older_revisions_are_served(world, revision):
    server = Server(world, revision=revision)
    assert server.greeting["protocolVersion"] == revision
    assert server.call("dibs_check", paths=["src"]).startswith("FREE")


def test_what_the_model_is_shown(world):
    server = Server(world)
    listed = server.request("tools/list").result(60)
    tools = {tool["name"]: tool for tool in listed["tools"]}
    shown = json.dumps([server.greeting["instructions"], listed])
    assert len(shown) <= 8000
    assert not re.search("force|pause|skip", shown, re.IGNORECASE)
    own_lines = {
        "dibs_diff",
        "dibs_commit",
        "dibs_undo",
        "dibs_merge",
        "dibs_adopt",
        "dibs_switch",
        "dibs_shelve",
        "dibs_sync",
    }
    assert set(tools) == {*INHERITED, *own_lines, "dibs_renew", "dibs_handoff", "dibs_lesson_show"}
    for name, arguments in INHERITED.items():
        assert arguments <= set(tools[name]["inputSchema"]["properties"])
    for tool in tools.values():
        assert tool["description"]
        assert tool["annotations"]["readOnlyHint"] or not tool["annotations"]["destructiveHint"]


def test_outside_a_repository_it_starts_and_says_what_to_do(world):
    server = Server(world, world.root)
    assert "git init" in server.error("dibs_status")


def test_it_outlives_bad_lines_and_answers_what_came_before_the_end_of_input(world):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "dibs_status", "arguments": "nonsense"}},
        {"id": 3, "method": "tools/call", "params": {"name": "dibs_claim", "arguments": {"patterns": ["a"]}}},
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    lines[2:2] = ["{not json", "[]", ""]
    done = world.sh(PATIENT_SERVER, stdin="\r\n".join(lines))
    answers = {answer["id"]: answer for answer in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 0
    assert "error" in answers[2]
    assert answers[3]["result"]["content"][0]["text"].startswith("GRANTED")


def test_an_interrupt_ends_it_while_its_input_is_open(world):
    process = Server(world).process
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == -signal.SIGINT


def test_an_unknown_tool_is_a_protocol_error_that_names_the_real_ones(world):
    with pytest.raises(AssertionError, match=r"-32602.*dibs_claim"):
        Server(world).call("dibs_take")


def test_a_client_that_gave_up_on_discovery_while_the_server_started_can_still_shake_hands(world):
    """Copilot CLI does that on a busy machine."""
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    discover = captured(world, "claude/mcp.server_discover")
    sent = [discover, {"jsonrpc": "2.0", "id": "old", "method": "initialize", "params": hello}]
    printed = world.sh(PATIENT_SERVER, stdin="".join(f"{json.dumps(each)}\n" for each in sent)).stdout
    assert json.loads(printed.splitlines()[-1])["result"]["protocolVersion"] == "2025-11-25"
