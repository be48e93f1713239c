"""``dibs commit --amend``: which commit it replaces, and what git does once it has replaced one."""

import os

from dibs.agents.identity import Actor
from dibs.applied.record import Branch
from dibs.branches import commits, makers
from dibs.branches.commits import GitCommit
from dibs.errors import DibsError
from dibs.git.index import Index
from dibs.git.run import try_git
from dibs.inbox import notified
from dibs.ownlines import owners
from dibs.ownlines.branch.destination import Destination
from dibs.ownlines.commit.user_hooks import UserHooks
from dibs.ownlines.refusals import Refused
from dibs.ownlines.work import Work
from dibs.text import listing, printable
from dibs.workspace import Workspace


def replaced(workspace: Workspace, caller: Actor, work: Work, target: Destination) -> GitCommit:
    """The destination's last commit. Raises ``Refused``, once, if that is another live agent's."""
    is_at_its_base = target.is_new or target.tip == (work.applied.named(target.name) or Branch()).base
    if not target.tip or is_at_its_base:
        name = printable(target.name or workspace.repo.branch())
        raise DibsError(f"{name} has no commit of its own to amend yet; commit without --amend")
    [commit] = commits.named(workspace.repo, [target.tip])
    view = workspace.local.snapshot()
    made = makers.load(view).of(commit)
    others = makers.concerned(view, made, [caller, work.owner]) if made else []
    if others and notified.untold(workspace, caller, [f"amend {commit.id}"]):
        raise Refused(
            f"Nothing was committed: {commit.shown} is a commit of {listing(each.shown for each in others)}, who "
            "is still at work.\nMake a new one: `dibs commit -m MESSAGE`\n"
            "If you do mean to amend it, repeat the command: they are told.",
            {"amends": {"commit": commit.id, "makers": list(map(owners.name_of, others))}},
        )
    return commit


def makers_of(workspace: Workspace, commit: GitCommit | None) -> tuple[Actor, ...]:
    """The makers of a commit that is being amended, who stay among the makers of the new one."""
    made = makers.load(workspace.local.snapshot()).of(commit) if commit else None
    return made.makers if made and not made.uncertain else ()


def finish(hooks: UserHooks, index: Index, old: str, new: str) -> str:
    """Copy the notes as ``notes.rewriteRef`` says, and run the post-rewrite hook. Returns what that printed."""
    pair = os.fsencode(f"{old} {new}\n")
    try_git(hooks.repo.root, "notes", "copy", "--for-rewrite=amend", stdin=pair)
    return hooks.run("post-rewrite", index, {}, "amend", stdin=pair)
