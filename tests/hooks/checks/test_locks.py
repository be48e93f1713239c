import pytest

from dibs import limits
from tests.support.world import TOKEN


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr(limits, "EDIT_LOCK_WAIT", 0.02)


ENDINGS = {
    "success": lambda holder, call: holder.event("PostToolUse", **call),
    "failure": lambda holder, call: holder.event("PostToolUseFailure", **call),
    "refusal": lambda holder, call: holder.event("PostToolBatch", tool_calls=[call]),
    "interrupt": lambda holder, call: holder.event("Interrupt"),
    "stop": lambda holder, call: holder.event("Stop"),
    "session end": lambda holder, call: holder.end(),
    "next call": lambda holder, call: holder.begin("Bash", command="ls"),
    "death": lambda holder, call: holder.crash(),
    "force": lambda holder, call: holder.world.ok(f"dibs release --force {TOKEN}"),
}


@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_a_lock_ends_with(agent, ending):
    holder, other = agent(), agent()
    _, call = holder.begin_edit(TOKEN)
    assert "right now" in other.edit(TOKEN).text
    ending(holder, call)
    assert not other.edit(TOKEN).blocked


def test_a_lock_lapses_and_what_the_late_write_undoes_is_told(agent, monkeypatch, world):
    slow, other = agent(), agent()
    _, call = slow.begin("Write", file_path=TOKEN, content="late\n")
    monkeypatch.setattr(limits, "EDIT_LOCK_TTL", 0)
    assert not other.edit(TOKEN, "one", "BBB").blocked
    world.put(TOKEN, "late\n")
    assert "undid" in slow.finish(call)
    assert "dibs restore" in other.edit("README.md").text


def test_a_lock_is_on_one_physical_file(world, agent):
    world.ok(f"ln -s {TOKEN} link.py")
    holder, other = agent(), agent()
    holder.begin_edit(TOKEN)
    assert other.edit("link.py").blocked
    assert other.bash(f"echo x >> {TOKEN}").blocked
    assert not other.edit("README.md").blocked
    assert not agent(world.worktree()).edit(TOKEN).blocked
    assert not holder.edit(TOKEN).blocked


def test_a_subagents_lock_outlasts_its_parents_stop_but_not_its_session(agent):
    parent, other = agent(), agent()
    first = parent.subagent()
    first.begin_edit(TOKEN)
    parent.event("Stop")
    assert parent.subagent().edit(TOKEN).blocked
    parent.end()
    assert not other.edit(TOKEN).blocked


def test_with_only_the_go_tools_pre_tool_hook_the_write_itself_frees_the_lock(world, agent):
    old, other = agent(), agent()
    old.session = "never-announced"
    old.begin_edit(TOKEN)
    assert other.edit(TOKEN).blocked
    world.ok(f"sleep 0.03; sed -i s/two/AAA/ {TOKEN}")
    assert "+AAA" in other.write(TOKEN).text
