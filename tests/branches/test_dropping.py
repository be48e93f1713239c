"""Dropping or absorbing another's commit: refused once, or noticed afterwards."""

import pytest

from tests.support.branches import advice, commit, events, name_of, news, refusal, run, subjects, teammate

DROPPING = [
    "git commit --amend -m mine",
    "echo x > n && git add n && git commit --amen --no-edit",
    "git reset --hard HEAD~",
    "git reset --soft @^ && git commit -m mine",
    "git reset HEAD~1 --",
    "git reset --keep origin/main",
    "git fetch && git reset --hard @{u}",
    "git commit --allow-empty -m x && git reset --soft HEAD~2",
    "git rebase --onto HEAD~ HEAD",
    "git checkout -B main HEAD~",
    "git switch -C main origin/main",
    "git update-ref refs/heads/main HEAD~",
    "git update-ref HEAD HEAD~",
    "git update-ref -d refs/heads/main",
    "git branch old HEAD~ && git branch -M old main",
    "git switch -c other && git reset --hard HEAD~ && git branch -D main",
    "git fetch -fu origin main:main",
    "cd src && git -C .. reset --hard main~1",
    "git -c alias.undo='reset --hard' undo HEAD~",
    "git oops",
    "git nuke HEAD~",
]


def test_every_spelling_is_refused(world, agent, origin):
    world.ok(
        "git config alias.oops 'commit --amend' && git config alias.nuke '!f() { git reset --hard $1; }; f'"
    )
    a, b = agent(), agent()
    theirs = commit(b, "tax.py", "sales tax")
    for command in DROPPING:
        text = refusal(a, command)
        assert all(part in text for part in (name_of(b), theirs, "sales tax")), (command, text)
    run(a, "git commit --allow-empty --fixup HEAD")
    assert theirs in refusal(a, "git rebase -i --autosquash HEAD~2")


@pytest.mark.parametrize(
    ("setting", "command"),
    [
        ("", "git push -f origin HEAD:topic"),
        ("", "git push origin +HEAD:refs/heads/topic"),
        ("", "git push origin HEAD:topic --force-with-lease"),
        ("", "git push --force-with-lease=topic origin HEAD:topic"),
        ("", "git push -uf ../hub.git @:topic"),
        ("", "git push origin :topic"),
        ("", "git push -d origin topic"),
        ("", "git push --mirror origin"),
        ("", "git push --prune origin 'refs/heads/m*:refs/heads/t*'"),
        ("git branch topic", "git push --all --force"),
        ("", "git switch -C topic main && git push -f"),
        ("git branch -u origin/topic && git config push.default upstream", "git push -f"),
        ("git config remote.origin.push +HEAD:refs/heads/topic", "git push"),
    ],
)
def test_every_spelling_of_a_push_is_refused(world, agent, origin, setting, command):
    a, b = agent(world.worktree("../a")), agent(world.worktree("../b"))
    theirs = commit(b, "tax.py")
    run(b, "git push -q origin HEAD:topic")
    world.ok(setting, a.cwd)
    if "--mirror" in command or "--all" in command:  # which would publish the commit on its own branch
        world.ok("git checkout -q --detach && git branch -D @{-1}", b.cwd)
    text = refusal(a, command)
    assert all(part in text for part in (name_of(b), theirs, "origin/topic")), text


def test_an_amend_is_refused_once_and_then_both_sides_are_told(world, agent):
    a, b = agent(), agent()
    theirs = commit(b, "tax.py", "sales tax")
    refusal(a, "git commit -q --amend -m mine")
    assert name_of(b) in run(a, "git commit -q --amend -m mine")
    told = news(b)
    assert name_of(a) in told
    run(b, advice(told, "git"))
    assert subjects(world, f"saved-{theirs}")[0] == "sales tax"


def test_the_way_on_from_an_amend(world, agent):
    a, b = agent(), agent()
    commit(a, "cart.py", "cart")
    commit(b, "tax.py", "sales tax")
    a.write("cart.py", "more\n")
    run(a, "git add cart.py")
    run(a, advice(refusal(a, "git commit --amend --no-edit"), "git commit").replace("MESSAGE", "more"))
    assert subjects(world) == ["more", "sales tax", "cart", "start"]


def test_the_ways_on_from_a_reset(world, agent):
    a, b = agent(), agent()
    own = commit(a, "cart.py", "cart")
    commit(b, "tax.py", "sales tax")
    text = refusal(a, "git reset -q --hard HEAD~2")
    run(a, advice(text, "git revert").replace("COMMIT", own))
    assert ((world.repo / "cart.py").exists(), (world.repo / "tax.py").exists()) == (False, True)
    run(a, advice(text, "git branch") + " && git reset -q --hard HEAD~3")
    assert "sales tax" in subjects(world, "--all")
    assert not events(world, "drop")


