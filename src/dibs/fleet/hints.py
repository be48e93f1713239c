"""What is worth adding to an answer: lessons for a path, other worktrees' work on it, a doubtful name."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from dibs.agents import presence
from dibs.agents.identity import Actor, is_parent
from dibs.errors import DibsError, StoreUnavailable
from dibs.globs import glob
from dibs.inbox import notified
from dibs.text import clip, listing, quoted
from dibs.worklog import history
from dibs.workspace import Place, Workspace

if TYPE_CHECKING:
    from dibs.claims.lease import Lease

_LESSONS_AT_ONCE = 3


def for_claim(workspace: Workspace, actor: Actor, lease: "Lease") -> list[str]:
    from dibs.globs.overlap import Comparer

    comparer, claimed = Comparer(), list(lease.globs())
    lessons = _lessons(workspace, actor, lambda tied: any(comparer.overlap(tied, own) for own in claimed))
    return [*_unmerged(workspace, claimed), *lessons]


def for_addressee(workspace: Workspace, name: str) -> list[str]:
    """Any name can be written to, so one that is misspelt or has ended would go unnoticed."""
    if not name:
        return []
    try:
        known = presence.everyone(workspace.store.snapshot())
    except StoreUnavailable:  # what was sent has been, and must not be reported as failed
        return []
    meant = [each for each in known if each.actor.answers_to(name) or name in each.aliases]
    if not meant:
        return [f"No agent has used the name {clip(name, 200)} yet. `dibs status` lists those that are here."]
    if not all(each.ended and each.label == name for each in meant):
        return []
    parents = [each.actor.shown for each in known if is_parent(each.actor, meant[0].actor) and not each.ended]
    return [f"{clip(name, 200)} has ended.", *(f"Its parent {parent} is still here." for parent in parents)]


def for_edit(actor: Actor, place: Place) -> list[str]:
    fold = place.workspace.fold
    return _lessons(place.workspace, actor, lambda tied: glob.matches(fold(tied), fold(place.path)))


def after_edit(actor: Actor, place: Place, earlier_content: str) -> list[str]:
    """The merge conflicts that this edit has created."""
    workspace = place.workspace
    if not workspace.repo.has_linked_worktrees():
        return []
    from dibs.conflicts import watch
    from dibs.conflicts.model import format_lines

    found = {}
    with suppress(DibsError):  # such as a git that is too old; `dibs conflicts` says so
        earlier = history.read(workspace.state, earlier_content)
        for conflict in watch.after_edit(workspace.repo, workspace.state, place.path, earlier):
            other, clashes = conflict.theirs, conflict.files
            # One more region is news, and so is a conflict that returns after a merge.
            which = f"{len(clashes[0].our_lines)} since {watch.parting(workspace.repo, other)}"
            found[f"conflict {other.root} {other.branch} {place.path} {which}"] = (other, clashes[0])
    lines = []
    for topic in notified.untold(workspace, actor, found):
        other, clash = found[topic]
        where = f"your {format_lines(clash.our_lines)}, their {format_lines(clash.their_lines)}"
        lines.append(
            f"{clip(place.path, 200)} will now conflict with "
            f"{_whose(workspace, other.root, other.branch)} when they are merged "
            f"({where if clash.our_lines else clash.kind}). Agree with them now, by `dibs note`."
        )
    return lines


def _lessons(workspace: Workspace, actor: Actor, applies: Callable[[str], bool]) -> list[str]:
    if not os.access(workspace.repo.file(".dibs/lessons"), os.F_OK):
        return []
    from dibs.lessons.ties import tied_lessons

    ties = tied_lessons(workspace.repo.root, workspace.state)
    found = {f"lesson {tie.slug}": tie for tie in ties if any(map(applies, tie.paths))}
    shown = (found[topic] for topic in notified.untold(workspace, actor, found, _LESSONS_AT_ONCE))
    return [
        f"Lesson {clip(tie.slug, 100)} for this path, {quoted(tie.title)}: {quoted(tie.summary, 400)}"
        for tie in shown
    ]


def _unmerged(workspace: Workspace, patterns: Sequence[str]) -> list[str]:
    if not workspace.repo.has_linked_worktrees():
        return []
    from dibs.conflicts.unmerged import unmerged_under

    with suppress(DibsError):
        found = unmerged_under(workspace.repo, list(patterns))[:5]
        return [
            f"Unmerged changes by {_whose(workspace, each.worktree.root, each.worktree.branch)}: "
            f"{listing(each.paths)}"
            for each in found
        ]
    return []


def _whose(workspace: Workspace, root: str, branch: str) -> str:
    names = listing(presence.agents_in(workspace, root)) or f"the worktree {clip(root, 200)}"
    return f"{names} on branch {clip(branch, 100)}"
