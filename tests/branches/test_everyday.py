"""Everyday git is never refused, and raises no alarm."""

import shutil

import pytest

from tests.support.branches import commit, events, run, teammate

# ``¶`` parts one tool call from the next, and HERE is the agent's branch. It has two commits there, the first of
# them pushed, and an unmerged branch `mine`. The neighbour has a commit below those, and the branch `theirs`.
ANYWHERE = """
echo x > n && git add n && git commit -qm n
echo x >> two.txt ¶ git commit -qm more two.txt
echo x > n ¶ git add n ¶ git commit -qm n ¶ git push -q
git commit -q --allow-empty -m empty
git commit -q --amend -m reworded
git commit -q --amend --no-edit --reset-author
echo x >> two.txt && git add two.txt && git commit -q --amend --no-edit
git commit -q --amend -m again ¶ git commit -q --amend -m 'and again'
git commit -q --allow-empty -m a && git commit -q --allow-empty --amend -m b
echo x >> one.txt && git commit -q --fixup HEAD~1 one.txt
git rm -q two.txt && git commit -qm gone
git rm -q tax.py ¶ git commit -qm 'no tax'
git rm -q --cached tax.py ¶ git commit -qm untrack
git rm -q --cached tax.py && git commit -qm untrack
git mv tax.py vat.py && git commit -qm rename
sed -i 1d tax.py && git commit -qm 'no rate' tax.py
git checkout -q HEAD~4 -- README.md ¶ git commit -qm older
git revert --no-edit HEAD
git revert --no-edit HEAD~2
git revert -n HEAD~2 ¶ git commit -qm 'take the tax out'
git reset -q --soft HEAD~1
git reset -q HEAD~1
git reset -q --soft HEAD~2 && git commit -qm squashed
git reset -q --soft HEAD~2 ¶ git commit -qm squashed ¶ git push -q --force-with-lease
git reset -q --keep HEAD~2
git reset -q --soft @{u}
git reset -q HEAD~1 -- two.txt ¶ git commit -q --amend --allow-empty --no-edit
git reset -q HEAD~1 ¶ git add two.txt && git commit -qC ORIG_HEAD
git reset -q
git reset -q two.txt
git merge -q --no-edit mine
git merge -q --no-edit --no-ff theirs
git merge -q --no-edit mine theirs
git merge -q --no-edit theirs && git branch -qD theirs
git merge -q --no-edit theirs ¶ git branch -qd theirs
git merge -q --no-edit theirs ¶ git push -q origin :theirs
git merge -q --no-edit theirs && git push -q && git push -q origin --delete theirs && git branch -qD theirs
git merge -q --squash theirs && git commit -qm squash && git branch -qD theirs
git merge -q --squash theirs ¶ git commit -qm squash ¶ git branch -qD theirs ¶ git push -q origin :theirs
git merge -q --squash theirs ¶ git commit -qm s ¶ echo >theirs.txt; git commit -m t th* ¶ git branch -D theirs
git merge -q --no-commit --no-ff mine ¶ git merge --abort
git merge -q --no-commit --no-ff theirs ¶ git commit -q --no-edit
git merge -q --no-edit theirs ¶ git reset -q --keep HEAD~1
git merge -q --no-edit theirs ¶ git commit -q --amend -m merged
git cherry-pick theirs
git cherry-pick -x theirs && git branch -qD theirs
git cherry-pick theirs ¶ git branch -qD theirs ¶ git push -q origin :theirs
git cherry-pick theirs ¶ git reset -q --keep HEAD~1
git cherry-pick -n theirs ¶ git commit -qm picked
git format-patch -1 --stdout theirs | git am -q
git fetch -q --all --prune
git pull -q --no-rebase --no-edit origin next
git pull -q --ff-only
git fetch -q origin next:next
git fetch -q origin +next:mine
git push -q
git push -q -u origin HEAD:new
git push -q --force
git push -q --force-with-lease origin HERE
git push -q origin +HEAD:HERE
git push -q origin mine ¶ git push -q -f origin HEAD:mine
git push -q origin mine ¶ git push -q origin :mine
git push -q --all
git push -q --mirror -n
git tag v1 && git push -qf --tags
git tag -a v1 -m one HEAD~1 ¶ git tag -f v1 ¶ git tag -d v1
git branch topic ¶ git branch -qD topic
git branch -qD mine
git branch -qD theirs
git branch -f mine HEAD
git branch -m mine renamed
git branch -m theirs renamed
git branch -M HERE renamed ¶ git commit -q --allow-empty -m on
git branch -c theirs copy ¶ git branch -qD copy
git branch backup && git reset -q --keep HEAD~2
git branch -qu origin/theirs
git update-ref refs/heads/mine HEAD
git update-ref -d refs/heads/mine
git checkout -q HERE
git checkout -q two.txt
for each in $(git ls-files t*o.txt); do git checkout -q $each; done
git push -q origin HEAD:fix/src ¶ git checkout -q src
git worktree add ../n ¶ git -C ../n commit --allow-empty -m n ¶ git worktree remove ../n ¶ git branch -D n
git worktree add -q --detach ../new ¶ git worktree remove --force ../new
git worktree remove ../done
git merge -q --no-edit done ¶ rm -rf ../done ¶ git worktree prune ¶ git branch -qd done
git pack-refs --all && git gc -q
git remote rename origin hub
git remote remove origin
git notes add -m note HEAD~2
git -c alias.ci=commit ci -q --amend -m aliased
"""
IN_A_CHECKOUT_OF_ITS_OWN = """
git checkout -qb topic ¶ git commit -q --allow-empty -m on
git switch -qc topic && git commit -q --allow-empty -m on && git push -qu origin topic
git checkout -q mine ¶ git commit -q --allow-empty -m on ¶ git checkout -q -
git switch -q theirs ¶ git switch -q HERE ¶ git commit -q --allow-empty -m on
git checkout -q next
git checkout -q --track origin/next
git checkout -q --detach HEAD~3 ¶ git checkout -q HERE
git checkout -qB mine origin/next
git switch -q --orphan pages ¶ git commit -q --allow-empty -m first
git checkout -q mine && git merge -q --no-edit HERE && git branch -qD HERE
git reset -q --hard HEAD~2
git fetch -q && git reset -q --hard @{upstream}
git reset -q --hard origin/next ¶ git rm -q mate.txt && git commit -qm 'not wanted'
git reset -q --hard origin/next ¶ sed -i 1d mate.txt ¶ git commit -qam 'not wanted'
git reset -q --hard origin/next ¶ git revert -n HEAD ¶ git commit -qm 'not wanted'
git reset -q --soft $(git merge-base HEAD origin/next) ¶ git commit -qm squashed
git rebase -q origin/next
git rebase -q origin/next && git push -q --force-with-lease
git rebase -q origin/next ¶ git push -qf ¶ git commit -q --amend -m later ¶ git push -qf
git rebase -q origin/next ¶ git reset -q --hard ORIG_HEAD
git rebase -q --onto origin/next HEAD~1
git rebase -q HERE theirs ¶ git push -qf origin theirs
git rebase -q HERE theirs && git checkout -q HERE && git merge -q --ff-only theirs && git branch -qd theirs
git rebase -qf HEAD~3 ¶ git push -qf
git rebase -q --exec true HEAD~3
GIT_SEQUENCE_EDITOR="sed -i 3s/pick/fixup/" git rebase -qi HEAD~3
echo x >> one.txt; git commit -qa --fixup HEAD~1 ¶ GIT_SEQUENCE_EDITOR=: git rebase -qi --autosquash HEAD~4
git rebase -q --exec false HEAD~1 || true ¶ git rebase --abort
git rebase -q --exec false HEAD~1 || true ¶ git commit -q --amend -m edited ¶ git rebase --continue
git pull -q --rebase origin next
echo x >> two.txt ¶ git pull -q --rebase --autostash origin next ¶ git commit -qam more
echo x >> two.txt ¶ git stash -q ¶ git switch -q mine ¶ git switch -q - ¶ git stash pop -q
echo x >> two.txt; git stash -q ¶ git stash branch parked
git bisect start HEAD HEAD~3 ¶ git bisect good ¶ git bisect reset ¶ git commit -q --allow-empty -m on
"""
SETTINGS = {
    "alone": ANYWHERE,
    "alone in a worktree": IN_A_CHECKOUT_OF_ITS_OWN,
    "in one checkout": ANYWHERE,
    "in worktrees": ANYWHERE.rstrip() + IN_A_CHECKOUT_OF_ITS_OWN,
}


