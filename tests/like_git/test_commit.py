"""For one agent alone, ``dibs commit`` leaves what ``git commit -a`` does."""

import shlex

import pytest

from tests.like_git.changes import Changes
from tests.like_git.setups import SETUPS

MESSAGE = "-m '  Subject  ' -m '# Body'"
QUICK = {"plain", "hooks that look around", "hook that changes folder", "hook that formats", "submodule"}


def cases():
    for name, setup in SETUPS.items():
        for round in range(3):
            marks = [] if round == 0 and name in QUICK else [pytest.mark.full]
            yield pytest.param(setup, id=f"{name}-{round}", marks=marks)


@pytest.mark.parametrize("setup", list(cases()))
def test_commit_equals_git(twins, request):
    seed = request.node.name
    twins.questions["reflog"] = "git reflog -2 --format='%H %gs'"

    def changed(agent):
        changes = Changes(agent, seed).make()
        changes.move_without_git(changes.paths.pop())
        changes.change_case(changes.paths.pop())
        return changes

    def by_git(agent):
        # Unlike dibs, git must be told of new files. That is no part of a commit that fails.
        new = shlex.join(changed(agent).untracked)
        add, unadd = f"git --literal-pathspecs add {new}", f"git --literal-pathspecs rm -qf --cached {new}"
        return agent.shell(f"{add}; git commit -a {MESSAGE} || {{ {unadd}; false; }}")

    def by_dibs(agent):
        changed(agent)
        return agent.shell(f"dibs commit {MESSAGE}")

    twins.compare(by_git, by_dibs)
