"""Patches, as Codex sends them, beside a Claude Code session."""

import uuid

import pytest

from dibs.hosts import Request
from dibs.server import answering
from tests.support.world import TOKEN, opaque

MOVED = "src/auth/moved.py"


def codex_says(world, event, tool, text, call_id):
    payload = {"session_id": "codex-1", "cwd": str(world.repo), "hook_event_name": event}
    payload |= {"tool_name": tool, "tool_input": {"command": text}, "tool_use_id": call_id}
    return answering.respond("codex", Request(payload, [], world.env, str(world.repo))).stdout


def codex_patches(world, body, effect, *, through_the_shell):
    """A hook in the server is not told that the patch's call is a child of the shell's."""
    patch, call_id = f"*** Begin Patch\n{body}\n*** End Patch", uuid.uuid4().hex
    if through_the_shell:
        assert codex_says(world, "PreToolUse", "Bash", f"apply_patch <<'EOF'\n{patch}\nEOF", "outer") == ""
    assert codex_says(world, "PreToolUse", "apply_patch", patch, call_id) == ""
    world.ok(effect)
    assert codex_says(world, "PostToolUse", "apply_patch", patch, call_id) == ""


@pytest.mark.parametrize("through_the_shell", [False, True])
def test_a_moved_file_keeps_its_authors(world, agent, through_the_shell):
    claude = agent()
    claude.edit(TOKEN, "three", "claudes")
    body = f"*** Update File: {TOKEN}\n*** Move to: {MOVED}\n@@\n-one\n-two\n+uno\n+dos"
    effect = f"mv {TOKEN} {MOVED} && sed -i 's/one/uno/;s/two/dos/' {MOVED}"
    codex_patches(world, body, effect, through_the_shell=through_the_shell)
    assert claude.label in codex_says(world, "PreToolUse", "Bash", "git clean -fd", "clean")
    assert claude.edit("README.md").text == ""


def test_a_patch_through_the_shell_leaves_no_command_running(world, agent):
    body = "*** Update File: README.md\n@@\n-one\n+1"
    codex_patches(world, body, "sed -i s/one/1/ README.md", through_the_shell=True)
    claude = agent()
    claude.shell("dibs claim src")
    assert claude.bash(opaque(f"echo x >> {TOKEN}")).text == ""
