"""A server answers the commands that only read, and nobody can tell by their output."""

import re
import subprocess
from dataclasses import dataclass

import pytest

from dibs import client
from dibs.client import commands, protocol
from tests.server.clients import claim, listening
from tests.support.agent import UMASK
from tests.support.servers import DIBS
from tests.support.terminal import in_terminal
from tests.support.warm import Server
from tests.support.world import TOKEN

pytestmark = pytest.mark.full


@dataclass(frozen=True)
class Ran:
    code: int
    stdout: str
    stderr: str
    by_server: bool


def dibs(world, line, cwd=None, **env):
    """Python logs its imports, and only a process that runs the command itself loads the parser."""
    done = world.sh(f"{DIBS} {line}", cwd, PYTHONPROFILEIMPORTTIME="1", **env)
    stderr = re.sub(r"(?m)^import time:.*\n", "", done.stderr)
    return Ran(done.returncode, done.stdout, stderr, "argparse" not in done.stderr)


def timeless(ran):
    """Without the durations, and the spaces that pad them to their column's width."""
    return ran.code, re.sub(r"\b(\d+[hms])+\b *", "TIME", ran.stdout), ran.stderr


def test_each_command_prints_what_it_would_without_a_server(world, shared_server):
    claim(world)
    agent = world.agent()
    agent.edit("señales.md")
    lines = ["status", "whoami --json", "check token.py", "check ../api", "log", "changes", "branch"]
    lines.append("blame ../../señales.md")

    def run_all():
        return [dibs(world, line, world.repo / "src/auth", **agent.env) for line in lines]

    alone = run_all()
    with shared_server.listed_for(world.repo):
        served = run_all()
    assert [*map(timeless, served)] == [*map(timeless, alone)]
    assert [(each.code, each.by_server) for each in served] == [(2 * ("token" in x), True) for x in lines]
    assert not any(each.by_server for each in alone)
    assert "+1 -1" in served[0].stdout


def test_the_caller_is_known_by_its_own_environment(world, served):
    assert dibs(world, "whoami", DIBS_AGENT="bob") == Ran(0, "bob\n", "", True)
    assert "server" not in dibs(world, "whoami --json").stdout


@pytest.mark.parametrize(
    ("env", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)], ids=str
)
def test_colour_follows_the_callers_terminal(world, served, env, is_coloured):
    claim(world)
    env = {"TERM": "xterm", "NO_COLOR": "", "PYTHONPROFILEIMPORTTIME": "1", **env}
    with in_terminal(world, DIBS, "log", **env) as terminal:
        screen = terminal.read_until("login")
    assert ("\x1b[" in screen, "argparse" in screen) == (is_coloured, False)


@pytest.mark.parametrize(
    "line", ["status --bogus", "status --help", "blame missing.py", "changes -mine", "claim docs", "notes"]
)
def test_errors_help_and_whatever_has_effects_are_left_to_the_callers_process(world, served, line):
    ran = dibs(world, line)
    assert not ran.by_server
    assert (ran.stdout + ran.stderr).strip()


def test_a_warning_is_printed_once(world, served):
    world.put(".dibs/config.json", "{")
    ran = dibs(world, "status")
    assert (ran.code, ran.stderr.count("dibs: warning"), ran.stdout.count("You are")) == (0, 1, 1)


def test_times_are_in_the_callers_zone(world, served):
    claim(world)
    assert dibs(world, "log", TZ="AAA-5").stdout != dibs(world, "log", TZ="AAA+5").stdout


def test_output_that_cannot_be_written_is_an_error(world, served):
    ran = dibs(world, "status >/dev/full")
    assert (ran.code, "No space" in ran.stderr) == (1, True)
    assert dibs(world, "status >&-").code == 0


def test_half_an_answer_is_not_printed(world):
    def cut_short(connection):
        protocol.receive_run(connection)
        connection.sendall(b"=\0\0\0\0\x09\0\0\0\0half")

    with listening(world, cut_short):
        assert dibs(world, "whoami --agent bob") == Ran(0, "bob\n", "", False)


@pytest.mark.parametrize("words", [["claim", "docs"], ["log", "--follow"], []], ids=str)
def test_a_server_declines_any_other_command(world, served, words):
    argv = [client.LAUNCHER, commands.TO_PIPE, *words]
    run = protocol.HookRun(argv, str(world.repo), world.env, UMASK, "", b"")
    assert client.ask(str(served.socket), run) is None


def test_commands_at_once_get_their_own_output_and_the_host_none_of_it(world):
    server, names = Server(world), [f"agent{number}" for number in range(8)]
    started = [
        subprocess.Popen(
            [DIBS, "status", "--agent", name], cwd=world.repo, env=world.env, stdout=subprocess.PIPE
        )
        for name in names
    ]
    greetings = [re.findall(r"You are (\w+)", each.communicate()[0].decode()) for each in started]
    assert greetings == [[name] for name in names]
    assert dibs(world, "status").by_server
    assert TOKEN in server.call("dibs_claim", patterns=[TOKEN])