def test_the_way_on_from_deleting_a_branch_and_the_way_back(world, agent):
    a, b = agent(), agent(lane := world.worktree())
    commit(b, "tax.py", "sales tax")
    run(b, "git branch -m lane && git switch -q --detach main")
    text = refusal(a, "git branch -D lane")
    run(a, "git branch -D lane")
    run(b, advice(news(b), "git"))
    assert subjects(world, "lane", lane)[0] == "sales tax"
    run(a, advice(text, "git merge") + " && git branch -D lane")
    assert "sales tax" in subjects(world)


@pytest.mark.parametrize("follower", ["refused", "culprit", "maker"])
def test_the_way_on_from_a_forced_push_and_the_way_back(world, agent, origin, follower):
    a, b = agent(world.worktree("../a")), agent(world.worktree("../b"))
    commit(b, "tax.py", "sales tax")
    run(b, "git push -q origin HEAD:topic")
    commit(a, "cart.py", "cart")
    text = refusal(a, push := "git push -qf origin HEAD:topic")
    if follower == "refused":
        run(a, f"{advice(text, 'git merge')} && {push}")
    else:
        told = run(a, push)
        run(a, advice(told, "git")) if follower == "culprit" else run(b, advice(news(b), "git"))
    assert {"sales tax", "cart"} <= {*subjects(world, "topic", world.root / "hub.git")}


def test_a_deleted_remote_branch_comes_back(world, agent, origin):
    a, b = agent(), agent(world.worktree())
    commit(b, "tax.py", "sales tax")
    run(b, "git push -q origin HEAD:topic")
    world.put("../tidy.sh", "git push -q origin :topic")
    assert name_of(b) in run(a, "sh ../tidy.sh")
    run(b, advice(news(b), "git"))
    assert "sales tax" in subjects(world, "topic", world.root / "hub.git")


@pytest.mark.parametrize(
    "command",
    [
        "sh ../undo.sh",
        "git reset -q --hard $(git rev-parse HEAD~)",
        "GIT_SEQUENCE_EDITOR='sed -i 1s/pick/drop/' git rebase -qi HEAD~",
    ],
)
def test_what_cannot_be_foreseen_is_told_afterwards(world, agent, command):
    a, b = agent(), agent()
    theirs = commit(b, "tax.py", "sales tax")
    world.put("../undo.sh", "git reset -q --hard HEAD~")
    said, told = run(a, command), news(b)
    assert theirs in said
    assert name_of(a) in told
    run(b, advice(told, "git"))
    assert subjects(world) == ["sales tax", "start"]


def test_the_maker_hears_of_a_drop_by_the_person_or_a_teammate(world, agent, origin):
    b = agent()
    theirs = commit(b, "tax.py")
    run(b, "git push -q")
    teammate(world, "git reset -q --hard HEAD~ && touch x && git push -qf")
    assert f'{theirs} "tax.py" off origin/main' in run(b, "git fetch -q")
    world.ok("git reset -q --hard origin/main")
    assert f'{theirs} "tax.py" off main' in run(b, "touch ../x")


def test_a_branch_that_was_merged_upstream_may_be_deleted(world, agent, origin):
    a, b = agent(), agent(world.worktree())
    commit(b, "tax.py")
    run(b, "git push -q origin HEAD:main && git branch -m lane && git switch -q --detach main")
    assert not run(a, "git commit -q --allow-empty -m mine && git branch -D lane")


def test_a_rebased_commit_is_still_guarded(world, agent):
    world.ok("git switch -qc up && git commit -q --allow-empty -m up && git switch -q -")
    a, b = agent(), agent()
    commit(b, "tax.py")
    run(a, "git rebase -q up")
    assert name_of(b) in refusal(a, "git reset --hard up")


def test_skipping_anothers_commit_in_a_rebase(world, agent):
    world.ok("git switch -qc up && echo up > tax.py && git add -A && git commit -qm up && git switch -q -")
    a, b = agent(), agent()
    theirs = commit(b, "tax.py")
    run(a, "! git rebase -q up")
    text = refusal(a, "git rebase --skip")
    assert theirs in text
    a.write("tax.py", "both\n")
    run(a, "git add tax.py && GIT_EDITOR=: " + advice(text, "git rebase --continue"))
    assert subjects(world) == ["tax.py", "up", "start"]
    assert not events(world, "drop")


def test_an_ended_subagents_commit_is_its_parents(world, agent):
    parent, stranger = agent(), agent()
    commit(child := parent.subagent(), "tax.py")
    child.end()
    assert name_of(parent) in refusal(stranger, "git reset --hard HEAD~")
    assert not run(parent, "git commit -q --amend -m mine")
    parent.end()
    assert not run(stranger, "git reset -q --hard HEAD~")
