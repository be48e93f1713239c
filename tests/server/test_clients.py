"""Every client gives the same answer with a server, with none, and with one that fails."""

import json
import os
import shutil
import subprocess
import threading

import pytest

from dibs import client, limits
from dibs.client import protocol, sockets
from dibs.install.invocation import client_argv
from dibs.system import commands
from tests.server.clients import Client, claim, listening, write
from tests.support.world import TOKEN

pytestmark = pytest.mark.full


@pytest.fixture
def sandbox():
    """The words that run a command with mounts of its own."""
    sandbox = ["unshare", "--map-current-user", "--keep-caps", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*sandbox, "true"]).returncode:
        pytest.skip("a sandbox needs Linux with user namespaces")
    return sandbox


def test_a_server_answers(world, served, each_client):
    claim(world)
    refused, passed = each_client.run(write()), each_client.run(write("README.md"))
    assert (refused.blocked, refused.by_server) == (True, True)
    assert 'claimed by alice ("login")' in refused.text
    assert (passed.blocked, passed.by_server) == (False, True)


def test_with_no_server_a_new_process_answers(world, each_client):
    claim(world)
    result = each_client.run(write())
    assert (result.blocked, result.by_server) == (True, False)


def test_a_server_is_found_from_a_subfolder_of_another_worktree(world, served, each_client):
    claim(world)
    result = each_client.run(write("auth/token.py"), world.worktree("../other ñ") / "src")
    assert (result.blocked, result.by_server) == (True, True)


def test_a_stale_socket_is_passed_over_and_removed(world, each_client):
    claim(world)
    with listening(world, None) as live:
        stale = live.with_name(f"{live.name}-stale")
        os.link(live, stale)
    assert each_client.run(write()).blocked
    assert not stale.exists()


def test_a_server_that_says_nothing_is_given_up_and_no_longer_asked(world, each_client):
    claim(world)
    over = threading.Event()
    with listening(world, lambda _: over.wait()) as path:
        result = each_client.run(write(content="x" * limits.MB))  # more than the socket takes unread
        over.set()
        assert (result.blocked, result.by_server, path.exists()) == (True, False, False)


def test_half_an_answer_is_no_answer(world, each_client):
    def break_off(connection):
        protocol.receive_run(connection)
        connection.sendall(b"..=\0" + (100).to_bytes(4) + bytes(4) + b'{"hookSpecific')

    claim(world)
    with listening(world, break_off):
        result = each_client.run(write())
    assert (result.blocked, result.by_server) == (True, False)


def test_every_client_sends_the_same_request(world, each_client):
    runs, payload = [], write(content="añadir\0\r\n=" * 100_000)

    def note(connection):
        runs.append(protocol.receive_run(connection))
        protocol.send_output(connection, protocol.Output(0, b"{}", b""))

    with listening(world, note):
        assert each_client.run(payload, world.repo / "docs", ODD="a=b\nñ", EMPTY="").by_server
    [run] = runs
    assert (run.cwd, run.umask) == (str(world.repo / "docs"), client.current_umask())
    assert run.argv[1:6] == ["-I", "-S", client.LAUNCHER, "claude", "--json"]
    assert (run.env["ODD"], run.env["EMPTY"]) == ("a=b\nñ", "")
    assert json.loads(run.stdin) == payload


@pytest.mark.parametrize("kind", ["C", "launch.py"])
def test_a_refusal_by_exit_code_is_relayed(world, served, kind):
    claim(world)
    argv = [*[client.PROGRAM] * (kind == "C"), *client.COMMAND, "claude"]
    done = world.sh(commands.join(argv), stdin=json.dumps(write()))
    assert (done.returncode, done.stdout) == (2, "")
    assert "claimed by alice" in done.stderr


def test_the_commit_hook_is_answered_for_gits_own_index(world, served):
    claim(world)
    world.ok("dibs hook install pre-commit")
    world.put(TOKEN, "changed\n")
    world.put("README.md", "changed\n")
    assert "login" in world.exits(1, "git commit -qam all")
    world.ok(f"git add {TOKEN} && git commit -qm readme README.md")


@pytest.mark.parametrize("removed", ["the client", "python", "the launcher"])
def test_the_edit_goes_through_when_dibs_has_been_removed(world, served, removed):
    claim(world)
    argv = client_argv("claude", "--json", portable=False)
    gone = {"the client": [0], "python": [1, 4], "the launcher": [4]}[removed]
    line = commands.never_failing([f"/gone{word}" if at in gone else word for at, word in enumerate(argv)])
    done = world.sh(line, stdin=json.dumps(write()))
    assert (done.returncode, done.stdout) == (0, "")


def test_a_plugin_lets_the_edit_through_when_dibs_has_been_removed(world, served):
    claim(world)
    assert not Client(world, "JavaScript", "/gone/dibs/launch.py").run(write()).blocked


def test_a_hook_in_a_deleted_folder_goes_by_the_payloads(world, served, hook):
    claim(world)
    in_deleted_folder = ["sh", "-c", 'mkdir gone && cd gone && rmdir ../gone && exec "$@"', "sh"]
    assert hook.run({**write(), "cwd": str(world.repo)}, prefix=in_deleted_folder).blocked


@pytest.mark.parametrize("with_server", [True, False])
def test_a_payload_over_the_limit_passes_and_leaves_a_trace(world, hook, request, with_server):
    if with_server:
        request.getfixturevalue("served")
    assert not hook.run(b" " * (limits.PAYLOAD_BYTES + limits.MB)).blocked
    assert world.faults() == ["ValueError: the payload is over the limit of 64 MB"]


def test_a_sandbox_that_hides_the_socket_costs_no_protection(world, served, each_client, sandbox):
    claim(world)
    hiding = [*sandbox, "sh", "-c", f'mount -t tmpfs none {sockets.folder()} && exec "$@"', "sh"]
    for prefix in (hiding, sandbox):  # where the socket shows, paths may still mean other files
        result = each_client.run(write(), prefix=prefix)
        assert (result.blocked, result.by_server) == (True, False)


def test_no_request_goes_into_a_folder_that_others_can_enter(world, each_client, sandbox):
    """The folder is shared with every other dibs on the machine, so the client gets a private view of it."""
    asked, folder = [], world.root / "sockets"
    folder.mkdir()
    prefix = [*sandbox, "sh", "-c", f'mount --bind {folder} {sockets.folder()} && exec "$@"', "sh"]

    def note(connection):
        asked.append(protocol.receive_run(connection))
        connection.sendall(protocol.DECLINED)

    with listening(world, note) as path:
        os.link(path, folder / path.name)
        for mode in (0o700, 0o755):
            folder.chmod(mode)
            each_client.run(write(), prefix=prefix)
            assert len(asked) == 1


def test_the_python_client_loads_little(world, served):
    """Every import here is paid for by each hook on a machine with no C compiler."""
    argv = [client.COMMAND[0], "-X", "importtime", *client.COMMAND[1:], "claude", "--json"]
    log = world.sh(commands.join(argv), stdin=json.dumps(write())).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "dibs.client" in loaded
    assert not loaded & {"dataclasses", "enum", "json", "re", "typing", "dibs.hosts"}


def test_the_client_explains_itself_to_a_person(world, hook):
    assert "dibs init" in world.exits(1, commands.join([client.PROGRAM]))
