"""Real Claude Code, with a server that answers its hooks and without one."""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dibs import health, limits
from dibs.client import PACKAGE
from tests.support.hosts.claude import Claude
from tests.support.hosts.script import ApiError, call
from tests.support.servers import kill_servers, new_processes
from tests.support.world import TEXT, TOKEN, eventually

pytestmark = pytest.mark.full

SETTINGS = ".claude/settings.local.json"
ROUNDS = 8


@pytest.fixture(params=["warm", "spawned"])
def route(request):
    return request.param


@pytest.fixture
def claude(world, route):
    host = Claude(world)
    world.ok("dibs hook install claude" + " --no-mcp" * (route == "spawned"))
    assert ('"async"' not in world.text(SETTINGS)) == (route == "warm")
    yield host
    assert health.faults(str(world.state)) == []


def add_hook(world, event, matcher, command):
    """One of the user's own."""
    settings = json.loads(world.text(SETTINGS))
    settings["hooks"][event].append({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
    world.put(SETTINGS, json.dumps(settings))


def open_calls(world):
    return list(world.state.glob("local/calls/*.json"))


def racing(claude, meet):
    """Two scripts that edit different lines of each file at the same moment, and again if that was refused."""
    names = [f"race{number}.txt" for number in range(ROUNDS)]
    for name in names:
        claude.world.put(name, TEXT)

    def steps(name, old):
        edit = claude.edit(name, old, old.upper())
        yield from (claude.read(name), meet, edit, meet)
        yield lambda: None if old.upper() in claude.world.text(name) else edit

    return [[step for name in names for step in steps(name, old)] for old in ("one", "three")]


def assert_nothing_lost(world, results):
    """On a slow machine an edit may hold its lock for longer than the other waits. Nothing else excuses a repeat."""
    for refused in (result for result in results if result.is_error):
        assert "right now" in refused.text
        assert refused.seconds >= limits.EDIT_LOCK_WAIT
    assert sum(result.call.tool == "Edit" and not result.is_error for result in results) == 2 * ROUNDS
    assert [world.text(f"race{number}.txt") for number in range(ROUNDS)] == ["ONE\ntwo\nTHREE\n"] * ROUNDS


@pytest.mark.parametrize("start", ["root", "subfolder", "outside worktree", "nested worktree"])
def test_a_claimed_file_is_refused_wherever_the_client_starts(world, claude, start):
    world.ok("dibs claim src/auth --agent alice --reason 'rework login' --ttl 90m")
    folder = {"outside worktree": "../other", "nested worktree": ".claude/worktrees/one"}.get(start)
    root = world.worktree(folder) if folder else world.repo
    claimed, free = claude.write(root / "src/auth/new.py"), claude.write(root / "src/new.py")
    run = claude.run([claimed, free], cwd=root / "src" if start == "subfolder" else root)
    assert 'claimed by alice ("rework login"), expires in 1h' in run.text(claimed)
    assert not (root / "src/auth/new.py").exists()
    assert (root / "src/new.py").exists()


def test_two_sessions_that_race_lose_nothing(world, claude):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(claude.run, racing(claude, threading.Barrier(2, timeout=90).wait)))
    assert_nothing_lost(world, [result for run in runs for result in run.results])


def test_two_subagents_that_race_lose_nothing(world, claude):
    first, second = racing(claude, threading.Barrier(2, timeout=90).wait)
    run = claude.run([[claude.subagent("a", first), claude.subagent("b", second)]])
    assert_nothing_lost(world, run.results)


@pytest.mark.parametrize("isolation", [{}, {"isolation": "worktree"}], ids=["together", "in worktrees"])
def test_subagents_claim_for_themselves_through_the_one_server(world, claude, route, isolation):
    if route == "spawned":
        world.ok("claude mcp add --scope local dibs -- dibs mcp")
    meet = threading.Barrier(2, timeout=90).wait

    def script(own, other):
        writes = [call("Write", file_path=f"{folder}/new.txt", content="x") for folder in (own, other)]
        return [meet, claude.mcp("dibs_claim", patterns=[own]), meet, *writes, meet]

    scripts = {"a": script("src", "docs"), "b": script("docs", "src")}
    run = claude.run([[claude.subagent(name, steps, **isolation) for name, steps in scripts.items()]])
    for name in scripts:
        claim, own, other = run.of(name)
        assert claim.text.startswith("GRANTED")
        assert not own.is_error, own.text
        assert other.is_error
        assert "is claimed by" in other.text
    assert world.events().count("release") == 2


def test_a_session_hears_of_others_and_leaves_nothing_behind(world, claude):
    world.ok("dibs claim docs --agent bob --reason 'new guide'")
    run = claude.run(
        [
            claude.shell("dibs claim src"),
            lambda: world.ok("dibs note 'User.id is now a UUID' --agent bob"),
            claude.read(TOKEN),
            claude.edit(TOKEN),
            claude.subagent("helper", [claude.read("README.md")]),
        ]
    )
    assert not any(result.is_error for result in run.results)
    assert run.saw("new guide")
    assert run.saw("new guide", "helper")
    assert json.dumps(run.last_request["main"]).count("User.id is now a UUID") == 1
    assert [lease["agent"] for lease in world.json("dibs status --json")["leases"]] == ["bob"]
    assert "release" in world.events()
    assert open_calls(world) == []


def test_a_lock_lasts_as_long_as_its_edit_and_no_longer(world, claude):
    """The warm route has no PostToolUse for an edit. It relies on the order that is checked here."""
    add_hook(world, "PreToolUse", "Edit", "echo 'not today' >&2; exit 2")
    add_hook(world, "PreToolUse", "Write", "sleep 1")
    add_hook(world, "PreToolUse", "Read", "test -e first.txt && touch was-written")
    freed = []

    def steps():
        return [claude.edit(TOKEN), lambda: freed.append(eventually(lambda: not open_calls(world)))]

    run = claude.run(
        [
            [claude.write("first.txt"), claude.read("README.md")],
            lambda: freed.append((world.repo / "was-written").exists()),
            claude.read(TOKEN),
            *steps(),
            claude.subagent("helper", [claude.read(TOKEN), *steps()]),
        ]
    )
    assert freed == [True, True, True]
    assert run.saw("not today")
    assert run.saw("not today", "helper")
    assert world.json("dibs history first.txt --json")[0]["agent"].startswith("claude-")


def test_a_read_lets_a_write_replace_what_another_agent_wrote(world, claude):
    blind, informed = claude.write("README.md"), claude.write(TOKEN)
    other = []
    run = claude.run(
        [
            lambda: other.append(world.agent()),
            lambda: [other[0].write(name, "theirs\n") for name in ("README.md", TOKEN)],
            claude.read(TOKEN),
            informed,
            blind,
        ]
    )
    assert "theirs" in run.text(blind)
    assert (world.text("README.md"), world.text(TOKEN)) == ("theirs\n", "mine\n")


def test_edits_go_on_once_dibs_is_gone(world, claude):
    world.ok("dibs claim src --agent alice")
    world.put(SETTINGS, world.text(SETTINGS).replace(PACKAGE, "/gone/dibs"))
    if (user := claude.home / ".claude.json").exists():
        user.write_text(user.read_text().replace('"-m"', '"-S", "-m"'))  # Python is there, the package is not
    run = claude.run([claude.write("src/new.py"), claude.shell("touch ran")])
    assert [result.is_error for result in run.results] == [False, False]


@pytest.mark.parametrize("route", ["warm"])
def test_a_claim_holds_when_the_server_is_killed_between_two_calls(world, claude):
    world.ok("dibs claim src/auth --agent alice")
    started, counts = new_processes(world, SETTINGS), []
    first, second = claude.write("src/auth/first.py"), claude.write("src/auth/second.py")

    def count():
        counts.append(started())

    run = claude.run(
        [count, first, count, lambda: kill_servers(world), second, count, claude.write("free.py")]
    )
    assert "alice" in run.text(first)
    assert "alice" in run.text(second)
    assert counts[0] == counts[1] < counts[2]  # the server answered the first, and a new process the second
    assert world.ok("git status --short").split() == ["??", "free.py"]


@pytest.mark.parametrize("route", ["warm"])
def test_a_session_that_leaves_the_server_out_is_protected_all_the_same(world, claude):
    world.ok("dibs claim src/auth --agent alice")
    held, informed = claude.write("src/auth/new.py"), claude.write("README.md")
    script = [held, lambda: world.agent().write("README.md", "theirs\n"), claude.read("README.md"), informed]
    run = claude.run(script, args=["--strict-mcp-config"])
    assert "alice" in run.text(held)
    assert world.text("README.md") == "mine\n"
    assert not run.saw("NOT protected")


@pytest.mark.parametrize("route", ["warm"])
def test_a_subagent_that_works_in_another_repository_claims_there(world, claude):
    world.ok("git init -q second")
    helper = claude.subagent("helper", [claim := claude.mcp("dibs_claim", patterns=["notes.txt"])])
    run = claude.run([claude.shell("cd second"), helper])
    assert run.text(claim).startswith("GRANTED")
    events = world.json("dibs log --json", world.repo / "second")
    assert [each["event"] for each in events] == ["claim", "release"]
    assert "claim" not in world.events()


@pytest.mark.parametrize("route", ["warm"])
def test_the_hook_of_version_0_3_that_calls_a_removed_tool_blocks_nothing_and_is_replaced(world, claude):
    settings = json.loads(current := world.text(SETTINGS))
    before_tools = settings["hooks"]["PreToolUse"]
    before_tools[1]["matcher"] = before_tools[1]["matcher"].replace("Monitor", "Monitor|mcp__dibs__.*")
    gate = {"type": "mcp_tool", "server": "dibs", "tool": "gate", "input": {"host": "claude"}}
    before_tools.append({"matcher": "mcp__dibs__.*", "hooks": [gate]})
    world.put(SETTINGS, json.dumps(settings))
    own, helpers = (claude.mcp("dibs_claim", patterns=[name]) for name in ("docs", "src"))
    run = claude.run([own, claude.subagent("helper", [helpers, by_shell := claude.shell("dibs claim src")])])
    assert run.text(own).startswith("GRANTED")
    assert "in your shell" in run.text(helpers)
    assert "src/**" in run.text(by_shell)
    assert "do not protect" in world.exits(1, "dibs doctor")
    world.ok("dibs init")
    assert json.loads(world.text(SETTINGS)) == json.loads(current)


@pytest.mark.parametrize("route", ["warm"])
def test_a_turn_that_an_api_error_ends_leaves_no_lock_and_an_idle_agent(world, claude):
    """The session stays open for more prompts, so only StopFailure can say that the turn is over."""

    def states():
        return [
            agent["state"]
            for agent in world.json("dibs status --json")["agents"]
            if agent["host"] == "claude"
        ]

    def prompt_and_look(process):
        prompt = {"type": "user", "message": {"role": "user", "content": "go"}}
        print(json.dumps(prompt), file=process.stdin, flush=True)
        keeping_open = os.dup(process.stdin.fileno())
        try:
            ready.set()
            eventually(lambda: (world.repo / "new.txt").exists() and states() == ["idle"], 90)
            return open_calls(world)
        finally:
            os.close(keeping_open)

    def started(process):
        looks.append(threads.submit(prompt_and_look, process))
        ready.wait()

    looks, ready = [], threading.Event()
    streaming = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    with ThreadPoolExecutor() as threads:
        claude.run(
            [claude.write("new.txt"), ApiError()], args=streaming, started=started, stdin=subprocess.PIPE
        )
    assert looks[0].result() == []
