"""A commit that takes back committed lines which nobody edited away."""

import pytest

from tests.support.branches import advice, commit, name_of, news, refusal, run
from tests.support.world import TOKEN

pytestmark = pytest.mark.full

PRIVATE = "export GIT_INDEX_FILE=$PWD/.git/mine; "
COMMIT = "git add docs && git commit -qm guide"
CHANGES = {
    "a new file": "echo 7 > tax.py",
    "an added line": f"sed -i '2a two' {TOKEN}",
    "a changed line": f"sed -i s/two/2/ {TOKEN}",
    "a deleted line": f"sed -i 2d {TOKEN}",
    "a deleted file": f"rm {TOKEN}",
    "a binary file": r"printf '\0\1' > src/logo.png",
    "an empty file": "touch src/__init__.py",
}


def landed(world, cwd=None):
    """Whether all that differs from the neighbour's commit is the guide."""
    return world.ok("git diff --name-only theirs HEAD", cwd) == "docs/guide.md\n"


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_stale_private_index(world, agent, change):
    a, b = agent(), agent()
    run(b, PRIVATE + "git read-tree HEAD")
    run(a, f"{change} && git add -A && git commit -qm theirs && git tag theirs")
    b.edit("docs/guide.md")
    text = refusal(b, PRIVATE + COMMIT)
    assert name_of(a) in text
    run(b, advice(text, "GIT_INDEX_FILE="))
    assert not run(b, PRIVATE + COMMIT)
    assert landed(world)


@pytest.mark.parametrize(
    "staling",
    [
        "git read-tree HEAD~",
        "cp ../index .git/index",
        f"git reset -q HEAD~ && git update-ref HEAD theirs && git hash-object {TOKEN}",
    ],
)
def test_a_stale_shared_index(world, agent, staling):
    world.ok("cp .git/index ../index")
    b = agent()
    world.ok(f"sed -i s/two/2/ {TOKEN} && git commit -qam theirs && git tag theirs && {staling}")
    b.edit("docs/guide.md")
    run(b, advice(refusal(b, f"make test && {COMMIT}"), "git restore"))
    run(b, COMMIT)
    assert landed(world)


@pytest.fixture
def moved_base(world, agent):
    """An agent with a commit in its worktree, while a neighbour's has landed on main."""
    a, b = agent(), agent(world.worktree())
    commit(b, "docs/guide.md", "wip")
    run(
        a,
        f"sed -i s/two/2/ {TOKEN} && echo 7 > tax.py && git add -A && git commit -qm theirs && git tag theirs",
    )
    return a, b


@pytest.mark.parametrize(
    "calls",
    [
        ["git reset -q --soft main && git commit -qm guide"],
        ["git reset -q main && git add -A && git commit -qm guide"],
        ["git reset -q --soft main", "git commit -qm guide"],
        ["git reset -q main", "git commit -qam guide"],
        ["git reset -q --soft main", f"echo >> {TOKEN} && sed -i '$d' {TOKEN}", "git commit -qam guide"],
    ],
)
def test_a_squash_onto_a_moved_base(world, moved_base, calls):
    a, b = moved_base
    for call in calls[:-1]:
        run(b, call)
    text = refusal(b, calls[-1])
    assert all(part in text for part in (name_of(a), TOKEN, "tax.py")), text
    committing = calls[-1].rpartition("&& ")[2]
    run(b, f"{advice(text, 'git reset')} && {committing} && {advice(text, 'git rebase')}")
    assert landed(world, b.cwd)


def test_a_branch_moved_from_another_worktree(world, agent):
    a, b = agent(world.worktree()), agent()
    commit(a, "tax.py")
    run(a, "git tag theirs && git update-ref refs/heads/main HEAD")
    b.edit("docs/guide.md")
    run(b, advice(refusal(b, COMMIT), "git diff"))
    run(b, COMMIT)
    assert landed(world)


@pytest.mark.parametrize("committer", ["agent", "person"])
def test_the_commit_hook_catches_a_script_once(world, moved_base, committer):
    world.ok("dibs hook install pre-commit")
    _, b = moved_base
    world.put("../squash.sh", "git reset -q --soft main && git commit -qm guide")
    world.ok("sleep 0.05")  # longer than a tick of the clock that file times come from
    shell = b.shell if committer == "agent" else lambda command: world.sh(command, b.cwd)
    first = shell("sh ../squash.sh")
    assert (first.returncode, "tax.py" in first.stderr) == (1, True)
    assert shell("sh ../squash.sh").returncode == 0


def test_a_commit_that_was_refused_before_it_ran_is_not_refused_again_by_the_commit_hook(world, moved_base):
    world.ok("dibs hook install pre-commit")
    a, b = moved_base
    refusal(b, squash := "git reset -q --soft main && git commit -qm guide")
    assert name_of(a) in run(b, squash)
    run(b, advice(news(a), "git cherry-pick"))
    assert landed(world, b.cwd)


def test_with_no_commit_hook_a_scripts_stale_commit_is_told_afterwards(world, agent):
    a, b = agent(), agent()
    run(b, PRIVATE + "git read-tree HEAD")
    theirs = commit(a, "tax.py")
    world.ok("git tag theirs")
    b.edit("docs/guide.md")
    world.put("../commit.sh", PRIVATE + COMMIT)
    assert theirs in run(b, "sh ../commit.sh")
    run(b, "git add docs")
    run(a, advice(news(a), "git add"))
    assert landed(world)


@pytest.mark.parametrize(
    "command",
    [
        "git revert -n HEAD && git commit -qm back",
        "git rm -q tax.py && git commit -qm gone",
        "git reset -q HEAD~ -- tax.py && git commit -q --amend --no-edit",
        "git rm -q --cached tax.py vat.py && echo '*.py' > .gitignore && git commit -qm untrack",
        f"sed -i s/one/1/ {TOKEN} && git add -u && sed -i s/1/one/ {TOKEN} && git commit -qm staged",
        "git reset -q --hard HEAD~ && git reset -q --hard ORIG_HEAD && echo 8 > tax.py && git commit -qam eight",
    ],
)
def test_the_commit_hook_passes_what_a_person_means(world, command):
    world.ok(
        "echo 7 | tee tax.py > vat.py && git add -A && git commit -qm taxes && dibs hook install pre-commit"
    )
    world.ok(command)


def test_an_agent_hears_when_the_persons_stale_commit_takes_its_lines_back(world, agent):
    a = agent()
    world.ok(PRIVATE + "git read-tree HEAD")
    theirs = commit(a, "tax.py")
    world.ok(f"echo more >> docs/guide.md; {PRIVATE}{COMMIT}")
    assert theirs in run(a, "touch ../x")
