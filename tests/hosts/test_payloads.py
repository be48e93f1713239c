"""Payloads captured from the hosts, through the real ``dibs hook HOST``."""

import time

import pytest

from dibs import hosts
from dibs.events import WriteKind
from tests.support.hosts.codex import patch
from tests.support.hosts.dialects import (
    CLINE_PLUGIN,
    CLINE_SCRIPT,
    CODEX,
    COPILOT,
    COPILOT_AS_CLAUDE,
    DROID,
    GEMINI,
    OPENCODE,
    captured,
)
from tests.support.world import TEXT

PATCHED = ["new.txt", "b.txt", "moved/b2.txt", "c.txt"]
WRITES = [
    (CODEX, "codex/pre_apply_patch_multi", ["a.txt", *PATCHED]),
    (CODEX, "codex/pre_apply_patch_subagent", ["subagent.txt"]),
    (CODEX, "codex/pre_bash_patch_outer", ["sub/d.txt"]),
    (CODEX, "codex/pre_bash_patch_inner", ["sub/d.txt"]),
    (CODEX, "codex/pre_bash_workdir", ["sub/wd.txt"]),
    (GEMINI, "gemini/before_write_file", ["new.txt"]),
    (GEMINI, "gemini/before_replace", ["a.txt"]),
    (GEMINI, "gemini/before_replace_bare_name", ["sub/d.txt"]),
    (GEMINI, "gemini/before_shell", ["sub/wd.txt"]),
    (OPENCODE, "opencode/before_write", ["new.txt"]),
    (OPENCODE, "opencode/before_edit", ["a.txt"]),
    (OPENCODE, "opencode/before_bash", ["sub/wd.txt"]),
    (OPENCODE, "opencode/before_apply_patch_multi", ["a.txt", *PATCHED]),
    (COPILOT, "copilot/pre_create", ["new.txt"]),
    (COPILOT, "copilot/pre_edit", ["a.txt"]),
    (COPILOT, "copilot/pre_apply_patch_multi", PATCHED),
    (COPILOT_AS_CLAUDE, "copilot/claude_format_pre_write", ["new.txt"]),
    (COPILOT_AS_CLAUDE, "copilot/claude_format_pre_write_subagent", ["subagent.txt"]),
    (COPILOT_AS_CLAUDE, "copilot/claude_format_pre_edit", ["a.txt"]),
    (COPILOT_AS_CLAUDE, "copilot/claude_format_pre_apply_patch", PATCHED),
    (CLINE_PLUGIN, "cline/pre_editor_create", ["new.txt"]),
    (CLINE_PLUGIN, "cline/pre_editor_subagent", ["subagent.txt"]),
    (CLINE_PLUGIN, "cline/pre_apply_patch_multi", PATCHED),
    (CLINE_SCRIPT, "cline/pre_editor_replace", ["a.txt"]),
]


@pytest.fixture(autouse=True)
def files(world):
    for name in ("a.txt", "b.txt", "c.txt", "sub/d.txt", "deep/down/d.txt", "sub/odd.txt"):
        world.put(name, TEXT)


@pytest.mark.parametrize(("host", "payload", "targets"), WRITES, ids=[row[1] for row in WRITES])
def test_a_call_meets_the_claims_on_its_targets_and_no_others(world, host, payload, targets):
    world.ok("dibs claim deep d.txt wd.txt sub/odd.txt --agent bob")
    assert not host.send(world, payload).blocked
    world.ok(f"dibs claim {' '.join(targets)} --agent alice")
    heard = host.send(world, payload)
    assert heard.blocked
    assert [name for name in ("alice", *targets) if name not in heard.text] == []


