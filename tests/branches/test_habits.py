"""What models type from habit, in a checkout where each has a branch. Every piece of advice is followed."""

import uuid
from dataclasses import replace

import pytest

from tests.support import forge
from tests.support.branches import advice, commit, name_of, news, refusal, run, subjects, teammate
from tests.support.world import TEXT, TOKEN

GUIDE = "docs/guide.md"


def published(world, branch):
    return world.ok(f"git -C ../hub.git log --format=%s {branch}").splitlines()


def cleared(agent):
    """The session that follows ``/clear``, and what it hears first."""
    agent.event("SessionEnd", reason="clear")
    after = replace(agent, session=str(uuid.uuid4()))
    return after, after.event("SessionStart", source="clear").text


@pytest.fixture
def cook(agent, origin):
    """Works for soup, where it has a commit."""
    a = agent()
    a.edit(TOKEN)
    run(a, "dibs commit --branch soup -m soup")
    return a


def test_a_new_branch_beside_a_neighbour_becomes_a_branch_of_its_own(world, agent, origin):
    a, b = agent(), agent()
    a.edit(TOKEN)
    b.edit(GUIDE)
    text = refusal(b, "git checkout -b cake")
    for start in ("dibs switch", "dibs commit", "git push"):
        run(b, advice(text, start).replace("MESSAGE", "cake"))
    assert published(world, "cake") == ["cake", "start"]
    assert world.ok("git diff --name-only main cake; git branch --show-current").split() == [GUIDE, "main"]


@pytest.mark.parametrize(
    "command", ["git switch -c next origin/next", "git switch -c fix origin/next", "git checkout next"]
)
def test_the_advice_starts_the_branch_where_git_would(world, agent, origin, command):
    teammate(world, "echo mate > mate.txt", branch="next")
    world.ok("git fetch -q")
    a, b = agent(), agent()
    a.edit(TOKEN)
    switch = advice(refusal(b, command), "dibs switch")
    run(b, switch)
    assert subjects(world, "fix" if "fix" in command else "next") == ["mate", "start"]


def test_an_agent_alone_branches_commits_and_pushes_with_git(world, agent, origin):
    ended, a = agent(), agent()
    commit(ended, "tax.py")
    ended.end()
    a.edit(TOKEN)
    for command in (
        "git checkout -qb soup",
        "git status",
        "git commit -qam soup",
        "git push -qu origin HEAD",
    ):
        assert a.bash(command).text == ""
    assert published(world, "soup") == ["soup", "tax.py", "start"]


@pytest.mark.parametrize(
    ("command", "expected"), [("git commit -am x", ["x", "soup"]), ("git commit -a --amend -m x", ["x"])]
)
def test_a_git_commit_is_sent_to_the_callers_branch(world, cook, command, expected):
    cook.edit(GUIDE)
    run(cook, advice(refusal(cook, command), "dibs commit").replace("MESSAGE", "x"))
    assert (subjects(world, "main..soup"), subjects(world)) == (expected, ["start"])


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "git push origin $(git branch --show-current)",
        "git push -u origin HEAD",
        "git push -f origin HEAD:soup",
    ],
)
def test_a_push_of_head_is_sent_to_the_callers_branch(world, cook, command):
    run(cook, advice(refusal(cook, command), "git push"))
    assert published(world, "soup") == ["soup", "start"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git pull", ["review", "soup"]),
        ("git pull --rebase origin soup", ["review", "soup"]),
        ("git fetch && git rebase origin/main", ["review", "soup", "mate"]),
        ("git merge main", ["review", "soup", "mate"]),
        ("git rebase origin/next", ["review", "soup", "next"]),
        ("git reset --soft HEAD~1", []),
    ],
)
def test_a_pull_a_rebase_or_a_reset_is_sent_to_the_callers_branch(world, cook, command, expected):
    run(cook, "git push -q origin soup")
    forge.push_to(world, "soup", "touch review.txt")
    forge.in_forge(
        world, "git checkout -q main && git commit -q --allow-empty -m next && git push -q origin HEAD:next"
    )
    teammate(world, "touch mate.txt")
    run(cook, advice(refusal(cook, command), "dibs sync" if expected else "git branch"))
    assert subjects(world, "soup") == [*expected, "start"]
    assert (TOKEN in cook.shell("dibs diff").stdout) == (not expected)


def in_a_worktree(agent, command):
    """The two commands that a refusal advises."""
    text = refusal(agent, command).replace("FOLDER", "../side").replace("PATCH", "../fix.patch")
    return advice(text, "git worktree add"), advice(text, "git worktree remove")


