"""The oldest git that dibs supports, and the reftable format."""

import os

import pytest

from dibs import Dibs, DibsError
from tests.support.branches import add_origin, advice, commit, name_of, news, refusal, run, subjects, teammate
from tests.support.conda import conda_tool
from tests.support.world import TOKEN

pytestmark = pytest.mark.full


@pytest.mark.parametrize("version", ["oldest", "recent"])
def test_the_guards_hold(world, agent, monkeypatch, version):
    world.env["PATH"] = os.pathsep.join([os.path.dirname(conda_tool("git", version)), world.env["PATH"]])
    monkeypatch.setenv("PATH", world.env["PATH"])
    if version == "recent":
        world.ok("git refs migrate --ref-format=reftable")
    add_origin(world)
    world.ok("git branch hotfix")
    a, b, c = agent(), agent(), agent(world.worktree())
    commit(c, "cart.py")
    commit(a, "tax.py", "sales tax")
    run(a, "git push -q")
    for command in ("git commit --amend -m mine", "git switch hotfix", "git push -f origin hotfix:main"):
        assert name_of(a) in refusal(b, command)
    assert "tax.py" in refusal(c, "git reset --soft main && git commit -m cart")
    run(b, "git reset -q --hard $(git rev-parse HEAD~)")
    run(a, advice(news(a), "git"))
    teammate(world, f"sed -i s/one/MATE/ {TOKEN}")
    a.edit(TOKEN, "three", "3")
    if version == "oldest":
        with pytest.raises(DibsError, match=r"needs git 2\.38"):
            Dibs(world.repo).sync()
    else:
        Dibs(world.repo).sync(rebase=True)
        assert (subjects(world), world.text(TOKEN)) == (["mate", "sales tax", "start"], "MATE\ntwo\n3\n")
