"""Uncommitted work from before the writer started, and a refusal that the writer has not read yet."""

import pytest

from tests.support.world import TEXT, TOKEN, opaque

DRAFT = TEXT + "walrus\n"


@pytest.mark.parametrize(
    "command", [f"cp README.md {TOKEN}", f"mv README.md {TOKEN}", f"rm {TOKEN}", "rm -r src", f": > {TOKEN}"]
)
def test_the_persons_earlier_draft_is_refused_once_and_can_be_had_back(world, agent, command):
    world.put(TOKEN, DRAFT)
    a = agent()
    assert "+walrus" in a.bash(command).text
    assert world.text(TOKEN) == DRAFT
    world.ok(a.bash(command).text.split("`")[1])
    assert world.text(TOKEN) == DRAFT


def test_once_it_is_read_or_committed_it_may_be_replaced(world, agent):
    for name in (TOKEN, "README.md", "new.md"):
        world.put(name, DRAFT)
    agent().end()
    world.ok("git commit -qm draft README.md")
    a = agent()
    a.read(TOKEN)
    assert a.write(TOKEN).text == a.write("README.md").text == ""
    assert a.write("new.md").blocked


def test_a_draft_in_a_worktree_where_no_agent_has_been(world, agent):
    there = world.worktree()
    (there / TOKEN).write_text(DRAFT)
    a = agent()
    assert "+walrus" in a.write(there / TOKEN).text
    assert a.write(there / "README.md").text == ""


def test_a_finished_siblings_lines_are_defended(agent):
    lead = agent()
    first = lead.subagent()
    first.edit(TOKEN, "three", "three\nwalrus")
    first.end()
    assert "+walrus" in lead.subagent().write(TOKEN, TEXT + "otter\n").text


@pytest.mark.parametrize(
    "act",
    [lambda a: a.write(TOKEN), lambda a: a.bash("rm -r src"), lambda a: a.bash(opaque(f"echo x > {TOKEN}"))],
    ids=["write", "rm", "script"],
)
def test_a_long_ended_actors_work_passes_with_word_of_how_to_get_it_back(world, agent, act):
    yesterday = agent()
    yesterday.write(TOKEN, DRAFT)
    yesterday.end()
    heard = act(agent())
    assert not heard.blocked
    world.ok(heard.text.split("`")[1])
    assert world.text(TOKEN) == DRAFT


def test_no_overwrite_of_the_same_reply_is_a_repeat(agent):
    a, b = agent(), agent()
    a.read(TOKEN)
    b.edit(TOKEN, "one", "BBB")
    for content in ("first\n", "second\n", "second\n"):
        assert a.begin("Write", file_path=TOKEN, content=content)[0].blocked
    assert a.begin("Bash", command=f"rm {TOKEN}")[0].blocked
    a.event("PostToolBatch", tool_calls=[])
    assert not a.write(TOKEN, "third\n").blocked


def test_where_no_reply_is_reported_only_the_same_call_is_a_repeat(agent):
    a, b = agent(), agent()
    b.edit(TOKEN, "one", "BBB")
    blocked = [a.begin("Write", file_path=TOKEN, content=each)[0].blocked for each in ("1\n", "2\n", "2\n")]
    assert blocked == [True, True, False]
