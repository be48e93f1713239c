import json
import re
import signal
import subprocess

import pytest

from dibs import client, health, limits
from dibs.install import MARK
from tests.support import released
from tests.support.hosts.dialects import CODEX
from tests.support.servers import listed
from tests.support.warm import Server
from tests.support.world import TOKEN, eventually

pytestmark = pytest.mark.full  # doctor starts each hook and server that it finds

LOCAL = ".claude/settings.local.json"


@pytest.fixture
def protected(world):
    world.ok("dibs init --claude-hook --pre-commit")
    return world


def claude(world):
    return next(host for host in world.json("dibs doctor --json")["hosts"] if host["name"] == "claude")


def findings(world, **env):
    done = world.sh("dibs doctor --json", **env)
    report = json.loads(done.stdout)
    assert done.returncode == (1 if report["findings"] else 0)
    assert report["protected"] == (not report["findings"] and not report["unconfirmed"])
    return [": ".join(finding.values()) for finding in report["findings"]]


def test_the_fixes_that_it_gives_lead_to_protection(world):
    world.put(".claude/settings.json", "{}")
    assert "Not fully protected" in world.exits(1, "dibs doctor")
    for finding in findings(world):
        world.ok(finding.split("`")[1])
    assert "the hook has never fired" in world.ok("dibs doctor")
    assert not claude(world)["protected"]
    world.agent()
    assert "Protected." in world.ok("dibs doctor", world.worktree())
    assert claude(world)["protected"]


def test_trust_that_cannot_be_read_is_confirmed_by_a_firing_of_the_present_lines(world):
    def unconfirmed():
        return [each["problem"] for each in world.json("dibs doctor --json")["unconfirmed"]]

    world.ok("dibs hook install codex --no-mcp && dibs hook install pre-commit")  # with no `codex` to ask
    assert "trust in the hook cannot be read" in unconfirmed()[0]
    CODEX.send(world, "codex/session_start")
    assert unconfirmed() == []
    world.ok("dibs hook install codex --no-mcp --shared")
    assert "has not fired since" in unconfirmed()[0]


def test_a_line_is_tried_the_way_its_host_starts_it(world):
    """Cursor appends the payload to the line, where this one gives it to ``true``."""
    world.ok("dibs hook install pre-commit")
    table = {"preToolUse": [{"command": released.line("cursor")}]}
    world.put(".cursor/hooks.json", json.dumps({"version": 1, "hooks": table}))
    (finding,) = findings(world)
    assert "dibs does not get the payload" in finding
    world.ok("dibs init")
    assert findings(world) == []


@pytest.mark.parametrize(("server", "problem"), [(True, "do not protect"), (False, "faster")])
def test_the_lines_of_version_0_2_are_reported_and_upgraded_in_place(protected, server, problem):
    settings = json.loads(released.claude_settings(server=server))
    settings["hooks"]["PreToolUse"].insert(0, own := {"hooks": [{"type": "command", "command": "lint"}]})
    protected.put(LOCAL, json.dumps(settings))
    assert claude(protected).items() >= {"route": "python", "better_route": "client"}.items()
    assert problem in findings(protected)[0]
    protected.ok("dibs init")
    assert "by the C client" in protected.ok("dibs doctor")
    before_tools = json.loads(protected.text(LOCAL))["hooks"]["PreToolUse"]
    assert before_tools[0] == own
    assert sum(bool(re.fullmatch(group["matcher"], "Write")) for group in before_tools[1:]) == 1


def test_a_plugin_of_version_0_2_is_upgraded_to_the_socket(world):
    def route():
        return {each["name"]: each["route"] for each in world.json("dibs doctor --json")["hosts"]}["opencode"]

    argv = json.dumps([*client.COMMAND, "opencode"])
    world.put(".opencode/plugins/dibs.js", f"// {MARK}\nconst HOOK = {argv}\n")
    assert route() == "python"
    world.ok("dibs init")
    assert route() == "socket"


