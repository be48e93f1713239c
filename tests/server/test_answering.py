"""A server answers by the request alone, several at once, and whatever else it is sent."""

import json
import os
import shlex
import shutil
import socket
import time
from contextlib import closing

import pytest

from dibs import Dibs, client, limits
from dibs.client import protocol, sockets
from tests.server.clients import claim, edit, event, write
from tests.support.tools import command_folder
from tests.support.world import TOKEN, eventually

pytestmark = pytest.mark.full


def test_the_name_comes_from_the_callers_environment(world, served, hook):
    Dibs(world.repo, agent="the-server").claim("docs")
    claim(world)
    assert hook.run(write("docs/guide.md")).blocked
    assert not hook.run(write(session="alices"), DIBS_AGENT="alice").blocked
    assert hook.run(write("src/auth/new.py", session="bobs"), DIBS_AGENT="bob").blocked


def test_the_state_folder_and_home_are_the_callers(world, served, hook):
    world.ok("dibs claim src/auth --agent alice", DIBS_STATE_DIR="~/state")
    moved = hook.run(write(), DIBS_STATE_DIR="~/state")
    assert (moved.blocked, moved.by_server) == (True, True)
    assert not hook.run(write()).blocked


def test_relative_paths_start_in_the_callers_folder(world, served, hook):
    claim(world)
    assert hook.run(write("token.py"), world.repo / "src/auth").blocked
    assert hook.run({**write("token.py"), "cwd": "src/auth"}).blocked
    assert not hook.run(write("token.py")).blocked


def test_a_session_lives_as_long_as_the_callers_process(world, served, hook):
    host = world.start("sleep 600")
    assert hook.run(edit(session="first"), CLAUDE_PID=str(host.pid)).by_server
    assert "right now" in hook.run(edit(session="second")).text
    host.kill()
    host.wait()
    assert not hook.run(edit(session="second")).blocked


def test_a_caller_with_another_umask_makes_its_own_files(world, served, hook):
    other = client.current_umask() ^ 0o002
    assert not hook.run(write(), prefix=["sh", "-c", f'umask {other:o} && exec "$@"', "sh"]).by_server


def test_a_writer_that_waits_holds_up_nobody(world, served, hook):
    hook.run(edit(session="holder"))
    waiting = [hook.start(edit(session=f"waiter{number}")) for number in range(8)]
    time.sleep(0.3)
    assert hook.run(edit(session="holder", name="PostToolUse")).by_server
    results = [result() for result in waiting]
    assert all(result.by_server for result in results)
    assert sum(not result.blocked for result in results) == 1


def test_a_slow_git_holds_up_nobody_and_its_client_keeps_waiting(world, served, hook):
    """The git that is slow is on the caller's PATH alone."""
    claim(world)
    started, go_on = world.root / "started", world.root / "go-on"
    slow = world.put(
        "../slow/git", f"#!/bin/sh\ntouch {started}\nuntil [ -e {go_on} ]; do sleep 0.05; done\n"
    )
    slow.write_text(f'{slow.read_text()}exec {shlex.quote(shutil.which("git"))} "$@"\n')
    slow.chmod(0o755)
    command = event("PreToolUse", "slow", tool_name="Bash", tool_input={"command": "git reset --hard"})
    held_up = hook.start(command, PATH=f"{slow.parent}:{command_folder(world)}:/usr/bin:/bin")
    try:
        eventually(started.exists)
        refused, passed = hook.run(write()), hook.run(write("README.md"))
        time.sleep(protocol.SILENCE * 1.5)
    finally:
        go_on.touch()
    assert (refused.blocked, passed.blocked) == (True, False)
    assert all(result.by_server for result in (refused, passed, held_up()))
    assert world.faults() == []


def framed(body):
    return len(body).to_bytes(4) + body


BAD_REQUESTS = {
    "empty": b"",
    "half a length": b"\0\0",
    "cut short": (1000).to_bytes(4) + b"dibs1\0",
    "oversized": b"\xff\xff\xff\xff",
    "another protocol": b"GET / HTTP/1.1\r\n\r\n",
    "no fields": framed(b"hello"),
    "another version": framed(b"dibs9\0id\0/\00018\0001\0x\0\0"),
    "no number": framed(b"dibs1\0id\0/\0umask\0many\0\0"),
    "too few arguments": framed(b"dibs1\0id\0/\00018\00099\0x\0\0"),
    "a negative count": framed(b"dibs1\0id\0/\00018\0-1\0x\0\0"),
    "a relative folder": framed(b"dibs1\0id\0here\00018\0001\0x\0\0"),
    "no text": framed(b"dibs1\0\xff\0/\00018\0001\0x\0\0"),
}


def test_a_bad_request_costs_that_request_alone(world, served, hook):
    claim(world)
    for name, request in BAD_REQUESTS.items():
        with closing(sockets.connect(str(served.socket), 60)) as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            with pytest.raises((protocol.BadMessage, ConnectionResetError)):
                protocol.receive_output(connection)
        result = hook.run(write())
        assert (name, result.blocked, result.by_server) == (name, True, True)


def test_clients_that_connect_and_say_nothing_hold_up_nobody(world, served, hook):
    silent = [sockets.connect(str(served.socket), 60) for _ in range(50)]
    assert hook.run(write()).by_server
    for connection in silent:
        connection.close()


@pytest.mark.parametrize(
    "payload", [b"", b'{"tool_input": {"fi', b"[1]", b"\xff\xfe", b"[" * limits.MB], ids=len
)
def test_a_payload_that_is_no_json_object_passes_and_leaves_a_trace(world, served, hook, payload):
    result = hook.run(payload)
    assert (result.blocked, result.by_server, len(world.faults())) == (False, True, 1)


@pytest.mark.parametrize("words", [["install", "claude"], ["claude", "--help"], ["acme"], []], ids=str)
def test_a_server_runs_nothing_but_hooks(world, served, words):
    assert served.ask(words, world.repo, dict(os.environ), json.dumps(write(TOKEN)).encode()) is None
