"""The other worktrees that a shell command names."""

import os

from dibs.git.repo import enclosing
from dibs.hooks.turn import Turn
from dibs.workspace import Workspace

_WORDS_TRIED = 50


def worktrees_named(turn: Turn, named: tuple[str, ...]) -> list[Workspace]:
    """The other worktrees that its paths lead into. A person may have uncommitted work there."""
    here = turn.workspace.repo
    if not here.has_linked_worktrees():
        return []
    real = map(os.path.realpath, named[:_WORDS_TRIED])
    found = filter(None, (next(enclosing(path), None) for path in real))
    others = (repo for repo in found if repo != here and repo.common_dir == here.common_dir)
    return [turn.workspace.at(repo) for repo in dict.fromkeys(others)]