@pytest.mark.parametrize(
    "command", ["git revert HEAD", "git revert --no-edit soup", "git revert -n HEAD~1..HEAD"]
)
def test_a_revert_is_sent_to_the_callers_branch(world, agent, cook, command):
    neighbour = agent()
    neighbour.edit(TOKEN, "one", "theirs")
    cook.edit(GUIDE)
    for step in in_a_worktree(cook, command):
        run(cook, step)
    assert (subjects(world, "main..soup"), subjects(world)) == (['Revert "soup"', "soup"], ["start"])
    assert (world.ok("git diff main soup"), world.text(TOKEN)) == ("", TEXT.replace("one", "theirs"))
    own = cook.shell("dibs diff").stdout
    assert (GUIDE in own, TOKEN in own) == (True, False)
    assert "Every uncommitted line is still there" in news(neighbour)


@pytest.mark.parametrize("command", ["git cherry-pick -x origin/fix", "git am ../fix.patch"])
def test_a_picked_commit_is_sent_to_the_callers_branch(world, cook, command):
    teammate(world, "echo fix > fix.txt", branch="fix")
    world.ok("git fetch -q && git format-patch -1 --stdout origin/fix > ../fix.patch")
    for step in in_a_worktree(cook, command):
        run(cook, step)
    assert (subjects(world, "main..soup"), subjects(world)) == (["mate", "soup"], ["start"])
    assert (world.text("fix.txt"), cook.shell("dibs diff").stdout) == ("fix\n", "")
    assert ("cherry picked from" in world.ok("git log -1 soup")) == ("-x" in command)


def test_a_pick_that_conflicts_is_resolved_in_the_worktree(world, cook):
    teammate(world, f"echo rival > {TOKEN}", branch="fix")
    world.ok("git fetch -q")
    start, finish = in_a_worktree(cook, "git cherry-pick origin/fix")
    assert not cook.bash(start).blocked
    assert "<<<<<<<" in world.ok(f"cat ../side/{TOKEN}")
    run(cook, f"cd ../side && echo both > {TOKEN} && git add {TOKEN} && git commit -q --no-edit")
    run(cook, finish)
    assert (subjects(world, "main..soup"), world.text(TOKEN)) == (["mate", "soup"], "both\n")


def test_the_log_says_what_a_refused_command_would_have_done(world, cook):
    refusal(cook, "PASSWORD=hunter2 git push origin HEAD")
    logged = world.ok("dibs log")
    assert ("would: push main" in logged, "hunter2" in logged) == (True, False)


def test_a_sync_that_names_the_callers_own_branch_leaves_head_alone(world, cook):
    run(cook, "git push -q origin soup")
    forge.push_to(world, "soup", "touch review.txt")
    run(cook, "dibs sync origin/soup")
    assert (subjects(world), subjects(world, "main..soup")) == (["start"], ["review", "soup"])


def test_agents_that_start_together_do_not_all_end_up_on_the_last_ones_branch(agent):
    a, b = agent(), agent()
    a.subagent().read(TOKEN)
    run(a, "git checkout -qb soup")
    assert "dibs switch -c cake" in refusal(b, "git checkout -b cake")


def test_what_was_staged_for_a_refused_commit_does_not_wait_for_heads_next(world, agent, cook):
    neighbour = agent()
    neighbour.write("theirs.py")
    run(neighbour, "git add theirs.py")
    cook.write("new.py")
    run(cook, f"git add new.py && git mv {GUIDE} guide.md")
    cook.edit("new.py", "mine", "better")
    run(cook, "dibs commit -m more")
    assert world.ok("git show soup:new.py soup:guide.md") == f"better\n{TEXT}"
    assert world.ok("git diff --cached --name-only") == "theirs.py\n"
    assert cook.shell("dibs diff").stdout == ""


def test_a_repeated_push_passes_until_the_branch_has_more(cook):
    refusal(cook, "git push -q")
    run(cook, "git push -q")
    cook.edit(GUIDE)
    run(cook, "dibs commit -m more")
    refusal(cook, "git push -q")


def test_a_pull_request_names_the_callers_branch_and_the_one_below(cook):
    run(cook, "dibs switch -c bread --base soup")
    command = advice(refusal(cook, "gh pr create -t '-H' --body text"), "gh pr create")
    assert command == "gh pr create --head bread --base soup"
    assert not cook.begin("Bash", command=command)[0].blocked


def test_commands_that_name_their_branch_pass(world, cook):
    for command in (
        "git push origin soup",
        "git push origin main",
        "git push --all",
        "git push --tags",
        "git push -n",
        "git merge soup",
        "git reset HEAD",
        "git revert --abort",
        "git cherry-pick --continue",
        "git checkout main && git pull",
        "gh pr create -H soup",
        "gh pr create --help",
        "dibs commit -m more",
        "dibs switch main && git push",
        f"git -C {world.worktree()} commit -m elsewhere",
    ):
        heard, call = cook.begin("Bash", command=command)
        assert not heard.blocked, command
        cook.finish(call)


