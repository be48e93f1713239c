"""A worktree that is added after the hooks were installed."""

import json

import pytest

from dibs import hosts

ADD = "git worktree add -q ../new"


@pytest.fixture
def agent(world):
    return world.agent()


def ignored(world, folder=None):
    return world.ok("git ls-files --others --ignored --exclude-standard", folder).split()


def problems(world):
    return [each["problem"] for each in world.json("dibs doctor --json")["findings"]]


def test_it_gets_every_hosts_files_and_stays_clean(world, agent):
    per_worktree = [name for name in hosts.NAMES if name != "claude"]
    world.ok(" && ".join(f"dibs hook install {name}" for name in per_worktree))
    told = agent.bash(ADD).text
    new = world.root / "new"
    assert ignored(world, new) == ignored(world)
    assert [world.text(f"../new/{name}") for name in ignored(world)] == [*map(world.text, ignored(world))]
    assert [name for name in per_worktree if f"trust that folder in {name}" in told] == [
        "gemini",
        "copilot",
        "pi",
    ]
    assert agent.bash("true").text == ""
    world.ok("git worktree remove ../new")
    assert world.faults() == []


@pytest.mark.full
def test_one_that_a_person_adds_is_reported_until_some_agents_hook_has_run(world, agent):
    world.ok("dibs hook install opencode --no-mcp && dibs hook install pre-commit")
    for _ in range(2):  # the second has the name of the first
        world.ok(ADD)
        assert problems(world) == [f"it has no hooks in the worktree {world.root / 'new'}"]
        assert agent.bash("true").text == ""
        assert problems(world) == []
        assert ignored(world, world.root / "new") == [".opencode/plugins/dibs.js"]
        world.ok("git worktree remove ../new")


def test_init_covers_one_that_no_hook_has_seen(world):
    world.ok(f"dibs hook install opencode --no-mcp && {ADD} && cd ../new && dibs init")
    assert ignored(world, world.root / "new") == [".opencode/plugins/dibs.js"]


@pytest.mark.full
@pytest.mark.parametrize("tracked_there", [False, True])
def test_where_no_ignored_file_will_do_its_maker_is_told_and_the_step_works(world, agent, tracked_there):
    if tracked_there:
        world.put(".qwen/settings.json", "{}\n")
        world.ok("git add -A && git commit -qm settings")
    world.ok(
        "git branch old && dibs hook install qwen --shared --no-mcp && git add -A && git commit -qm hooks"
    )
    world.ok("dibs hook install pre-commit")
    bystander = world.agent()
    _, call = agent.begin("Bash", command=f"{ADD} old")
    world.ok(f"{ADD} old")
    bystander.bash("true")
    told = agent.finish(call)
    assert f"qwen would run without dibs's checks in the worktree {world.root / 'new'}" in told
    assert world.ok("git status --short --ignored", world.root / "new") == ""
    world.ok(told.split("`")[1], world.root / "new")
    assert json.loads(world.text("../new/.qwen/settings.json"))["hooks"]
    assert not [problem for problem in problems(world) if "worktree" in problem]


def test_committed_hooks_need_nothing(world, agent):
    world.ok("dibs hook install qwen --shared && git add -A && git commit -qm hooks")
    assert agent.bash(ADD).text == ""
    assert ignored(world, world.root / "new") == []


def test_a_committed_link_does_not_lead_the_hook_out_of_the_worktree(world, agent):
    (world.root / "outside").mkdir()
    world.ok("git switch -qc linked && ln -s ../outside .opencode && git add -A && git commit -qm link")
    world.ok("git switch -q main && dibs hook install opencode --no-mcp")
    assert "opencode would run without" in agent.bash(f"{ADD} linked").text
    assert list((world.root / "outside").iterdir()) == []
