"""Claims and edit locks with neither git nor a shell on the PATH. So these tests run on Windows as they are."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from dibs import cli, client, health
from dibs.client import protocol, sockets
from tests.support.agent import Agent
from tests.support.world import eventually

DIBS = [sys.executable, "-m", "dibs"]


class Bare:
    """Stands in for a ``World``: a repository that is laid out by hand, and processes started with no shell."""

    def __init__(self, repo):
        self.repo, self.env, self.processes = repo, {}, []
        for name, text in {
            ".git/HEAD": "ref: refs/heads/main\n",
            "docs/guide.md": "two\n",
            "a.py": "two\n",
        }.items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(text)

    def sh(self, command, cwd=None, stdin="", **env):
        argv = [*client.COMMAND, *command.removeprefix("dibs hook ").split()]
        options = {"capture_output": True, "encoding": "utf-8", "check": False}
        return subprocess.run(argv, cwd=cwd or self.repo, env=os.environ | env, input=stdin, **options)

    def start(self, *argv):
        self.processes.append(
            subprocess.Popen(argv, cwd=self.repo, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        )
        return self.processes[-1]

    def agent(self):
        agent = Agent(self, self.repo, str(uuid.uuid4()), self.start(sys.executable, "-ISc", "input()"), {})
        agent.event("SessionStart", source="startup")
        return agent


@pytest.fixture
def bare(tmp_path, monkeypatch, sealed):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    monkeypatch.setenv("USERPROFILE", sealed["HOME"])
    made = Bare(tmp_path.resolve() / "my repo")
    monkeypatch.chdir(made.repo)
    assert cli.main(["claim", "docs", "--agent", "alice"]) == 0
    yield made
    for process in made.processes:
        process.kill()
        process.communicate()


def spellings(file):
    usual = [str(file), os.path.join("docs", "..", "docs", file.name)]
    if sys.platform != "win32":
        return usual
    drive, rest = file.drive[0].lower(), file.as_posix()[2:]
    return [*usual, str(file).upper(), file.as_posix(), f"/{drive}{rest}", f"/{drive}:{rest}", rf"\\?\{file}"]


def test_a_claim_holds_however_its_file_is_spelled(bare):
    agent = bare.agent()
    for path in spellings(bare.repo / "docs/guide.md"):
        heard, _ = agent.begin("Write", file_path=path, content="mine")
        assert heard.blocked, path
        assert "alice" in heard.text
    assert cli.main(["check", os.path.join("docs", "guide.md"), "--agent", "bob"]) == 2
    assert not agent.edit("a.py").blocked


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("Bash", "rm -r docs"),
        ("Bash", "git add -A; echo x > docs/new"),
        ("PowerShell", r"'x' > .\docs\guide.md"),
    ],
)
def test_a_claim_holds_against_a_command(bare, tool, command):
    assert "alice" in bare.agent().begin(tool, command=command)[0].text


def test_the_agent_and_doctor_hear_what_goes_unchecked(bare):
    heard, _ = bare.agent().begin("Bash", command="make")
    assert "git is not on the PATH" in heard.text
    assert "git" in [each.topic for each in health.reductions(str(bare.repo / ".git/dibs"))]


def test_a_lock_lasts_until_its_call_or_its_process_ends(bare):
    first, second, third = bare.agent(), bare.agent(), bare.agent()
    _, call = first.begin_edit("a.py")
    assert second.begin_edit("A.PY" if sys.platform == "win32" else "a.py")[0].blocked
    first.finish(call)
    assert not second.begin_edit("a.py")[0].blocked
    second.crash()
    assert not third.begin_edit("a.py")[0].blocked


def test_only_one_of_several_racing_claims_wins(bare):
    racers = [bare.start(*DIBS, "claim", "a.py", "--agent", f"racer{number}") for number in range(3)]
    assert sorted(racer.wait() for racer in racers) == [0, 2, 2]


@pytest.mark.full
def test_a_server_answers_the_client_and_a_dead_one_costs_nothing(bare):
    server, agent = bare.start(*DIBS, "mcp"), bare.agent()
    [address] = eventually(lambda: sockets.servers_for(str(bare.repo)), seconds=240)
    write = {"tool_name": "Write", "tool_input": {"file_path": "docs/guide.md", "content": "x" * 200_000}}
    payload = {"session_id": agent.session, "cwd": str(bare.repo), "hook_event_name": "PreToolUse", **write}
    argv, env, stdin = (
        [*client.COMMAND, "claude", "--json"],
        os.environ | agent.env,
        json.dumps(payload).encode(),
    )
    run = protocol.HookRun(argv, str(bare.repo), env, client.current_umask(), "1", stdin)
    assert b"alice" in eventually(lambda: client.forward(run)).stdout
    server.kill()
    server.wait()
    assert agent.run_hook("dibs hook claude", payload).blocked
    assert not Path(address).exists()
