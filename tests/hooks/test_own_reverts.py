"""An agent may take back its own edit, but not revert a commit by writing from a read that is older than the edit."""

import pytest

from tests.hooks.test_evidence import PERSONS, added
from tests.support.world import TEXT, TOKEN

STALE = TEXT + "four\n"


def after_a_committed_edit(world, old, new):
    agent = world.agent()
    agent.read(TOKEN)
    agent.edit(TOKEN, old, new)
    world.ok("git commit -qam everything")
    return agent


@pytest.mark.parametrize("new", ["2\n", "", "two\nmore\n"])
def test_a_write_from_before_a_committed_edit_is_refused_and_merges(world, new):
    agent = after_a_committed_edit(world, "two\n", new)
    heard = agent.write(TOKEN, STALE)
    assert heard.blocked
    assert "by you since you read it" in heard.text
    assert f"dibs merge {TOKEN}" in heard.text
    assert agent.shell(f"dibs merge {TOKEN}").returncode == 0
    assert world.text(TOKEN) == STALE.replace("two\n", new)


@pytest.mark.parametrize("content", [TEXT, "one\n2\nthree\nfour\n", "one\nzwei\nthree\n", "all\nnew\n"])
def test_a_plain_revert_and_a_write_from_the_present_text_pass(world, content):
    assert not after_a_committed_edit(world, "two", "2").write(TOKEN, content).blocked


def test_a_revert_passes_after_a_read_or_while_the_edit_is_uncommitted(world):
    agent = after_a_committed_edit(world, "two", "2")
    agent.read(TOKEN)
    assert not agent.write(TOKEN, STALE).blocked
    agent.edit(TOKEN, "one", "1")
    world.ok("git commit -q --allow-empty -m other")
    assert not agent.write(TOKEN, STALE + "five\n").blocked


@pytest.mark.parametrize("new", ["2\n", ""])
def test_a_line_that_comes_back_after_its_deletion_was_committed_is_its_writers(world, new):
    agent = after_a_committed_edit(world, "two\n", new)
    assert agent.write(TOKEN, STALE).blocked
    assert not agent.write(TOKEN, STALE).blocked
    assert added(world, TOKEN) == {"two": {agent.session}, "four": {agent.session}}


def test_the_persons_draft_stays_theirs_when_an_agent_puts_it_back(world):
    world.put(TOKEN, STALE)
    world.ok("git add -A")
    agent = world.agent()
    agent.edit(TOKEN, "four\n", "")
    agent.edit(TOKEN, "three\n", "three\nfour\n")
    assert added(world, TOKEN) == {"four": PERSONS}
