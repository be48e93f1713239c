import pytest

from tests.support.world import TOKEN

pytestmark = pytest.mark.full

TWENTY = "seq 20 > src/long.txt && git add -A && git commit -qm long"


@pytest.fixture
def other(world):
    """A second worktree, with the commit hook installed."""
    world.ok(f"{TWENTY} && dibs hook install pre-commit")
    return world.worktree()


@pytest.mark.parametrize(
    "change",
    [
        f"echo x >> {TOKEN} && git commit -am x",
        f"echo x >> {TOKEN} && git commit -m x -- {TOKEN}",
        f"git mv {TOKEN} free.py && git commit -m x",
        "git mv README.md src/README.md && git commit -m x",
        f"git rm -q {TOKEN} && git commit -m x",
        f"chmod +x {TOKEN} && cd docs && git commit -am x",
        r"touch $'src/a \"b\n\xe9*' && git add -A && git commit -m x",
        f"echo x >> {TOKEN} && git stash -q && git stash pop -q && git commit -am x",
        "git checkout -q --orphan new && git commit -m x",
    ],
)
def test_touching_anothers_claim_is_refused(world, other, change):
    world.ok("dibs claim src --reason 'rework login' --agent alice")
    said = world.exits(1, change, other)
    assert "rework login" in said
    assert "SKIP" not in said
    assert world.events()[-1] == "block"


def test_the_holder_commits_and_a_person_may_skip(world, other):
    world.ok(f"dibs claim src --agent alice && echo x >> {TOKEN} && DIBS_AGENT=alice git commit -qam x")
    world.exits(2, f"echo y >> {TOKEN} && git add -u && dibs hook pre-commit")
    world.ok("DIBS_SKIP=1 git commit -qm y")
    assert world.events()[-1] == "skip"


def test_who_is_committing(world, other, agent):
    holder, neighbour = agent(), agent()
    holder.shell("dibs claim src")
    commit = f"date +%N >> {TOKEN} && git commit -qm x {TOKEN}"
    world.ok(commit, **holder.env)
    world.ok(commit)  # unknown, so it passes the unnamed claims of its own worktree
    world.exits(1, commit, **neighbour.env)
    world.exits(1, commit, other)


HOLDERS_WORK = "sed -i s/^1$/first/ src/long.txt && git mv src/api src/web && git commit -qam theirs"
LANDINGS = {
    "merge": "git merge --no-commit --no-ff main",
    "squash": "git merge --squash main",
    "cherry-pick": "git cherry-pick -n main",
    "octopus": "git merge --no-commit --no-ff main $(git commit-tree -p main^ -m side main^^{tree})",
}


@pytest.mark.parametrize("landing", LANDINGS.values(), ids=LANDINGS)
@pytest.mark.parametrize(
    "ours", ["true", "sed -i s/^20$/last/ src/long.txt && git commit -qam ours"], ids=["behind", "diverged"]
)
def test_what_is_merely_carried_passes_and_nothing_rides_along(world, other, landing, ours):
    world.ok(ours, other)
    world.ok(f"{HOLDERS_WORK} && dibs claim src --agent alice")
    world.ok(f"{landing} && echo x >> {TOKEN}", other)
    said = world.exits(1, "git commit -am landed", other)
    assert TOKEN in said
    assert "long.txt" not in said
    world.ok("git commit -m landed", other)


@pytest.mark.parametrize("landing", ["merge main", "merge --squash main", "cherry-pick main", "rebase main"])
def test_a_resolved_conflict_passes(world, other, landing):
    world.ok("sed -i s/^1$/ours/ src/long.txt && git commit -qam ours", other)
    world.ok(f"{HOLDERS_WORK} && dibs claim src --agent alice")
    world.exits(1, f"git {landing}", other)
    world.ok("echo resolved > src/long.txt && git add -u && git commit -m landed", other)


def test_an_edit_to_a_carried_file_is_refused(world, other):
    world.ok(f"{HOLDERS_WORK} && dibs claim src --agent alice")
    world.exits(1, "git merge --no-commit --no-ff main && echo x >> src/long.txt && git commit -am x", other)


def test_a_conflict_from_a_stash_is_resolved_once(world, other):
    world.ok(f"echo a > {TOKEN} && git stash -q && echo b > {TOKEN} && git commit -qam b", other)
    world.ok("dibs claim src --agent alice")
    world.ok(f"git stash pop; echo resolved > {TOKEN} && git add -u && git commit -m resolved", other)
    world.exits(1, f"echo more >> {TOKEN} && git commit -am more", other)


def test_a_conflict_resolved_in_an_earlier_commit_excuses_nothing(world, other):
    world.ok(f"echo theirs > {TOKEN} && git commit -qam theirs")
    world.ok(f"echo ours > {TOKEN} && git commit -qam ours", other)
    world.ok(f"git merge main; git checkout --ours {TOKEN} && git commit -qam merged", other)
    world.ok("dibs claim src --agent alice")
    assert "alice" in world.exits(1, f"echo more >> {TOKEN} && git commit -am more", other)


@pytest.mark.parametrize(
    "reset",
    [
        "git reset --soft HEAD~2",
        "git reset --soft HEAD~1 && git reset --soft HEAD~1",
        "git reset -q HEAD~2 && git reset -q && git add -A",
    ],
)
def test_squashing_by_a_reset_passes_a_later_claim_and_nothing_rides_along(world, other, reset):
    world.ok(f"for n in 1 2; do echo $n >> {TOKEN} && git commit -qam $n; done", other)
    world.ok("dibs claim src --agent alice")
    world.exits(1, f"{reset} && echo x >> {TOKEN} && git commit -am squashed", other)
    world.ok("git commit -m squashed", other)
    world.exits(1, "git commit -am more", other)


@pytest.mark.parametrize("ours", ["README.md", TOKEN])
def test_a_soft_reset_onto_a_branch_that_has_moved_does_not_revert_the_holders_work(world, other, ours):
    world.ok(f"echo ours >> {ours} && git commit -qam ours", other)
    world.ok(f"echo theirs > {TOKEN} && git commit -qam theirs && dibs claim src --agent alice")
    assert TOKEN in world.exits(1, "git reset --soft main && git commit -m squashed", other)
