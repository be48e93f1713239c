"""``dibs show`` and ``dibs blame --all``, and the record of commits behind them."""

import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from dibs import Dibs, DibsError, limits
from dibs.branches import credits
from dibs.workspace import ACTORS, COMMITS, Workspace
from tests.fleet.test_status import GUIDE
from tests.support.branches import add_origin, run, teammate
from tests.support.world import TOKEN

PRUNE = "git reflog expire --expire=now --all && git gc -q --prune=now"


def blamed(world, path):
    """Each line that an agent wrote, with that agent and its task."""
    found = (each.to_json() for each in Dibs(world.repo).blame(path))
    return {each["text"]: (*each["authors"], *each["tasks"]) for each in found if each["labels"]}


def changed(world, name, **options):
    patch = Dibs(world.repo).show(name, **options).patch.text
    return [line for line in patch.splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")]


@pytest.fixture
def pair(world, agent):
    """Two agents have each made one commit in the same file, and the second with git."""
    ann, bob = agent("ann", prompt="Soup"), agent("bob", prompt="Salad")
    ann.edit(TOKEN, "one", "ANN")
    run(ann, "dibs commit -m soup")
    bob.edit(TOKEN, "three", "BOB")
    run(bob, "git commit -qam salad")
    return ann, bob


BOTH = {"ANN": ("ann", "Soup"), "BOB": ("bob", "Salad")}


@pytest.mark.parametrize(
    "rewrite",
    [
        "git checkout -qb up HEAD~2 && git commit -q --allow-empty -m up && git rebase -q up main",
        "git reset -q --soft HEAD~2 && git commit -qm both",
        "GIT_SEQUENCE_EDITOR='sed -i.old 2s/^pick/fixup/' git rebase -qi HEAD~2",
    ],
    ids=["rebase", "reset", "fixup"],
)
def test_each_line_keeps_its_agent_and_task_when_history_is_rewritten(world, pair, rewrite):
    pair[0].event("UserPromptSubmit", prompt="Something else")
    world.ok(rewrite)
    pair[0].bash("touch other")
    assert blamed(world, TOKEN) == BOTH
    assert changed(world, "bob") == ["-three", "+BOB"]
    world.ok(PRUNE)
    assert blamed(world, TOKEN) == BOTH
    assert "+BOB" in changed(world, "bob")


def test_the_record_outlasts_the_week_and_goes_with_its_commit(world, pair):
    workspace, long_ago = Workspace.open(str(world.repo)), time.time() - 2 * limits.RECORD_AGE
    for kind in (COMMITS, ACTORS):
        for key in workspace.local.snapshot().keys(kind):
            os.utime(workspace.local.file(kind, key), (long_ago, long_ago))
    for mark in ("tidied", "credits-updated"):
        os.utime(workspace.local.path(mark), (long_ago, long_ago))
    run(world.agent(), "git branch later")
    assert workspace.local.snapshot().keys(COMMITS) == []
    assert blamed(world, TOKEN) == BOTH
    assert Dibs(world.repo).show("ann").tasks == ["Soup"]
    world.ok(f"git branch -D later && git reset -q --hard HEAD~ && {PRUNE}")
    assert [each.commit.subject for each in credits.load(workspace).by_id.values()] == ["soup"]


def test_a_squash_upstream_is_the_agents_and_the_reviewers_line_is_not(world, agent):
    add_origin(world)
    ann = agent("ann", prompt="Soup")
    ann.write("soup.py", "salt\nleek\n")
    run(ann, "dibs commit --branch soup -m first")
    ann.edit("soup.py", "leek", "onion")
    run(ann, "dibs commit -m second && git push -q origin soup")
    assert blamed(world, "soup.py") == dict.fromkeys(("salt", "onion"), ("ann", "Soup"))
    teammate(world, "git merge -q --squash origin/soup && echo pepper >> soup.py")
    world.ok("dibs sync")
    assert blamed(world, "soup.py") == dict.fromkeys(("salt", "onion"), ("ann", "Soup"))
    assert [each.commit.subject for each in Dibs(world.repo).show("soup").commits] == ["mate"]
    assert changed(world, "soup") == ["+salt", "+onion"]


def test_the_same_line_on_two_branches_is_each_agents_own(world, agent):
    ann, bob = agent("ann"), agent("bob", world.worktree())
    for each, name in ((ann, "a"), (bob, "b")):
        each.edit(GUIDE, "two", "import os")
        run(each, f"git commit -qam {name}")
    for name, subject in (("ann", "a"), ("bob", "b")):
        [made] = Dibs(world.repo).show(name).commits
        assert made.commit.subject == subject
        assert not made.others


def test_one_patch_has_all_of_an_agents_work_and_none_of_others(world, pair):
    ann, bob = pair
    ann.edit(TOKEN, "ANN", "ANN2")
    run(ann, "dibs commit --branch later -m again")
    ann.edit(GUIDE, "two", "DRAFT")
    bob.write("bob.py", "x\n")
    assert changed(world, "ann") == ["-two", "+DRAFT", "-one", "+ANN2"]
    assert blamed(world, GUIDE) == {"two": ("ann", "Soup"), "DRAFT": ("ann", "Soup")}
    shown = world.ok("dibs show later")
    assert 'Task:        "Soup"' in shown
    assert '"soup"' in shown
    assert f"Uncommitted: {GUIDE}" in shown
    world.ok("git worktree add -q --detach ../start main~2 && dibs show ann | git -C ../start apply")
    assert changed(world, "ann", since="1h") == changed(world, "ann")
    # Git dates a commit in whole seconds, so one from earlier in this second would count.
    assert changed(world, "ann", since=datetime.now(UTC) + timedelta(seconds=1)) == []


def test_a_change_to_anothers_line_is_a_further_step(world, pair):
    pair[0].edit(TOKEN, "BOB", "BOB, with ANN")
    assert changed(world, "ann") == ["-one", "+ANN", "-BOB", "+BOB, with ANN"]


def test_bad_names_and_files_are_explained(world, pair):
    with pytest.raises(DibsError, match=r'there is work by .*\("Soup"\)'):
        Dibs(world.repo).show("cy")
    with pytest.raises(DibsError, match="there is no file"):
        Dibs(world.repo).blame("missing.py")


def test_lines_that_the_person_commits_for_an_agent_are_that_agents(world, agent):
    agent("ann", prompt="Soup").edit(TOKEN, "one", "ANN")
    world.ok("dibs commit --by ann -m soup")
    assert blamed(world, TOKEN) == {"ANN": ("ann", "Soup")}
