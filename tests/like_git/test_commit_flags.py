"""For one agent alone, the flags that ``dibs commit`` shares with git do what git's do."""

import pytest

from tests.like_git.setups import SETUPS
from tests.support.suites import full

PREPARE = """
git config notes.rewriteRef refs/notes/commits; git notes add -m reviewed
printf '  From a file \\n\\n\\n# Body \\351\\n' > ../message
mkdir -p .git/hooks
for hook in prepare-commit-msg post-commit post-rewrite; do
  printf '#!/bin/sh\\n{ echo %s $2 $3; [ "$1" = amend ] && cat; } >> "$SEEN"; true' $hook > .git/hooks/$hook
  chmod +x .git/hooks/$hook
done
"""
FLAGS = [
    "--amend -m Subject -m Body -s --trailer 'Refs: 12' --trailer Acked-by=me",
    "--amend --no-edit",
    full("-F ../message -s"),
    full("--amend -F - < ../message"),
    full("-m Subject -m '' -m Body --signoff --trailer Refs=1"),
    full("-m one -F ../message"),
    full("-F ../missing"),
]


@pytest.mark.parametrize("setup", [pytest.param(SETUPS["plain"], id="plain")])
@pytest.mark.parametrize("flags", FLAGS)
def test_flags_equal_gits(twins, flags):
    twins.world.ok(PREPARE)
    twins.questions["reflog"] = "git reflog -2 --format='%H %gs'; git notes show"
    twins.questions["refs"] = "git for-each-ref refs/heads"  # a commit of notes says which command made it

    def commit_with(command):
        return lambda agent: agent.shell(f"echo more >> menu.txt; {command} {flags}")

    twins.compare(commit_with("git commit -a"), commit_with("dibs commit"))


@pytest.mark.full
@pytest.mark.parametrize("setup", [pytest.param(each, id=name) for name, each in SETUPS.items()])
def test_amend_equals_git(twins):
    def amend_with(command):
        return lambda agent: agent.shell(f"echo more >> menu.txt; {command} --amend -m better")

    twins.compare(amend_with("git commit -a"), amend_with("dibs commit"))


@pytest.mark.full
@pytest.mark.parametrize("setup", [pytest.param(SETUPS["plain"], id="plain")])
@pytest.mark.parametrize(
    "before",
    [
        "true",
        "git checkout -q --detach HEAD~; echo x >> menu.txt",
        "git merge -q --no-ff -m merge $(git commit-tree -p HEAD~ -m side HEAD^{tree}); echo x >> menu.txt",
        "sed -i '$d' menu.txt",
    ],
    ids=["message only", "root", "merge", "emptied"],
)
def test_amending_any_commit_equals_git(twins, before):
    def amend_with(command):
        def amend(agent):
            agent.shell(before)
            return agent.shell(f"{command} --amend -m better")

        return amend

    twins.compare(amend_with("git commit -a"), amend_with("dibs commit"))
