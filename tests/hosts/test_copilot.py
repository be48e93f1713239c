"""What is particular to Copilot CLI, shown in the real one."""

import pytest

from tests.support.hosts.claude import Claude
from tests.support.hosts.copilot import Copilot
from tests.support.world import TEXT, TOKEN

pytestmark = pytest.mark.full


@pytest.fixture
def copilot(world):
    world.ok("dibs claim src/auth --agent alice")
    return Copilot(world)


@pytest.mark.parametrize(
    "installed",
    [["claude --shared"], ["claude"], ["claude", "copilot"], ["claude --no-mcp", "copilot"]],
    ids=" and ".join,
)
def test_claude_codes_hooks_protect_it_too_and_a_call_counts_once(world, copilot, installed):
    Claude(world)  # puts its command on the PATH, which registers the MCP server
    for words in installed:
        world.ok(f"dibs hook install {words}")
    other = world.agent()
    run = copilot.run(
        [
            claimed := copilot.edit(TOKEN),
            copilot.shell("dibs claim docs"),
            copilot.edit("docs/guide.md"),
            lambda: other.edit("README.md", "two", "theirs"),
            unseen := copilot.shell("echo mine > README.md"),
            lambda: world.ok("grep theirs README.md"),
            copilot.shell("echo mine > README.md"),
            lambda: world.ok("dibs note --agent alice the schema has moved"),
            copilot.read("README.md"),
        ]
    )
    assert "alice" in run.text(claimed)
    assert "theirs" in run.text(unseen)
    assert (world.text(TOKEN), world.text("docs/guide.md")) == (TEXT, "one\n2\nthree\n")
    assert world.text("README.md") == "mine\n"
    assert run.saw("the schema has moved")
    assert world.events().count("block") == 2
    assert world.faults() == []


def test_from_a_subfolder_a_claim_lets_in_a_subagents_subagent(world, copilot):
    world.ok("dibs hook install copilot")
    refused = copilot.edit(TOKEN)
    inner = copilot.subagent("inner", [copilot.write("docs/deep.md"), refused])
    script = [granted := copilot.mcp("dibs_claim", patterns=["docs"]), copilot.subagent("outer", [inner])]
    run = copilot.run(script, cwd=world.repo / "src", args=["--allow-all-paths"])
    assert "GRANTED" in run.text(granted)
    assert world.text("docs/deep.md") == "mine\n"
    assert "alice" in run.text(refused)
