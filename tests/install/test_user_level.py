"""One install, in the hosts' user-level settings, for every repository. HOME is the test's own."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dibs import hosts
from tests.install.acme import snapshot
from tests.support.hosts.droid import Droid
from tests.support.hosts.everyone import RIGS
from tests.support.processes import announce, serve
from tests.support.world import TEXT, TOKEN

HOST_FOLDERS = (
    ".claude .codex .gemini .config/opencode .copilot .cline .cursor .qwen .factory .config/kilo .pi"
)


def line_in(file):
    return json.loads(Path(file).read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def blocks(world, folder=None):
    return [each["event"] for each in world.json("dibs log -n 100 --json", folder)].count("block")


@pytest.fixture
def home(world):
    return Path(world.env["HOME"])


@pytest.fixture
def installed(world):
    world.ok("dibs hook install claude --user", world.root)


def test_every_host_goes_in_and_comes_out_and_no_working_tree_is_touched(world, home):
    world.ok(f"mkdir -p {HOST_FOLDERS}", home)
    (home / ".gemini/settings.json").write_text('{ // mine\r\n"hooks": {}}')
    (home / ".factory/settings.json").write_text('// Factory CLI Settings\n{"model": "x"}\n')
    (home / ".codex/config.toml").write_text('model = "x"')
    before, repository = snapshot(home), snapshot(world.repo)
    world.ok("dibs init --user --dry-run")
    assert snapshot(home) == before
    said = world.ok("dibs init --user")
    assert [name for name in hosts.NAMES if f"{name}: installed" not in said] == []
    assert ": installed" not in world.ok("dibs init --user", world.root)
    installed = snapshot(home)
    assert "still run here" in world.ok("dibs hook install cline && dibs uninstall --purge")
    assert snapshot(home) == installed
    world.ok("dibs uninstall --user", world.root)
    assert (snapshot(home), snapshot(world.repo)) == (before, repository)


@pytest.mark.parametrize(
    "words", ["hook install pre-commit", "init --agents-md", "init --pre-commit", "uninstall --purge"]
)
def test_what_belongs_to_one_repository_is_refused(world, home, words):
    before = snapshot(home)
    assert "repository" in world.exits(1, f"dibs {words} --user")
    assert snapshot(home) == before


def test_a_repository_in_the_home_folder_does_not_take_the_users_hooks_for_its_own(world, home, installed):
    before = (home / ".claude/settings.json").read_text()
    world.ok("git init -q && dibs hook install claude && dibs uninstall", home)
    assert (home / ".claude/settings.json").read_text() == before


@pytest.mark.parametrize("order", ["user first", "repository first", "at once"])
def test_with_both_installs_a_call_counts_once(world, home, installed, order):
    world.ok("dibs hook install claude && dibs claim src/auth --agent alice")
    lines = [line_in(home / ".claude/settings.json"), line_in(world.repo / ".claude/settings.local.json")]
    lines = lines[::-1] if order == "repository first" else lines
    agent = world.agent()

    def heard(name):
        write = {"tool_name": "Write", "tool_input": {"file_path": name, "content": ""}}
        call = {"hook_event_name": "PreToolUse", "session_id": agent.session, "cwd": str(world.repo), **write}
        with ThreadPoolExecutor(2 if order == "at once" else 1) as threads:
            return list(threads.map(lambda line: agent.run_hook(line, call), lines))

    assert [each.blocked for each in heard(TOKEN)] == [True, True]
    assert blocks(world) == 1
    if order == "at once":  # and the same payload, sent again, is a new call
        world.ok("dibs release --agent alice")
        assert [each.blocked for each in heard(TOKEN)] == [False, False]


def test_a_hook_whose_twin_does_not_run_checks_every_call(world, installed):
    world.ok("dibs claim src/auth --agent alice")
    agent = world.agent()
    call = {"tool_name": "Write", "tool_input": {"file_path": TOKEN, "content": ""}}
    assert agent.event("PreToolUse", **call).blocked
    world.ok("dibs release --agent alice")
    assert not agent.event("PreToolUse", **call).blocked


def test_a_session_learns_the_loop_at_its_start(world, installed):
    agent = world.agent()
    assert "dibs try" in agent.greeting
    assert "dibs try" not in agent.write("new.txt").text + agent.subagent().greeting


def test_outside_a_repository_nothing_is_said_or_written(world, home, installed):
    (folder := world.root / "notes").mkdir()
    before = snapshot(world.root)
    agent = world.agent(folder)
    assert agent.greeting + agent.bash("ls").text + agent.event("Stop").text == ""
    assert snapshot(world.root) == before
    assert not world.state.exists()


def test_a_setting_turns_it_off_for_one_repository(world, installed):
    world.ok("dibs claim src/auth --agent alice && dibs config mode off --local")
    before = sorted(world.state.rglob("*"))
    for agent, path in ((world.agent(), TOKEN), (world.agent(world.root), f"repo/{TOKEN}")):
        heard = agent.write(path)
        assert (agent.greeting, heard.blocked, heard.text) == ("", False, "")
    assert sorted(world.state.rglob("*")) == before
    world.ok("dibs config mode --unset --local")
    assert world.agent().write(TOKEN).blocked


def test_a_session_in_a_folder_of_several_repositories_is_checked_in_each(world, installed):
    second = world.root / "second"
    world.ok("git clone -q repo second && cd second && dibs claim src/auth --agent alice", world.root)
    neighbour, agent = world.agent(), world.agent(world.root, CLAUDE_PROJECT_DIR=str(world.root))
    neighbour.edit("README.md", "two", "theirs")
    assert "dibs try" in agent.read("repo/docs/guide.md").text
    assert "alice" in agent.bash(f"cd second && rm {TOKEN}").text
    assert agent.bash("git -C repo reset --hard").blocked
    assert agent.write("repo/README.md").blocked
    assert not agent.bash("cd second && echo mine > new.txt && dibs claim docs").blocked
    [changed] = world.json("dibs changes --json", second)
    assert changed["lines"][0]["label"].startswith("claude-")

    agent.begin_edit("repo/docs/guide.md")
    agent.event("StopFailure", error="rate_limit")
    assert not neighbour.edit("docs/guide.md").blocked
    agent.event("SessionEnd")
    world.ok("dibs check docs/guide.md --agent bob", second)
    assert world.faults() == []


def test_a_command_that_names_no_repository_is_checked_in_the_one_last_entered(world, installed):
    ann, agent = world.agent(DIBS_AGENT="ann"), world.agent(world.root, CLAUDE_PROJECT_DIR=str(world.root))
    theirs = serve(world, ann)
    agent.read("repo/README.md")
    own = serve(world, agent)
    assert "ann" in announce(agent, f"pkill -f {theirs.word}").text
    assert not announce(agent, f"pkill -f {own.word}").blocked
    assert announce(ann, f"pkill -f {own.word}").blocked
    assert world.faults() == []


@pytest.mark.full
def test_a_real_droid_reads_its_files_with_comments(world):
    host = Droid(world)
    for name in ("settings", "mcp"):
        world.put(f".factory/{name}.json", "// Factory CLI Settings\n{ /* none yet */ }\n")
    world.ok("dibs hook install droid && dibs claim src/auth --agent alice --reason 'rotating keys'")
    run = host.run([held := host.write("src/auth/new.py"), status := host.mcp("dibs_status")])
    assert "rotating keys" in run.text(held)
    assert "rotating keys" in run.text(status)


@pytest.mark.full
def test_doctor_knows_of_it(world, home):
    world.ok("dibs hook install gemini --user --no-mcp")
    world.worktree()
    said = world.ok("dibs doctor")
    assert "gemini      installed for the user, runs" in said
    assert said.count("not in use") == 1
    assert "not in use  claude, codex, opencode" in said
    start = {"hook_event_name": "SessionStart", "session_id": str(uuid.uuid4()), "cwd": str(world.repo)}
    world.ok("dibs hook gemini --user", stdin=json.dumps(start))
    assert world.json("dibs doctor --json")["protected"]
    world.ok("rm -r .local", home)
    assert "gemini: the set-up is incomplete" in world.exits(1, "dibs doctor")
    world.ok("dibs hook install gemini --user --no-mcp")
    (home / ".gemini/settings.json").write_text("{}")
    assert "`dibs hook install gemini --user`" in world.exits(1, "dibs doctor", world.root)


@pytest.mark.full
@pytest.mark.parametrize("rig", RIGS, ids=lambda rig: rig.name)
def test_a_real_host_is_refused_in_a_subfolder_of_a_repository_made_later(world, rig):
    host = rig(world)
    world.ok(f"dibs hook install {host.name} --user", world.root)
    world.ok("rm -rf .git && git init -q && git add -A && git commit -qm later")
    world.ok("dibs claim src/auth --agent alice --reason 'rotating keys'")
    script = [
        held := host.write(host.path("src/auth/new.py")),
        host.write(host.path("src/free.py"), TEXT),
        status := host.mcp("dibs_status"),
    ]
    run = host.run(script, cwd=world.repo / "src")
    assert "rotating keys" in run.text(held)
    assert "rotating keys" in run.text(status)
    assert run.saw("in place of git's commands")
    assert world.ok("git status --short --ignored") == "?? src/free.py\n"
    assert (blocks(world), world.faults()) == (1, [])


@pytest.mark.full
@pytest.mark.parametrize("rig", RIGS, ids=lambda rig: rig.name)
def test_in_a_real_host_with_both_installs_a_call_counts_once(world, rig):
    host = rig(world)
    world.ok(f"dibs hook install {host.name} --user --no-mcp && dibs hook install {host.name}")
    world.ok("dibs claim src/auth --agent alice")
    other = world.agent()
    run = host.run(
        [
            held := host.write("src/auth/new.py"),
            lambda: other.edit("README.md", "two", "theirs"),
            stale := host.shell("echo mine > README.md"),
            host.shell("echo mine > README.md"),
        ]
    )
    assert "alice" in run.text(held)
    assert "have not seen" in run.text(stale)
    assert (world.text("README.md"), blocks(world), world.faults()) == ("mine\n", 2, [])
