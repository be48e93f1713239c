"""Every installed line that can refuse, started in each shell and each way that its host may start it."""

import json
import subprocess
from dataclasses import replace

import pytest

from dibs import hosts
from dibs.git.repo import discover
from dibs.install import Site
from dibs.install.doctor import probe
from dibs.system import commands
from tests.support.conda import conda_tool
from tests.support.hosts.dialects import captured
from tests.support.world import TOKEN


@pytest.fixture
def site(world):
    world.ok(f"dibs claim {TOKEN} new.txt a.txt --agent alice")
    return Site(discover(str(world.repo)), str(world.state), mcp=False)


def payload_for(world, host):
    write = {"file_path": str(world.repo / TOKEN), "content": "x"}
    common = {"session_id": "s", "cwd": str(world.repo), "hook_event_name": "PreToolUse", "tool_input": write}
    cursor = {"hook_event_name": "preToolUse", "cursor_version": "3", "tool_name": "Write"}
    built = {"claude": "Write", "qwen": "write_file", "droid": "Create"}
    kept = {"codex": "pre_apply_patch_multi", "gemini": "before_write_file", "copilot": "pre_create"}
    if host in kept:
        return json.dumps(captured(world, f"{host}/{kept[host]}"))
    return json.dumps(common | ({"tool_name": built[host]} if host in built else cursor))


def line_of(site, host, event, key="command"):
    (table, *_) = (part.table for part in hosts.load(host).setup(site).parts if getattr(part, "table", None))
    (group, *_) = next(groups for name, groups in table.items() if name.lower() in event.split("|"))
    return group.get("hooks", [group])[0][key]


def output(world, argv, stdin):
    done = subprocess.run(argv, input=stdin, cwd=world.repo, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.full
@pytest.mark.parametrize("shared", [False, True], ids=["local", "shared"])
@pytest.mark.parametrize(
    ("installed", "sender"),
    [
        *((host, host) for host in ("claude", "codex", "gemini", "copilot", "cursor", "qwen", "droid")),
        ("claude", "cursor"),
    ],
)
def test_in_posix_shells(world, site, installed, sender, shared):
    key = "bash" if installed == "copilot" else "command"
    line = line_of(replace(site, shared=shared), installed, "pretooluse|beforetool", key)
    (_, *words), stdin = probe.started(line, payload_for(world, sender), "posix", appended=sender == "cursor")
    for shell in ("sh", "bash", "zsh"):
        assert "alice" in output(world, [shell, *words], stdin), shell


@pytest.mark.full
@pytest.mark.parametrize("shared", [False, True], ids=["local", "shared"])
@pytest.mark.parametrize("host", ["codex", "gemini", "copilot", "cursor", "qwen"])
def test_in_powershell(world, site, monkeypatch, host, shared):
    monkeypatch.setattr(commands, "native_shell", lambda: "powershell")
    key = "powershell" if host == "copilot" else "command"
    line = line_of(replace(site, shared=shared), host, "pretooluse|beforetool", key)
    (_, *words), stdin = probe.started(
        line, payload_for(world, host), "powershell", appended=host == "cursor"
    )
    assert "alice" in output(world, [conda_tool("pwsh"), *words], stdin)


@pytest.mark.full
@pytest.mark.parametrize("shell", ["posix", "powershell"])
def test_the_line_for_a_sessions_start_speaks_up_only_when_dibs_is_gone(world, site, monkeypatch, shell):
    monkeypatch.setattr(commands, "native_shell", lambda: shell)
    line = line_of(site, "cursor", "sessionstart")
    program = conda_tool("pwsh") if shell == "powershell" else "sh"
    payload = json.dumps({"hook_event_name": "sessionStart", "conversation_id": "c"})

    def told(line):
        (_, *words), stdin = probe.started(line, payload, shell, appended=True)
        return json.loads(output(world, [program, *words], stdin))["additional_context"]

    assert "claimed by alice" in told(line)
    assert "cannot run" in told(line.replace("dibs-hook", "gone"))
    assert "cannot run" in told(line.replace("launch.py", "gone.py"))
