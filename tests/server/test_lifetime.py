"""Servers that start, end, hang, die and are upgraded."""

import shutil
import signal
import stat
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from dibs import Dibs, client
from dibs.client import protocol, sockets
from dibs.system import locking
from tests.server.clients import Client, claim, edit, listening, write
from tests.support.warm import Server
from tests.support.world import TEXT, TOKEN, eventually

pytestmark = pytest.mark.full


def test_only_its_user_can_reach_the_socket(shared_server):
    modes = [
        stat.S_IMODE(path.stat().st_mode) for path in (shared_server.socket.parent, shared_server.socket)
    ]
    assert modes == [0o700, 0o600]


def test_the_server_ends_with_its_host_and_takes_its_socket_along(start_server):
    server = start_server()
    server.process.communicate(timeout=120)
    assert (server.process.returncode, server.socket) == (0, None)


def test_any_of_several_servers_answers(world, start_server, hook):
    claim(world)
    for server in [start_server(), start_server(world.worktree())]:
        result = hook.run(write())
        assert (result.blocked, result.by_server) == (True, True)
        server.process.kill()
        server.process.wait()
    result = hook.run(write())
    assert (result.blocked, result.by_server) == (True, False)


def test_a_new_server_clears_the_sockets_of_dead_ones(world, start_server):
    world.ok("git init -q ../elsewhere")
    dead = start_server(world.root / "elsewhere")
    dead.process.kill()
    dead.process.wait()
    start_server()
    eventually(lambda: not dead.socket)


def test_a_repository_whose_path_is_too_long_for_a_socket_is_served(world, start_server, hook):
    deep = world.root.joinpath(*["a rather long name for a folder"] * 10)
    world.ok(f"git clone -q . '{deep}'")
    claim(world, deep)
    start_server(deep)
    result = hook.run(write(), deep)
    assert (result.blocked, result.by_server) == (True, True)


def test_a_server_that_was_stopped_costs_no_protection_and_comes_back(world, start_server, hook):
    claim(world)
    server = start_server()
    server.process.send_signal(signal.SIGSTOP)
    refused = hook.run(write())
    assert (refused.blocked, refused.by_server, server.socket) == (True, False, None)
    server.process.send_signal(signal.SIGCONT)
    eventually(lambda: hook.run(write("README.md")).by_server)
    server.process.communicate(timeout=120)  # by now it has dealt with all that it was sent
    assert world.events() == ["claim", "block"]


def test_a_server_that_wakes_up_takes_no_lock_for_a_call_that_is_over(world, start_server, hook):
    server = start_server()
    server.process.send_signal(signal.SIGSTOP)
    assert not hook.run(edit()).blocked
    hook.run(edit(name="PostToolUse"))
    server.process.send_signal(signal.SIGCONT)
    server.process.communicate(timeout=120)
    assert not hook.run(edit(session="next")).blocked


def test_a_server_is_killed_while_a_writer_waits_in_it(world, start_server, hook):
    server = start_server()
    hook.run(edit(session="holder"))
    waiting = hook.start(edit(session="waiter"))
    time.sleep(1)
    server.process.kill()
    assert "right now" in waiting().text


def test_a_refusal_stands_if_the_server_dies_in_the_middle_of_it_and_the_call_has_no_id(
    world, start_server, hook
):
    server = start_server()
    writer, author = world.agent(), world.agent()
    author.edit(TOKEN, "one", "theirs")
    stale = {**write(content=TEXT + "four\n", session=writer.session), "tool_use_id": ""}
    with locking.locked(str(world.state / "lock"), 5):  # the server cannot journal the refusal
        waiting = hook.start(stale, **writer.env)
        eventually(lambda: list(world.state.glob("local/marks/refused-*")))
        server.process.kill()
    assert waiting().blocked
    assert not hook.run(stale, **writer.env).blocked


@pytest.fixture
def answer_lost(world, shared_server):
    """As if the server died at the last moment: it does all the work of each call, and the client gets nothing."""
    reached = []

    def pass_on(connection):
        run = protocol.receive_run(connection)
        with closing(sockets.connect(str(shared_server.socket), 60)) as server:
            protocol.send_run(server, run)
            while server.recv(4096):
                connection.sendall(protocol.WORKING)
        reached.append(run)

    with listening(world, pass_on):
        yield
    assert reached


def test_a_refusal_that_reached_both_is_not_taken_for_its_deliberate_repeat(world, each_client, answer_lost):
    writer, author = world.agent(), world.agent()
    author.edit(TOKEN, "one", "theirs")
    stale = write(content=TEXT + "four\n", session=writer.session)
    assert "+theirs" in each_client.run(stale, **writer.env).text
    assert not each_client.run({**stale, "tool_use_id": "again"}, **writer.env).blocked


def test_a_block_that_reached_both_is_journaled_once(world, hook, answer_lost):
    claim(world)
    assert hook.run(write()).blocked
    assert world.events() == ["claim", "block"]


def test_a_note_in_an_answer_that_was_lost_is_still_delivered(world, hook, answer_lost):
    reader = world.agent()
    Dibs(world.repo, agent="alice").note("User.id is a UUID")
    assert hook.run(write(session=reader.session), **reader.env).text.count("UUID") == 1


def test_an_edit_that_reached_both_does_not_wait_for_itself_and_is_one_change(world, hook, answer_lost):
    assert not hook.run(edit()).blocked
    world.put(TOKEN, "one\n2\nthree\n")
    hook.run(edit(name="PostToolUse"))
    assert len(world.json(f"dibs history {TOKEN} --json")) == 2
    assert not world.agent().edit(TOKEN, "three", "3").blocked


@pytest.fixture
def other_install(world):
    """A copy of dibs, and the command that runs it."""
    package = Path(shutil.copytree(client.PACKAGE, world.root / "other/dibs"))
    start = f"import sys; sys.path.insert(0, {str(package.parent)!r}); from dibs.__main__ import main; main()"
    return package, (sys.executable, "-c", start)


def test_a_server_of_another_install_does_not_answer(world, start_server, hook, other_install):
    package, command = other_install
    claim(world)
    start_server(command=command)
    ours, theirs = hook.run(write()), Client(world, "C", str(package / "launch.py")).run(write())
    assert (ours.blocked, ours.by_server) == (True, False)
    assert (theirs.blocked, theirs.by_server) == (True, True)


def test_after_an_upgrade_the_new_code_answers(world, other_install):
    package, command = other_install
    claim(world)
    Server(world, command=command)
    hook = Client(world, "C", str(package / "launch.py"))
    assert hook.run(write()).by_server
    module = package / "claims/lease.py"
    module.write_text(module.read_text().replace("expires in", "runs out in"))
    assert "runs out in" in hook.run(write()).text


def test_a_server_loads_only_the_parts_of_its_libraries_that_it_uses(world, capfd):
    server = Server(world, command=(sys.executable, "-X", "importtime", "-m", "dibs"))
    assert "docs" in server.call("dibs_claim", patterns=["docs"])
    loaded = {line.rpartition("|")[2].strip() for line in capfd.readouterr().err.splitlines()}
    assert "pydantic" in loaded
    assert not loaded & {"cryptography", "mcp.client", "snowballstemmer.french_stemmer"}
