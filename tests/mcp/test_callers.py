"""Who is behind a call when one server has several agents."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from dibs import limits
from dibs.server import call_folders
from tests.support.agent import SpawnedAgent
from tests.support.warm import warm_agent
from tests.support.world import TOKEN

pytestmark = pytest.mark.full


def test_writers_that_wait_for_a_lock_do_not_hold_up_its_release(world):
    parent = warm_agent(world)
    holder, *writers = (replace(parent, agent_id=f"a{number}") for number in range(61))
    _, call = holder.begin_edit(TOKEN)
    with ThreadPoolExecutor(len(writers)) as pool:
        edits = [pool.submit(writer.edit, TOKEN) for writer in writers]
        time.sleep(limits.EDIT_LOCK_WAIT / 6)
        # On a slow machine the first may have waited their time out before the last has started.
        assert all(edit.result().blocked for edit in edits if edit.done())
        holder.finish(call)
        assert any(not edit.result().blocked for edit in edits)


def test_each_subagent_claims_for_itself(world):
    parent = warm_agent(world)
    first, second = parent.subagent(), parent.subagent()
    assert first.mcp("dibs_claim", patterns=["src/auth"]).startswith("GRANTED")
    assert second.mcp("dibs_claim", patterns=[TOKEN]).startswith("DENIED")
    assert second.mcp("dibs_release") == "No claim to release."
    assert second.edit(TOKEN).blocked
    assert not first.edit(TOKEN).blocked


def test_patterns_start_in_the_callers_own_folder(world):
    parent, nested = warm_agent(world), world.worktree(".claude/worktrees/one")
    child = parent.subagent(nested / "src")
    assert "src/auth/**" in child.mcp("dibs_claim", patterns=["./auth"])
    assert "docs/guide.md" in child.mcp("dibs_claim", patterns=[str(nested / "docs/guide.md")])
    assert {lease["worktree"] for lease in world.json("dibs status --json")["leases"]} == {str(nested)}


def test_without_a_call_id_the_arguments_find_the_caller(world):
    child = (parent := warm_agent(world)).subagent()
    child.begin("mcp__dibs__dibs_claim", patterns=["docs"])
    assert child.label in parent.server.call("dibs_claim", patterns=["docs"])


def test_two_callers_that_look_alike_are_not_guessed_at(world):
    parent = warm_agent(world)
    for child in (parent.subagent(), parent.subagent()):
        child.begin("mcp__dibs__dibs_claim", patterns=["docs"])
    assert "call the tool again" in parent.server.error("dibs_claim", patterns=["docs"])


@pytest.mark.parametrize("announced", [True, False])
def test_a_claim_belongs_to_the_new_session_after_a_clear(world, announced):
    agent = warm_agent(world, CLAUDE_PID=str(os.getpid()))  # the server's parent, as a real client is
    agent.end()
    agent.session = "the-next-session"
    agent.event("SessionStart", source="clear")
    (agent.mcp if announced else agent.server.call)("dibs_claim", patterns=["src"])
    assert not agent.edit(TOKEN).blocked
    assert world.agent().edit(TOKEN).blocked


def test_an_agent_that_has_moved_to_another_repository_claims_there(world):
    world.ok("git init -q ../second")
    agent = warm_agent(world)
    agent.cwd = world.root / "second"
    child = agent.subagent()
    assert child.mcp("dibs_claim", patterns=["notes.txt"]).startswith("GRANTED")
    assert [lease["agent"] for lease in world.json("dibs status --json", agent.cwd)["leases"]] == [
        child.label
    ]


def test_a_session_that_began_outside_any_repository_claims_where_it_is_now(world):
    agent = warm_agent(world, world.root)
    agent.cwd = world.repo
    before, call = agent.begin("mcp__dibs__dibs_claim", patterns=["src"])
    assert not before.blocked
    meta = {"claudecode/toolUseId": call["tool_use_id"]}
    assert agent.server.call("dibs_claim", meta, patterns=["src"]).startswith("GRANTED")
    agent.finish(call)
    assert call_folders.find(call["tool_use_id"]) == ""


def test_a_call_that_no_hook_announced_is_not_taken_for_the_parents(world):
    parent, meta = warm_agent(world), {"claudecode/toolUseId": "toolu_unannounced"}
    assert parent.server.call("dibs_claim", meta, patterns=["docs"]).startswith("GRANTED")
    child = parent.subagent()
    assert "in your shell" in parent.server.error("dibs_claim", meta, patterns=["src"])
    assert child.label in child.shell("dibs claim src").stdout


def test_a_claim_outlives_a_restart_of_the_server_but_not_its_client(world):
    agent = warm_agent(world)
    agent.mcp("dibs_claim", patterns=["src"])
    agent.server.process.kill()
    world.exits(2, f"dibs check {TOKEN} --agent bob")
    agent.crash()
    world.ok(f"dibs check {TOKEN} --agent bob")


def test_with_the_server_dead_an_edit_is_recorded_and_its_lock_freed_all_the_same(world):
    first, second = warm_agent(world), world.agent(kind=SpawnedAgent)
    first.server.process.kill()
    first.edit(TOKEN, "one", "hers")
    world.put(TOKEN, world.text(TOKEN).replace("two", "by the person"))
    assert not second.edit(TOKEN, "three", "his").blocked
    assert first.shell("dibs undo --mine").returncode == 0
    assert world.text(TOKEN) == "one\nby the person\nhis\n"
