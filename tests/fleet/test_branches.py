"""What a lead sees of agents' branches: ``dibs branch``, the status, and a branch's name in place of a label."""

import pytest

from dibs import Dibs
from dibs.dashboard import rows
from tests.fleet.test_status import GUIDE, command
from tests.support.branches import add_origin, name_of, run, teammate
from tests.support.world import TOKEN


@pytest.fixture
def ann(world, agent):
    """An agent that has pushed one commit on `login`."""
    add_origin(world)
    ann = agent("ann", prompt="Rework the login")
    ann.edit(TOKEN, "two", "ANN")
    run(ann, "dibs commit --branch login -m 'Refresh tokens' && git push -q origin login")
    return ann


def listed(world):
    return {each["name"]: each for each in Dibs(world.repo).branches().to_json()["branches"]}


def test_a_branch_is_followed_from_its_push_to_its_merge(world, ann):
    row = " ".join(ann.shell("dibs branch").stdout.split())
    base = world.ok("git rev-parse HEAD")[:10]
    assert row == f'* login ann ({name_of(ann)}) applied 1 commit on {base} pushed "Rework the login"'
    teammate(world, "echo review > review.txt", "login", "login")
    teammate(world, f"echo other > {TOKEN}")
    world.ok("git fetch -q && dibs shelve login")
    found = listed(world)["login"]
    assert [found[key] for key in ("applied", "incoming", "behind", "merged")] == [False, 1, 1, False]
    assert found["conflicts"] == [TOKEN]
    teammate(world, "git checkout origin/login -- .")
    world.ok("git fetch -q")
    found = listed(world)["login"]
    assert (found["merged"], found["conflicts"]) == (True, [])


def test_new_lines_are_told_from_committed_and_pushed_ones(world, ann):
    ann.write("more.py", "a\nb\n")
    run(ann, "dibs commit -m more")
    ann.write("new.py", "a\nb\nc\n")
    status = Dibs(world.repo).status()
    assert "login  +3 -0 in 1 file  +2 -0 committed, +1 -1 pushed" in "\n".join(status.lines())
    [row] = rows.agents(status)
    assert [cell.text for cell in row.cells[2:4]] == ["login", "+3 -0, +2 -0 committed, +1 -1 pushed"]
    [found] = status.to_json()["agents"]
    assert found["branch"] == "login"
    assert found["own_branch"]["unpushed"]["commits"] == 1


def test_no_advice_puts_an_open_pull_request_on_main(world, ann):
    ann.edit(GUIDE)
    ann.event("SessionEnd", reason="other")
    head, status = world.ok("git rev-parse main"), world.ok("dibs status")
    assert "1 commit pushed but unmerged on login" in status
    assert "merge:" not in status
    for verb in ("commit", "shelve", "resume"):
        world.ok(command(status, verb))
    assert world.ok("git rev-parse main") == head
    assert world.ok("git diff --name-only main login").split() == [GUIDE, TOKEN]


def test_a_branch_that_was_left_unpushed_can_be_pushed_as_advised(world, agent):
    add_origin(world)
    bob = agent("bob")
    bob.edit(GUIDE)
    run(bob, "dibs commit --branch guide -m guide")
    bob.event("SessionEnd", reason="other")
    world.ok(command(world.ok("dibs status"), "push"))
    assert listed(world)["guide"]["remote"] == "origin/guide"


def test_a_branchs_name_stands_for_its_agent(world, ann):
    ann.edit(GUIDE, "two", "NEW")
    assert "+NEW" in world.ok("dibs diff --by login")
    assert "Refresh tokens" in world.ok("dibs log --by login")
    world.ok("dibs note --to login 'mind the tests'")
    assert "mind the tests" in ann.bash("true").text
    beside = '(on login, "Rework the login")'
    assert beside in world.ok("dibs changes")
    assert beside in world.sh("dibs diff --by nobody").stderr


def test_a_refusal_says_what_the_other_author_is_working_on(world, ann, agent):
    ann.edit(GUIDE, "two", "first")
    bob = agent("bob")
    bob.edit(GUIDE, "first", "second")
    assert f'{name_of(ann)} (on login, "Rework the login")' in bob.shell("dibs commit -m b 2>&1").stdout


def test_the_person_has_one_name_and_is_no_agent(world, ann):
    world.put(GUIDE, "mine\n")
    world.ok("dibs commit -m mine")
    status = Dibs(world.repo).status()
    assert status.lines()[0] == "You are the person."
    assert [each["name"] for each in status.to_json()["agents"]] == ["ann"]
    for view in ("log", f"blame --all {GUIDE}", f"history {GUIDE}"):
        shown = world.ok(f"dibs {view}")
        assert "the person" in shown
        assert "outside" not in shown
        assert status.you.name not in shown


def test_an_agent_is_reminded_of_claims_on_work_that_is_on_its_branch(world, agent):
    bob = agent("bob")
    run(bob, f"dibs claim {GUIDE}")
    bob.edit(GUIDE)
    run(bob, "dibs commit --branch guide -m guide")
    bob.edit(GUIDE, "three", "3")
    assert "dibs release" not in bob.event("Stop").text
    run(bob, "dibs commit -m more")
    assert "dibs release" in bob.event("Stop").text


def test_a_renamed_branch_is_still_pushed_until_its_old_name_is_used_again(world, ann):
    world.ok("git branch -m login between && git branch -m between tokens")
    found = listed(world)["tokens"]
    assert (found["remote"], found["pushed"]["commits"]) == ("origin/login", 1)
    world.ok("git branch login")
    assert "not pushed" in ann.shell("dibs branch").stdout
    world.ok("git branch -qD login && git push -q origin tokens")
    assert listed(world)["tokens"]["remote"] == "origin/tokens"


def test_a_strangers_branch_of_the_old_name_is_not_its_copy(world, ann):
    ann.edit(GUIDE)
    run(ann, "dibs commit --branch guide -m guide")
    teammate(world, "touch theirs.txt", "guide")
    world.ok("git fetch -q && git branch -m guide manual")
    assert listed(world)["manual"]["remote"] == ""


def test_changes_names_a_branch_as_git_has_it_now(world, ann):
    ann.edit(GUIDE)
    world.ok("git branch -m login tokens")
    assert '(on tokens, "Rework the login"):' in world.ok("dibs changes")
    world.ok("git branch -qD tokens")
    assert '("Rework the login"):' in world.ok("dibs changes")
