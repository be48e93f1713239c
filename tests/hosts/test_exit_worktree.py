"""Claude Code's ExitWorktree, which can remove a worktree with all that is in it."""

from dataclasses import replace

import pytest

from tests.support.hosts.claude import Claude
from tests.support.hosts.script import call
from tests.support.world import TOKEN


def test_it_is_judged_as_removing_the_worktree(world):
    lane = world.worktree()
    a, b = world.agent(lane), world.agent(lane)
    a.edit(TOKEN)
    refusal, _ = b.begin("ExitWorktree", action="remove", discard_changes=True)
    assert refusal.blocked
    assert TOKEN in refusal.text
    assert not b.begin("ExitWorktree", action="keep")[0].blocked


def test_an_agent_alone_may_discard_its_own_and_that_is_kept(world):
    a = world.agent(lane := world.worktree())
    a.write("draft.txt", "walrus\n")
    heard, exiting = a.begin("ExitWorktree", action="remove", discard_changes=True)
    assert not heard.blocked
    world.ok(f"git worktree remove --force {lane}")
    assert replace(a, cwd=world.repo).finish(exiting) == ""
    assert world.json("dibs history draft.txt --json")
    assert world.faults() == []


@pytest.mark.full
def test_in_claude_code_a_neighbours_work_stays(world):
    claude, lane = Claude(world), world.repo / ".claude/worktrees/lane"
    world.ok("dibs hook install claude")
    leave = call("ExitWorktree", action="remove", discard_changes=True)
    run = claude.run([call("EnterWorktree", name="lane"), lambda: world.agent(lane).edit(TOKEN), leave])
    assert "uncommitted work that is not yours" in run.text(leave)
    assert (lane / TOKEN).read_text() == "one\n2\nthree\n"
