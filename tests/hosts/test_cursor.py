"""Cursor cannot be run here. These payloads are built from the fields that its documentation and SDK show."""

import json
import uuid
from dataclasses import dataclass, field

import pytest

from tests.support.hosts.dialects import CURSOR, CURSOR_AS_CLAUDE
from tests.support.world import TOKEN


@dataclass
class Conversation:
    world: object
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def event(self, name, through=CURSOR, **fields):
        common = {"conversation_id": self.id, "generation_id": "g", "cursor_version": "3.0", "cwd": ""}
        roots = {"workspace_roots": [str(self.world.repo)]}
        return through.send(self.world, {"hook_event_name": name, **common, **roots, **fields})

    def call(self, tool, **arguments):
        if "file_path" in arguments:
            arguments["file_path"] = str(self.world.repo / arguments["file_path"])
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": str(uuid.uuid4())}

    def before(self, tool, through=CURSOR, **arguments):
        return self.event("preToolUse", through, **self.call(tool, **arguments))


def length(world, name, lines=None):
    """All that a hook learns of what was read."""
    shown = "".join(world.text(name).splitlines(keepends=True)[:lines])
    return json.dumps({"content_length": len(shown.encode("utf-16-le")) // 2})


@pytest.fixture
def cursor(world):
    conversation = Conversation(world)
    conversation.event("sessionStart")
    return conversation


@pytest.mark.parametrize("through", [CURSOR, CURSOR_AS_CLAUDE], ids=["its own hook", "Claude Code's hook"])
def test_claimed_files_are_refused_and_free_ones_are_not(world, cursor, through):
    world.ok("dibs claim src/auth --agent alice")
    for heard in (
        cursor.before("Write", through, file_path=TOKEN, content="mine\n"),
        cursor.before("Delete", through, file_path=TOKEN),
        cursor.before(
            "Shell", through, command="rm token.py", working_directory=str(world.repo / "src/auth")
        ),
    ):
        assert heard.blocked
        assert "alice" in heard.text
    assert not cursor.before("Write", through, file_path="README.md", content="mine\n").blocked
    assert not cursor.before("Read", through, file_path=TOKEN).blocked


@pytest.mark.parametrize("shell_names_it", [True, False])
def test_its_own_claim_stops_only_others_and_ends_with_it(world, cursor, shell_names_it):
    cursor.before("Shell", command="dibs claim docs")
    world.ok("dibs claim docs", **({"CURSOR_CONVERSATION_ID": cursor.id} if shell_names_it else {}))
    assert not cursor.before("Write", file_path="docs/new.md", content="mine\n").blocked
    assert Conversation(world).before("Write", file_path="docs/guide.md", content="x").blocked
    cursor.event("sessionEnd")
    assert not Conversation(world).before("Write", file_path="docs/guide.md", content="x").blocked


def test_an_overwrite_is_refused_through_both_hooks_until_the_file_is_read(world, cursor):
    other = world.agent()
    for name in ("README.md", TOKEN):
        other.edit(name, "two", "theirs")
    write = cursor.call("Write", file_path="README.md", content="mine\n")
    assert cursor.event("preToolUse", CURSOR, **write).blocked
    assert cursor.event("preToolUse", CURSOR_AS_CLAUDE, **write).blocked
    cursor.event("postToolUse", **cursor.call("Read", file_path=TOKEN), tool_output=length(world, TOKEN))
    assert not cursor.before("Write", file_path=TOKEN, content="mine\n").blocked


@pytest.mark.parametrize(("lines", "refused"), [(1, True), (None, False)])
def test_only_a_read_of_the_whole_file_counts_as_seeing_it(world, cursor, lines, refused):
    world.agent().edit(TOKEN, "three", "theirs \N{BIRD}")
    cursor.event(
        "postToolUse", **cursor.call("Read", file_path=TOKEN), tool_output=length(world, TOKEN, lines)
    )
    assert cursor.before("Write", file_path=TOKEN, content="mine\n").blocked == refused


def test_shell_output_counts_as_a_read_and_brings_notes(world, cursor):
    world.agent().edit("README.md", "two", "theirs")
    world.ok("dibs note --agent alice the schema has moved")
    cat = cursor.call("Shell", command="cat README.md")
    assert cursor.event("preToolUse", **cat).text == ""  # it would not be shown
    output = json.dumps({"exitCode": 0, "stdout": world.text("README.md")})
    assert "the schema has moved" in cursor.event("postToolUse", **cat, tool_output=output).text
    assert not cursor.before("Write", file_path="README.md", content="mine\n").blocked


def test_a_failed_write_frees_its_lock(world, cursor):
    write = cursor.call("Write", file_path="README.md", content="mine\n")
    cursor.event("preToolUse", **write)
    cursor.event("postToolUseFailure", **write, error_message="denied")
    assert not world.agent().edit("README.md").blocked


def test_it_is_always_answered_in_json(world):
    assert json.loads(world.ok("dibs hook cursor", stdin="not JSON")) == {}


def test_its_other_editing_tools_meet_claims(world, cursor):
    world.ok("dibs claim src/auth --agent alice")
    patch = f"*** Begin Patch\n*** Update File: {TOKEN}\n@@\n-two\n+2\n*** End Patch\n"
    assert cursor.before("StrReplace", path=TOKEN, old_string="two", new_string="2").blocked
    assert cursor.before("ApplyPatch", patch=patch).blocked
    assert cursor.event("preToolUse", tool_name="ApplyPatch", tool_input=patch).blocked
    assert not cursor.before("StrReplace", path="README.md", old_string="two", new_string="2").blocked
    assert not cursor.before("Grep", path=TOKEN, pattern="two").blocked