def workflows(table):
    return [line.split(" ¶ ") for line in table.strip().splitlines()]


def test_there_are_over_a_hundred():
    assert len(workflows(ANYWHERE)) + len(workflows(IN_A_CHECKOUT_OF_ITS_OWN)) > 100


@pytest.mark.full
@pytest.mark.parametrize("setting", SETTINGS)
def test_no_everyday_workflow_is_refused(world, agent, origin, setting):
    neighbour = agent()
    world.ok("echo more >> README.md && git commit -qam readme")
    commit(neighbour, "tax.py")
    run(neighbour, "git push -q")
    branch_with_a_commit(neighbour, "theirs")
    run(neighbour, "git push -q origin theirs")
    teammate(world, "echo mate > mate.txt", branch="next")
    world.ok("git fetch -q && git worktree add -q ../done -b done")
    commit(finished := agent(world.root / "done"), "done.txt")
    finished.end()
    here = "work" if "worktree" in setting else "main"
    if here == "work":
        world.ok("git worktree add -q ../work -b work")
    worker = agent(world.root / "work" if here == "work" else None)
    branch_with_a_commit(worker, "mine")
    worker.read("tax.py")
    commit(worker, "one.txt")
    run(worker, f"git push -qu origin {here}")
    commit(worker, "two.txt")
    if "alone" in setting:
        neighbour.end()
    else:
        neighbour.edit("docs/guide.md")

    start = shutil.copytree(world.root, world.root.with_name(f"{world.root.name}-start"), True, left_out)
    failures = []
    for calls in workflows(SETTINGS[setting]):
        world.ok("git status", worker.cwd)  # the files are copies, which the index does not know
        try:
            said = [run(worker, call.replace("HERE", here)) for call in calls]
            assert not "".join(said) or "revert" in calls[0]  # which is reported as undoing a change
            assert not events(world, "drop", "take-back", "abort")
        except AssertionError as error:
            failures.append(f"{calls}: {error}")
        for folder in (each for each in world.root.iterdir() if each.is_dir() and each.name != "home"):
            shutil.rmtree(folder)
        shutil.copytree(start, world.root, symlinks=True, dirs_exist_ok=True)
    assert not failures, "\n".join(failures)


def left_out(folder, names):
    return {"home", "mate", "hooks"}


def branch_with_a_commit(maker, name):
    committing = f"echo {name} > {name}.txt && git add {name}.txt && git commit -qm {name}"
    run(maker, f"git worktree add -q ../{name} -b {name}")
    run(maker, f"cd ../{name} && {committing}")
    run(maker, f"git worktree remove ../{name}")