@pytest.mark.parametrize(
    ("host", "before", "over", "changes"),
    [
        (CODEX, "codex/pre_apply_patch_multi", "codex/post_apply_patch_multi", {}),
        (CODEX, "codex/pre_apply_patch_multi", "codex/stop", {}),
        (CODEX, "codex/pre_apply_patch_multi", "codex/session_end", {}),
        (GEMINI, "gemini/before_write_file", "gemini/after_write_file", {}),
        (GEMINI, "gemini/before_write_file", "gemini/after_agent", {}),
        (OPENCODE, "opencode/before_write", "opencode/after_write", {}),
        (COPILOT, "copilot/pre_create", "copilot/post_create", {}),
        (
            COPILOT_AS_CLAUDE,
            "copilot/claude_format_pre_write",
            "copilot/agent_stop",
            {"hook_event_name": "Stop"},
        ),
        (CLINE_PLUGIN, "cline/pre_editor_create", "cline/post_editor_create", {}),
        (CLINE_PLUGIN, "cline/pre_editor_create", "cline/session_shutdown", {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_lock_lasts_until_the_host_says_that_the_call_is_over(world, host, before, over, changes):
    other = world.agent()
    world.ok("dibs config mode warn")  # so that the other agent is told at once, and does not wait
    host.send(world, before)
    assert "right now" in other.bash("echo >> new.txt").text
    host.send(world, captured(world, over, **changes))
    assert "right now" not in other.write("new.txt").text


@pytest.mark.parametrize(
    ("host", "payload", "flags"),
    [
        (CODEX, "codex/session_start", []),
        (CODEX, "codex/subagent_start", []),
        (GEMINI, "gemini/session_start", []),
        (COPILOT, "copilot/session_start", ["sessionStart"]),
        (CLINE_PLUGIN, "cline/task_start", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_newcomer_is_told_what_is_claimed(world, host, payload, flags):
    world.ok("dibs claim src/auth --agent alice")
    assert "alice" in host.send(world, payload, *flags).text


def test_gemini_gets_a_note_after_a_call_because_it_drops_what_is_said_before_one(world):
    world.ok("dibs note --agent alice the schema has moved")
    assert GEMINI.send(world, "gemini/before_write_file").text == ""
    assert "the schema has moved" in GEMINI.send(world, "gemini/after_write_file").text


def test_a_copilot_call_that_arrives_through_both_hooks_is_no_deliberate_repeat(world):
    COPILOT.send(world, "copilot/session_start", "sessionStart")
    world.agent().write("new.txt", "".join(f"their line {number}\n" for number in range(60)))
    assert COPILOT_AS_CLAUDE.send(world, "copilot/claude_format_pre_write").blocked
    assert COPILOT.send(world, "copilot/pre_create").blocked
    assert not COPILOT.send(
        world, captured(world, "copilot/pre_create", timestamp=int(time.time() * 1000))
    ).blocked


def test_a_codex_patch_that_is_announced_twice_leaves_no_lock_behind(world):
    for name in ("pre_bash_patch_outer", "pre_bash_patch_inner"):
        assert not CODEX.send(world, f"codex/{name}").blocked
    CODEX.send(world, captured(world, "codex/pre_bash_patch_inner", hook_event_name="PostToolUse"))
    assert not world.agent().edit("sub/d.txt").blocked


def test_cline_is_sent_to_the_shell_when_its_hub_started_our_server_in_another_repository(world):
    world.ok("git init -q ../first")
    assert not CLINE_PLUGIN.send(world, "cline/pre_mcp", cwd=world.worktree()).blocked
    assert "dibs claim" in CLINE_PLUGIN.send(world, "cline/pre_mcp", cwd=world.root / "first").text
    assert not CLINE_PLUGIN.send(world, "cline/pre_editor_create", cwd=world.root / "first").blocked


def test_droids_patch_meets_claims(world):
    """Built from the tool's schema: Droid turns a scripted model's patch down before any hook runs."""
    world.ok("dibs claim b.txt --agent alice")
    call = {"tool_name": "ApplyPatch", "tool_input": {"input": patch("*** Delete File: b.txt")}}
    assert DROID.send(world, {"hook_event_name": "PreToolUse", "session_id": "s", **call}).blocked


@pytest.mark.parametrize(
    ("host", "payload"),
    [
        ("gemini", "gemini/before_replace"),
        ("opencode", "opencode/before_edit"),
        ("copilot", "copilot/pre_edit"),
        ("cline", "cline/pre_editor_replace"),
        ("codex", "codex/pre_apply_patch_multi"),
        ("claude", {"old_string": "two", "new_string": "2"}),
        ("qwen", {"old_string": "two", "new_string": "2"}),
        ("droid", {"old_str": "two", "new_str": "2"}),
        ("pi", {"edits": [{"oldText": "two", "newText": "2"}]}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edit_says_which_text_it_replaces(world, host, payload):
    if isinstance(payload, dict):
        arguments = {"path" if host == "pi" else "file_path": "a.txt", **payload}
        tool = "edit" if host in ("qwen", "pi") else "Edit"
        sent = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
    else:
        sent = captured(world, payload)
    (call,) = hosts.load(host).parse(hosts.Request(sent, [], {}, str(world.repo))).calls
    edits = [write for write in call.writes if write.kind == WriteKind.EDIT]
    (replacement,) = edits[0].replacements
    assert replacement.old not in ("", replacement.new)
