"""``dibs commit --amend`` among other agents and branches."""

import json

import pytest

from tests.support.branches import advice, events, name_of, news, run, subjects
from tests.support.world import TEXT, TOKEN

GUIDE = "docs/guide.md"


@pytest.mark.parametrize("branch", ["main", "soup"])
def test_only_own_lines_join_the_commit(world, branch):
    a, b = world.agent(), world.agent()
    a.edit(TOKEN, "one", "AAA")
    run(a, f"dibs commit --branch {branch} -m first")
    b.edit(TOKEN, "three", "BBB")
    a.edit(TOKEN, "AAA", "CCC")
    assert run(a, "dibs commit --amend --no-edit") == ""
    assert run(a, "dibs commit --amend -m better -m Body -s") == ""
    assert "needs a message" in a.shell("dibs commit --amend -m ''").stderr
    assert subjects(world, branch) == ["better", "start"]
    assert "Body\n\nSigned-off-by: " in world.ok(f"git log -1 --format=%B {branch}")
    assert world.ok(f"git show {branch}:{TOKEN}") == "CCC\ntwo\nthree\n"
    assert world.text(TOKEN) == "CCC\ntwo\nBBB\n"
    assert (a.shell("dibs diff").stdout, "+BBB" in b.shell("dibs diff").stdout) == ("", True)
    assert not events(world, "drop")


def test_a_branch_stays_whole_when_the_commit_below_it_is_amended(world):
    a, b = world.agent(), world.agent()
    a.edit(TOKEN, "one", "AAA")
    run(a, "dibs commit -m first")
    b.edit(TOKEN, "three", "BBB")
    run(b, "dibs commit --branch cake -m cake")
    a.edit(TOKEN, "AAA", "CCC")
    run(a, "dibs commit --amend --no-edit")
    run(b, "dibs shelve cake")
    assert (world.text(TOKEN), world.ok("git status --porcelain")) == ("CCC\ntwo\nthree\n", "")


def test_a_new_branch_has_nothing_to_amend(world):
    a = world.agent()
    a.edit(TOKEN)
    for command in ("dibs commit --branch soup", "dibs switch -c soup && dibs commit"):
        assert "no commit of its own" in a.shell(f"{command} --amend -m x").stderr
    assert world.ok(f"git show soup:{TOKEN}") == TEXT


@pytest.mark.parametrize("insists", [False, True])
def test_a_neighbours_commit_is_refused_once(world, insists):
    a, b = world.agent(), world.agent()
    a.edit(TOKEN)
    run(a, "dibs commit -m theirs")
    b.edit(GUIDE)
    refused = b.shell("dibs commit --amend -m mine --json")
    said = json.loads(refused.stdout)
    assert (refused.returncode, said["amends"]["makers"]) == (2, [name_of(a)])
    if insists:
        run(b, "dibs commit --amend -m mine")
        assert subjects(world) == ["mine", "start"]
        assert name_of(b) in news(a)
    else:
        run(b, advice(said["refused"], "dibs commit").replace("MESSAGE", "mine"))
        assert subjects(world) == ["mine", "theirs", "start"]


def test_an_amend_that_no_hook_has_seen_is_still_its_callers(world):
    a = world.agent()
    a.edit(TOKEN)
    run(a, "dibs commit -m first")
    world.ok("dibs commit --amend -m better", **a.env)
    assert (news(a), subjects(world)) == ("", ["better", "start"])
