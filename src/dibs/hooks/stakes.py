"""Whether a shell command could cost anyone but its own agent something. If not, it is not parsed."""

import os

from dibs.agents import actors
from dibs.claims import leases
from dibs.git.repo import enclosing
from dibs.hooks.turn import Turn
from dibs.shell import glance
from dibs.system import paths
from dibs.workspace import Workspace

_WORDS_TRIED = 50


def others_have_one(turn: Turn) -> bool:
    """In this repository, in one that has it as a submodule, or in one of its own submodules."""
    since = turn.life.first_started_at
    for workspace in turn.workspace.nested:
        view = turn.shared_of(workspace)
        if view and not all(lease.admits(turn.actor) for lease in leases.live(workspace, view)):
            return True
        if actors.others_active_since(workspace.local.snapshot(), turn.actor, since):
            return True
    return False


def worktrees_named(turn: Turn, command: str) -> list[Workspace]:
    """The other worktrees that its paths lead into. A person may have uncommitted work there."""
    here = turn.workspace.repo
    if not here.has_linked_worktrees():
        return []
    words = glance.path_words(command)[:_WORDS_TRIED]
    real = (os.path.realpath(paths.absolute(word, turn.event.cwd)) for word in words if "\0" not in word)
    found = filter(None, (next(enclosing(path), None) for path in real))
    others = (repo for repo in found if repo != here and repo.common_dir == here.common_dir)
    return [turn.workspace.at(repo) for repo in dict.fromkeys(others)]