def test_a_branch_counts_from_the_step_that_chooses_it(agent, origin):
    a = agent()
    for start in ("dibs switch -c soup && dibs commit -m soup", "dibs commit --branch soup -m soup"):
        assert "git push -u origin soup" in refusal(a, f"{start} && git push -u origin HEAD")


@pytest.fixture
def above_a_neighbour(agent, origin):
    a, b = agent(), agent()
    commit(a, "tax.py")
    commit(b, "notes.md")
    return a, b


def test_own_commits_are_pushed_without_a_neighbours(world, above_a_neighbour):
    a, b = above_a_neighbour
    teammate(world, "echo mate > mate.txt", branch="next")
    world.ok("git fetch -q")
    for command in ("git rebase origin/next && git push origin HEAD:next", "git push --all", "git push"):
        text = refusal(b, command)
        assert name_of(a) in text, command
    run(b, advice(text, "dibs note").replace("MESSAGE", "please"))
    run(b, advice(text, "dibs switch").replace("NAME", "notes"))
    assert (published(world, "notes"), published(world, "main")) == (["notes.md", "start"], ["start"])


def test_a_repeated_push_publishes_a_neighbours_commit_and_tells_it(world, above_a_neighbour):
    a, b = above_a_neighbour
    refusal(b, "git push -q")
    run(b, "git push -q")
    assert "pushed your commit" in news(a)
    run(b, "git push -q origin HEAD:copy")
    assert news(a) == ""


@pytest.mark.parametrize("command", ["git status", "git status -s", "git diff", "git diff HEAD --stat | cat"])
def test_others_work_in_gits_output_is_pointed_out_once(agent, command):
    a, b = agent(), agent()
    a.edit(TOKEN)
    b.edit(GUIDE)
    assert b.bash(f"git diff {GUIDE}").text == ""
    text = b.bash(command).text
    assert f"{name_of(a)} in {TOKEN}" in text
    assert b.bash(command).text == ""
    own = b.shell(advice(text, "dibs diff")).stdout
    assert (GUIDE in own, TOKEN in own) == (True, False)


def test_another_branch_and_a_new_folder_in_gits_output(agent, cook):
    a, b = agent(), agent()
    assert cook.bash("git status").text == b.bash("git diff main soup; git diff main..soup").text == ""
    a.write("new/file.py")
    text = b.bash("git status").text
    assert f"the branch soup in {TOKEN}" in text
    assert "new/file.py" in text


def test_a_refused_stash_points_to_the_base(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN)
    b.edit(GUIDE)
    command = advice(refusal(b, "git stash && make test; git stash pop"), "dibs try --base")
    assert b.shell(command.replace("COMMAND", f"cat {GUIDE} {TOKEN}")).stdout == TEXT * 2


def test_the_branch_is_told_after_a_compaction_a_resume_and_to_a_subagent(agent, cook):
    assert "branch soup" in cook.event("SessionStart", source="compact").text
    cook.end()
    assert "branch soup" in cook.event("SessionStart", source="resume").text
    assert "branch soup" in cook.subagent().greeting
    assert agent().greeting == ""


def test_after_clear_the_branch_is_offered_and_committed_lines_are_no_question(world, cook):
    after, text = cleared(cook)
    assert "adopt" not in text
    run(after, advice(text, "dibs switch"))
    after.edit(GUIDE)
    run(after, "dibs commit -m more")
    assert subjects(world, "main..soup") == ["more", "soup"]


@pytest.mark.parametrize("adopts", [True, False])
def test_after_clear_the_first_commit_asks_about_the_lines_left(world, agent, cook, adopts):
    cook.subagent().edit(GUIDE)
    after, text = cleared(cook)
    assert GUIDE in text
    assert agent().greeting == ""
    after.write("test_guide.py")
    asked = after.shell("dibs commit -m more")
    assert (asked.returncode, subjects(world)) == (2, ["start"])
    if adopts:
        run(after, advice(asked.stderr, "dibs adopt"))
    run(after, "dibs commit -m more")
    committed = world.ok(f"git show --format= --name-only {'soup' if adopts else 'main'}").split()
    assert committed == ([GUIDE, "test_guide.py"] if adopts else ["test_guide.py"])


def test_adopting_offers_the_branch(world, agent, cook):
    cook.edit(GUIDE)
    cook.end()
    heir = agent()
    run(heir, advice(heir.shell(f"dibs adopt {name_of(cook)}").stdout, "dibs switch"))
    run(heir, "dibs commit -m more")
    assert subjects(world, "main..soup") == ["more", "soup"]
