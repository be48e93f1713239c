"""Switching, removing and aborting under someone who is at work."""

from dataclasses import replace

import pytest

from tests.support.branches import advice, commit, name_of, news, refusal, run, subjects, teammate
from tests.support.world import TOKEN


@pytest.fixture
def pair(world, agent):
    """A worker with an uncommitted edit on main, and another agent in that checkout."""
    world.ok("git branch hotfix && git commit -q --allow-empty -m second")
    a, b = agent(), agent()
    a.edit(TOKEN)
    return a, b


def insist(agent, command):
    refusal(agent, command)
    run(agent, command)


SWITCHES = [
    "git checkout hotfix",
    "git switch hotfix",
    "git checkout hotfix --",
    "git switch -c new hotfix",
    "git checkout -b new",
    "git checkout --detach",
    "git checkout HEAD~",
    "git checkout --orphan pages",
    "git branch new && git checkout new",
    "git checkout hotfix && make && git checkout -",
    'git switch "$BRANCH"',
    "git symbolic-ref HEAD refs/heads/hotfix",
    "git rebase main hotfix",
    "git bisect start HEAD HEAD~",
    "git -c alias.co=checkout co hotfix",
    "gh pr checkout 12",
]


def test_every_spelling_of_a_switch_is_refused(pair):
    a, b = pair
    for command in SWITCHES:
        assert name_of(a) in refusal(b, command), command


def test_a_switch_passes_under_those_who_have_only_looked_or_have_left(world, agent):
    world.ok("git branch hotfix")
    reader, ended, moved, b = agent(), agent(), agent(), agent()
    reader.read(TOKEN)
    commit(ended, "one.txt")
    ended.end()
    commit(moved, "two.txt")
    replace(moved, cwd=world.worktree()).bash("ls")
    run(b, "git switch -q hotfix")
    reader.edit(TOKEN)
    run(reader, "git commit -qam mine")


def test_the_ways_on_from_a_switch(world, pair):
    a, b = pair
    b.write("fix.txt")
    text = refusal(b, "git switch hotfix")
    run(b, advice(text, "dibs switch"))
    run(b, advice(text, "dibs commit").replace("MESSAGE", "fix"))
    run(b, advice(text, "git worktree").replace("FOLDER", "../fix"))
    assert subjects(world, cwd=world.root / "fix") == ["fix", "start"]
    run(a, f"git commit -qm mine {TOKEN}")
    assert subjects(world, "main")[0] == "mine"


@pytest.mark.parametrize("switch", ["repeated", "new branch", "script", "person"])
def test_the_next_commit_after_a_switch_is_refused_and_can_go_to_the_old_branch(world, pair, switch):
    a, b = pair
    world.put("../go.sh", "git switch -q hotfix")
    commands = {
        "repeated": "git switch -q hotfix",
        "new branch": "git switch -qc new",
        "script": "sh ../go.sh",
    }
    if switch in ("repeated", "new branch"):
        refusal(b, commands[switch])
    run(b, commands[switch]) if switch in commands else world.ok("sh ../go.sh")
    assert "changed under you" in news(a)
    text = refusal(a, f"git commit -qm mine {TOKEN}")
    run(a, advice(text, "dibs commit").replace("MESSAGE", "mine"))
    assert (subjects(world, "main")[0], "mine" in subjects(world)) == ("mine", False)


def test_a_repeated_commit_stays_on_the_new_branch_for_good(world, pair):
    a, b = pair
    insist(b, "git switch -qc new")
    refusal(a, "dibs commit -m mine")
    run(a, "dibs commit -m mine")
    run(a, "git commit -q --allow-empty -m more")
    assert subjects(world, "new")[:2] == ["more", "mine"]


def test_a_commit_through_mcp_is_refused_after_a_switch_too(pair):
    a, b = pair
    insist(b, "git switch -qc new")
    assert not a.begin("mcp__dibs__dibs_commit", message="mine", branch="main")[0].blocked
    assert a.begin("mcp__dibs__dibs_commit", message="mine")[0].blocked


def test_switching_back_passes_and_so_does_the_commit(world, pair):
    a, b = pair
    insist(b, "git switch -qc new")
    run(b, "git switch -q main")
    run(a, f"git commit -qm mine {TOKEN}")


def test_status_shows_the_branch_that_the_checkout_is_on_now(world, pair):
    world.ok("git switch -q hotfix")
    assert {agent["branch"] for agent in world.json("dibs status --json")["agents"]} == {"hotfix"}


