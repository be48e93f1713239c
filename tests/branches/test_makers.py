"""Who made each commit."""

import pytest

from dibs.branches import commits, makers, refs
from dibs.workspace import Workspace
from tests.support.branches import commit, events, name_of, refusal, run, teammate


def makers_of(world, revision="HEAD"):
    workspace = Workspace.open(str(world.repo))
    [found] = commits.named(workspace.repo, [revision])
    made = makers.load(workspace.local.snapshot()).of(found)
    return [actor.label for actor in made.makers] if made else []


@pytest.mark.parametrize(
    "script",
    [
        "git commit -q --allow-empty -m x",
        "GIT_COMMITTER_DATE=2001-01-01T00:00 git commit -q --allow-empty -m x",
        "git update-ref HEAD $(git commit-tree -p HEAD -m x HEAD^{tree})",
        "git switch -qc a/b && git commit -q --allow-empty -m x && git push -q origin a/b && git switch -q main",
        "git checkout -q --detach && git commit -q --allow-empty -m x",
    ],
)
def test_a_scripts_commit_is_its_agents(world, agent, origin, script):
    a = agent()
    world.put("../release.sh", script)
    run(a, "sh ../release.sh")
    made = world.ok("git log --all HEAD --grep=^x$ --format=%H").strip()
    assert makers_of(world, made) == [name_of(a)]
    assert [(event["label"], event["details"]["commit"]) for event in events(world, "commit")] == [
        (name_of(a), made)
    ]


def test_what_the_person_or_a_teammate_committed_is_no_agents(world, agent, origin):
    a = agent()
    world.ok(
        "git switch -qc side && echo x > side.txt && git add -A && git commit -qm side && git switch -q -"
    )
    teammate(world, "echo x > mate.txt")
    run(a, "git pull -q && git rebase -q main side")
    assert (makers_of(world, "main"), makers_of(world, "side")) == ([], [])


@pytest.mark.parametrize("by_the_person", [False, True])
@pytest.mark.parametrize(
    "rewrite",
    ["git rebase -q up", "git switch -q up && git cherry-pick -x main", "git commit -q --amend -m reworded"],
)
def test_the_maker_is_kept_through_a_rewrite(world, agent, rewrite, by_the_person):
    world.ok("git switch -qc up && git commit -q --allow-empty -m up && git switch -q -")
    a, b = agent(), agent()
    original = commit(a, "tax.py")
    a.end()
    world.ok(rewrite) if by_the_person else run(b, rewrite)
    run(b, "touch ../x")
    assert not world.ok("git rev-parse HEAD").startswith(original)
    assert makers_of(world) == [name_of(b)] * ("amend" in rewrite and not by_the_person) + [name_of(a)]


def test_commits_with_one_message_in_one_second_are_told_apart(world, agent):
    when = "GIT_AUTHOR_DATE=2030-01-01T00:00 GIT_COMMITTER_DATE=2030-01-01T00:00"
    a, b = agent(world.worktree("../a")), agent()
    for each, name in ((a, "a"), (b, "b")):
        run(each, f"touch {name} && git add {name} && {when} git commit -qm wip")
    assert makers_of(world) == [name_of(b)]


def test_of_overlapping_commands_the_one_that_commits_is_the_maker(world, agent):
    a, b, c = agent(), agent(), agent()
    commands = {"git commit -q --allow-empty -m first": b, "git commit -q --allow-empty -m second": c}
    _, testing = a.begin("Bash", command="npm test")
    calls = [(each, each.begin("Bash", command=command)[1]) for command, each in commands.items()]
    world.ok(" && ".join(commands))
    for each, call in [(a, testing), *calls]:
        each.finish(call)
    assert (makers_of(world, "HEAD~"), makers_of(world)) == ([name_of(b)], [name_of(c)])


def test_the_log_shows_a_commit_whose_message_the_journal_does_not_hold(world, agent):
    a = agent()
    made = commit(a, "tax.py", "sales tax")
    [line] = [line for line in world.ok("dibs log --path tax.py").splitlines() if "commit" in line]
    assert all(part in line for part in (name_of(a), made, "sales tax", "main"))
    assert "sales tax" not in (world.state / "journal.jsonl").read_text()
    assert world.ok("git log -1 --format='%an %B'").strip() == "t sales tax"


def test_a_command_that_moves_no_ref_starts_no_git_for_them(world, agent, monkeypatch):
    a = agent()
    commit(a, "tax.py")
    world.ok("sleep 0.1")
    run(a, "touch ../x")
    monkeypatch.setattr(refs, "read", lambda repo: pytest.fail("the refs were read"))
    run(a, "touch y && git add y")


def test_a_commit_in_another_repository_is_recorded_there(world, agent):
    world.ok("git clone -q . ../other")
    visitor, resident = agent(), agent(world.root / "other")
    run(visitor, "git -C ../other commit -q --allow-empty -m visit")
    assert name_of(visitor) in refusal(resident, "git commit --amend -m mine")
    assert not run(visitor, "cd ../other && git reset -q --hard HEAD~")