def test_only_a_real_call_counts_as_a_firing(protected):
    protected.ok("dibs doctor")
    assert claude(protected).items() >= {"installed": True, "runnable": True, "last_fired": None}.items()
    protected.agent()
    protected.ok(f"echo x >> {TOKEN} && git commit -qam x")
    assert claude(protected)["last_fired"]
    assert protected.json("dibs doctor --json")["commit_hook"]["last_fired"]


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (f"sed -i.bak 's,/dibs/launch.py,/moved&,' {LOCAL}", "claude: it cannot run"),
        (f"sed -i.bak 's,PreToolUse,Notification,' {LOCAL}", "claude: the set-up is incomplete"),
        (f"echo , >> {LOCAL}", "not valid JSON"),
        ("chmod -x .git/hooks/pre-commit", "pre-commit: the set-up is incomplete"),
        ("dibs pause 5m", "dibs pause off"),
        ("dibs config mode warn", "dibs config mode enforce"),
        ("echo '[' > .dibs/config.json", "settings: "),
        ("dibs claim src && echo '{' > .git/dibs/leases/torn.json", "torn.json"),
        ("mkdir -p .git/dibs/local/logs && echo {} > .git/dibs/local/logs/torn.json", "torn.json"),
        ("rm -rf .git/dibs && touch .git/dibs", "store: "),
    ],
)
def test_each_kind_of_damage_is_one_finding(protected, damage, expected):
    protected.ok(damage)
    (finding,) = findings(protected)
    assert expected in finding


def test_only_a_server_that_answers_is_counted(protected):
    server = Server(protected)
    eventually(lambda: listed(protected))
    assert protected.json("dibs doctor --json")["servers"] == 1
    assert protected.json("umask 0137 && dibs doctor --json")["servers"] == 0
    server.process.send_signal(signal.SIGSTOP)
    assert protected.json("dibs doctor --json")["servers"] == 0
    server.process.kill()
    server.process.wait()
    assert protected.json("dibs doctor --json")["servers"] == 0
    assert protected.faults() == []


def test_a_hook_that_failed_open_is_reported(protected):
    health.note_fault(str(protected.state), "claude", "disk on fire")
    assert "disk on fire" in findings(protected)[0]
    assert claude(protected)["errors"][0]["error"] == "disk on fire"


def test_a_limit_that_was_reached_is_reported_with_its_step(protected):
    for number in range(limits.UNTRACKED_FILES + 1):
        protected.put(f"out/{number}.o", "x")
    assert "untracked files in out" in protected.agent().greeting
    (finding,) = findings(protected)
    assert ".gitignore" in finding


def test_a_shared_hook_needs_dibs_on_the_path(world):
    world.ok("dibs hook install claude --shared && dibs hook install pre-commit")
    assert not findings(world)
    assert "not on the PATH" in world.exits(1, "~/bin/dibs doctor", PATH="/usr/bin:/bin")


def test_settings_with_comments_are_read_and_having_no_host_is_said(world):
    world.ok("dibs hook install pre-commit")
    assert "only commits are checked" in world.ok("dibs doctor")
    world.put(
        "../home/.gemini/settings.json",
        '{"a": "//", // mine\n"security": {"folderTrust": {"enabled": false}}}',
    )
    world.ok("dibs hook install gemini && dibs doctor")


def test_an_untrusted_folder_is_reported_and_never_trusted_for_the_user(world):
    world.ok("dibs hook install gemini && dibs hook install pre-commit")
    assert "trust" in findings(world)[0]
    world.put("../home/.gemini/trustedFolders.json", json.dumps({str(world.repo): "TRUST_FOLDER"}))
    assert not findings(world)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        (".claude/settings.json", "TOOL hook claude"),
        (LOCAL, "TOOL hook claude"),
        (".claude/settings.json", 'dibs hook claude "$(TOOL)"'),
        (".claude/settings.json", "{ dibs hook claude `TOOL` || true; }"),
        (".claude/settings.json", "PATH=FOLDER dibs hook claude"),
    ],
)
def test_a_committed_command_is_not_run(world, name, line):
    world.put("tools/dibs", f"#!/bin/sh\n> {world.root}/ran\n").chmod(0o755)
    command = line.replace("TOOL", "FOLDER/dibs").replace("FOLDER", f"{world.repo}/tools")
    handler = {"type": "command", "command": command}
    world.put(name, json.dumps({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}))
    world.ok("git add -A && git commit -qm hook")
    assert findings(world)[0].startswith("claude")
    assert not (world.root / "ran").exists()


def test_a_read_only_state_folder(protected):
    if subprocess.run("unshare -rm true", shell=True, capture_output=True, check=False).returncode:
        pytest.skip("needs a mount namespace")
    protected.ok("dibs claim src")
    said = protected.exits(1, "unshare -rm sh -c 'mount -o bind,ro .git .git && dibs doctor'")
    assert "1 finding" in said
    assert "sandbox" in said


@pytest.mark.parametrize(
    "harm", ["git clean -fdxq", "dibs config mode warn", "dibs config mode warn --local"]
)
def test_it_notices_what_turns_protection_off_and_its_fix_works(protected, harm):
    protected.ok(harm)
    [finding] = findings(protected)
    protected.ok(finding.split("`")[1])
    assert findings(protected) == []