@pytest.mark.parametrize("how", ["-b lane", "--detach"])
@pytest.mark.parametrize(
    "command", ["git worktree remove lane", "git worktree remove -f ../lane", "rm -rf ../lane"]
)
def test_removing_a_live_actors_worktree(world, agent, how, command):
    world.ok(f"git worktree add -q {how} ../lane")
    a, b = agent(world.root / "lane"), agent()
    commit(a, "tax.py", "sales tax")
    assert name_of(a) in refusal(b, command)
    assert name_of(a) in run(b, command)
    a = replace(a, cwd=world.repo)
    run(a, advice(news(a), "git worktree"))
    assert subjects(world, cwd=world.root / "lane")[0] == "sales tax"


def test_the_way_on_from_removing_a_worktree(world, agent):
    a, b = agent(lane := world.worktree()), agent()
    run(
        b,
        advice(refusal(b, f"git worktree remove {lane}"), "dibs note").replace("MESSAGE", "'Are you done?'"),
    )
    assert "Are you done?" in news(a)
    a.end()
    run(b, f"git worktree remove {lane}")


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_aborting_anothers_operation(world, agent, operation):
    world.ok("git switch -qc up && echo up > README.md && git commit -qam up && git switch -q -")
    world.ok("echo local > README.md && git commit -qam local")
    a, b = agent(), agent()
    run(a, f"! git {operation} up")
    assert f"{operation} that {name_of(a)}" in refusal(b, f"git {operation} --abort")
    run(b, f"git {operation} --abort")
    run(a, "! " + advice(news(a), "git"))
    assert "<<<<" in world.text("README.md")
    assert not run(a, f"git {operation} --abort")


@pytest.mark.parametrize("operation", ["rebase", "merge"])
@pytest.mark.parametrize("ending", ["--abort", "--continue"])
def test_autostashed_work_is_said_to_be_parked_and_comes_back(world, agent, operation, ending):
    world.ok("git switch -qc up && sed -i s/one/MATE/ README.md && git commit -qam up && git switch -q -")
    world.ok("sed -i s/one/LOCAL/ README.md && git commit -qam local")
    a, b = agent(), agent()
    a.edit("README.md", "three", "three by a")
    a.edit(TOKEN)
    assert "undid" not in run(b, f"! git {operation} --autostash up")
    told = news(a)
    assert all(part in told for part in ("autostash", "comes back", "README.md", TOKEN)), told
    assert "dibs restore" not in told
    assert "branch" not in told
    if ending == "--continue":
        run(b, "git checkout -q up -- README.md")
    run(b, f"GIT_EDITOR=: git {operation} {ending}")
    assert "three by a" in world.text("README.md")
    assert "undid" not in news(a)
    assert TOKEN in a.shell("dibs changes --mine").stdout


def test_an_autostash_that_does_not_apply_is_said_to_be_in_the_stash(world, agent):
    world.ok("git switch -qc up && sed -i s/two/MATE/ README.md && git commit -qam up && git switch -q -")
    a, b = agent(), agent()
    a.edit("README.md", "two", "by a")
    run(b, "git merge -q --autostash up")
    assert "dibs restore" not in news(a)
    assert all(line in world.text("README.md") for line in ("MATE", "by a"))


@pytest.mark.parametrize(
    "command", ["git stash", "git stash && git pull && git stash pop", "git reset --hard @{u}"]
)
def test_a_refused_stash_names_sync(world, origin, pair, command):
    assert "dibs sync" in refusal(pair[1], command)


def test_an_agent_whose_own_script_has_switched_may_commit(world, agent):
    a = agent()
    a.edit(TOKEN)
    world.put("../go.sh", "git switch -qc new")
    run(a, "sh ../go.sh")
    run(a, "git commit -qam mine")


def test_a_commit_that_a_switch_has_overtaken_is_told_where_it_went(world, pair):
    a, b = pair
    _, call = a.begin("Bash", command=f"make test && git commit -qm mine {TOKEN}")
    insist(b, "git switch -qc new")
    world.ok(f"git commit -qm mine {TOKEN}")
    run(a, advice(a.finish(call), "git worktree").replace("FOLDER", "../back"))
    assert subjects(world, "main")[0] == "mine"


@pytest.mark.parametrize("pull", ["git pull", "git pull --rebase origin main", "git up"])
def test_a_pull_that_git_refuses_leads_to_sync(world, origin, pair, pull):
    world.ok("git push -q && git config alias.up pull")
    teammate(world, f"echo mate >> {TOKEN}")
    run(pair[1], advice(run(pair[1], f"! {pull}"), "dibs sync"))
    assert world.text(TOKEN) == "one\n2\nthree\nmate\n"
    assert not run(pair[1], "git pull -q")
