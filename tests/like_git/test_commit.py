"""For one agent alone, ``dibs commit`` leaves what ``git commit -a`` does."""

import shlex

import pytest

from tests.like_git.changes import Changes
from tests.like_git.setups import every_setup

MESSAGE = "-m '  Subject  ' -m '# Body'"


@pytest.mark.parametrize("round", [0, *(pytest.param(number, marks=pytest.mark.full) for number in (1, 2))])
@pytest.mark.parametrize("setup", every_setup())
def test_commit_equals_git(twins, round, request):
    seed = request.node.name
    twins.questions["reflog"] = "git reflog -2 --format='%H %gs'"

    def by_git(agent):
        # Unlike dibs, git must be told of new files. That is no part of a commit that fails.
        new = shlex.join(Changes(agent, seed).make().untracked)
        add, unadd = (f"git add {new}", f"git rm -qf --cached {new}") if new else ("true", "true")
        return agent.shell(f"{add}; git commit -a {MESSAGE} || {{ {unadd}; false; }}")

    def by_dibs(agent):
        Changes(agent, seed).make()
        return agent.shell(f"dibs commit {MESSAGE}")

    twins.compare(by_git, by_dibs)
