"""Commands that end processes are only announced. The one that a refusal advises names an id, and is run."""

import json
import os
import re
import shlex
import signal
import sys
import uuid

import pytest

from tests.support.processes import announce, serve, server_command
from tests.support.world import World, eventually


def advice_in(text):
    return re.search(r"`(kill [\d ]+)`", text)[1]


def test_it_is_refused_once_and_then_both_are_told(two):
    command = two.spelled("pkill -f WORD")
    assert not announce(two.ann, command).blocked
    refused = announce(two.bob, command)
    assert refused.blocked
    assert re.search(two.spelled(r"ann \(\S+\): NAME \(process ID, port PORT\)"), refused.text)
    assert "none of yours" in refused.text
    assert "ends your" not in two.ann.read("README.md").text
    repeated = announce(two.bob, command)
    assert not repeated.blocked
    assert "ann" in repeated.text
    assert two.spelled("ends your NAME") in two.ann.read("README.md").text
    assert two.server.process.poll() is None


def test_the_advice_ends_the_callers_own_alone(world, two):
    own = serve(world, two.bob, two.server.word)
    two.bob.shell(advice_in(announce(two.bob, two.spelled("pkill -f WORD")).text))
    assert own.process.wait(20) == -signal.SIGTERM
    assert two.server.process.poll() is None


def test_clearing_a_neighbours_port_is_answered_with_the_callers_server_and_a_free_port(world, two):
    own = serve(world, two.bob)
    text = announce(two.bob, two.spelled("lsof -ti:PORT | xargs kill -9")).text
    assert advice_in(text) == f"kill {own.pid}"
    offered = two.bob.shell("dibs try -- printenv DIBS_PORT").stdout.strip()
    assert f"{offered} is free" in text


def test_nobody_is_refused_over_what_no_live_agent_runs(world, two):
    assert not announce(two.bob, f"kill {serve(world).pid}").blocked
    assert not announce(two.bob, f"pkill -f {uuid.uuid4().hex}").blocked
    two.ann.end()
    assert not announce(two.bob, two.spelled("pkill -f WORD")).blocked


def test_a_host_is_defended_even_from_its_own_agent(two):
    assert "the agent host of ann" in announce(two.bob, f"kill {two.ann.process.pid}").text
    assert "the agent host that you run in" in announce(two.bob, f"kill {two.bob.process.pid}").text


def test_the_shells_parent_is_the_host(two):
    for command in ("kill $PPID", 'p=${PPID}; (kill -9 "$p")'):
        assert "the agent host that you run in" in announce(two.bob, command).text
    for command in ("kill -0 $PPID", "echo $PPID", "sh -c 'kill $PPID'"):
        assert not announce(two.bob, command).blocked


def test_a_host_without_hooks_is_known_by_its_program(world, two):
    host = world.start(server_command(world, "x", name="codex")[1], world.root)
    host.stdout.readline()
    assert "an agent host" in announce(two.bob, f"kill {host.pid}").text


@pytest.mark.full
def test_a_dibs_server_is_defended(world, two):
    server = world.start("dibs mcp 0<> <(:)", **two.bob.env)
    assert eventually(
        lambda: "a dibs server" in announce(two.bob, f"kill {server.pid} # {uuid.uuid4()}").text
    )


def test_ancestry_shows_the_owner_where_the_environment_does_not(world):
    ann, bob = world.agent(DIBS_AGENT="ann"), world.agent()
    script = (
        "import subprocess, sys; p = subprocess.Popen(['sleep', '60']); print(p.pid, flush=True); p.wait()"
    )
    ann.crash()
    ann.process = world.start(shlex.join([sys.executable, "-ISc", script]))
    ann.event("SessionStart", source="resume")
    child = int(ann.process.stdout.readline())
    try:
        assert "ann" in announce(bob, f"kill {child}").text
        assert not announce(ann, f"kill {child}").blocked
    finally:
        os.kill(child, signal.SIGKILL)


def test_where_the_host_gives_no_id_its_mark_and_the_command_show_the_owner(world, two):
    def gemini(event, command):
        given = {"command": command, "is_background": True}
        call = {"hook_event_name": event, "tool_name": "run_shell_command", "tool_input": given}
        payload = {"session_id": "s", "cwd": str(world.repo), **call}
        return world.ok("dibs hook gemini", stdin=json.dumps(payload))

    word = uuid.uuid4().hex
    for event in ("BeforeTool", "AfterTool"):
        gemini(event, f"./serve {word}")
    its, persons = serve(world, word=word, GEMINI_CLI="1"), serve(world, word=word, GEMINI_API_KEY="x")
    assert "gemini-" in announce(two.bob, f"kill {its.pid}").text
    assert not announce(two.bob, f"kill {persons.pid}").blocked
    assert "not yours" not in gemini("BeforeTool", f"kill {its.pid}")


def test_subagents_are_told_apart_by_their_commands(world):
    parent = world.agent()
    first, second = parent.subagent(), parent.subagent()
    ones, twos = serve(world, first), serve(world, second)
    assert not announce(first, f"pkill -f {ones.word}").blocked
    assert advice_in(announce(first, f"pkill -f '{ones.word}|{twos.word}'").text) == f"kill {ones.pid}"
    assert announce(parent, f"kill {twos.pid}").blocked
    second.end()
    assert not announce(parent, f"pkill -f {twos.word}").blocked
    assert announce(world.agent(), f"pkill -f {twos.word}").blocked


def test_a_session_that_takes_anothers_place_in_its_host_inherits_its_processes(two):
    two.ann.end()
    two.ann.session = str(uuid.uuid4())
    two.ann.event("SessionStart", source="clear")
    assert announce(two.bob, two.spelled("kill ID")).blocked
    assert not announce(two.ann, two.spelled("kill ID")).blocked


def test_an_agent_of_another_repository_is_defended(world, two):
    elsewhere = World(world.root / "elsewhere", world.env)
    try:
        carol = elsewhere.agent(DIBS_AGENT="carol")
        assert "carol" in announce(two.bob, f"pkill -f {serve(elsewhere, carol).word}").text
    finally:
        elsewhere.close()


def test_a_name_outside_a_host_owns_what_it_starts(world, two):
    world.ok("dibs claim docs --agent dave")
    server = serve(world, DIBS_AGENT="dave")
    assert "dave" in announce(two.bob, f"kill {server.pid}").text
    assert not announce(world.agent(DIBS_AGENT="dave"), f"kill {server.pid}").blocked


def test_powershell_is_advised_in_its_own_words(world, two):
    own = serve(world, two.bob)
    text = announce(two.bob, f"Stop-Process -Name {two.server.name},{own.name}", "PowerShell").text
    assert f"`Stop-Process -Id {own.pid}`" in text
