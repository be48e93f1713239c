"""Telling two agents that they have taken the same number in a numbered folder."""

import os
from collections.abc import Sequence
from contextlib import suppress

from dibs.agents.identity import Actor
from dibs.branches import makers
from dibs.conflicts import numbered_names, numbering
from dibs.errors import DibsError
from dibs.hooks.context import Hook
from dibs.inbox import alerts, notified
from dibs.inbox.alerts import Back, Message
from dibs.text import clip, listing
from dibs.worklog.blame import line_authors, new_files
from dibs.worklog.storage import logs
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import ABSENT, shown
from dibs.workspace import Place

_ENTRIES_CHECKED = 20


def tell(hook: Hook, created: Sequence[Recorded]) -> None:
    """``created`` are the files that the actor has just made or moved. Whoever came second is asked to renumber."""
    entries = {
        Place(each.place.workspace, entry): each.after.key
        for each in created
        for entry in numbered_names.entries_in(each.place.path)
    }
    for entry, log_key in list(entries.items())[:_ENTRIES_CHECKED]:
        with suppress(DibsError):
            if rival := _first_rival(hook.actor, entry):
                _tell_both(hook.actor, entry, rival, Back(log_key, ABSENT))


def _first_rival(actor: Actor, ours: Place) -> Place | None:
    """Of the others' entries with this number, the one that may keep it. Any later one has been asked to renumber."""
    workspace = ours.workspace
    found = numbering.after_creating(workspace.repo, ours.path, new_files.makers(workspace.local.snapshot()))
    made = {place: _creations(place) for place in (Place(workspace.at(repo), path) for repo, path in found)}
    rivals = [
        place
        for place, creators in made.items()
        if place.workspace.repo != workspace.repo or all(each.key != actor.key for each in creators)
    ]
    return min(rivals, key=lambda place: min(made[place].values(), default=0.0), default=None)


def _tell_both(actor: Actor, ours: Place, theirs: Place, renumbered: Back) -> None:
    workspace, creators = ours.workspace, list(_creations(theirs))
    is_here = theirs.workspace.repo == workspace.repo
    if not notified.untold(workspace, actor, [f"number {_identity(ours)} {_identity(theirs)}"]):
        return
    by = f" by {listing(map(shown, creators))}" if creators else ""
    to_actor = (
        f"{clip(ours.path, 200)} has the same number as {clip(theirs.path, 200)}{by}{_branch(theirs, is_here)}, "
        f"and git will not object. Renumber yours: {numbering.next_free(workspace.repo, ours.path)} is free "
        "in every worktree."
    )
    to_creator = (
        f"{actor.shown} has made {clip(ours.path, 200)}{_branch(ours, is_here)}, with the number of your "
        f"{clip(theirs.path, 200)}. Keep yours: they have been asked to renumber."
    )
    with workspace.local.transaction() as transaction:
        told = {actor: to_actor} | dict.fromkeys(
            makers.others_among(transaction, creators, [actor]), to_creator
        )
        alerts.send_all(
            transaction,
            [Message(to, text, unless=(renumbered,), can_wait=to != actor) for to, text in told.items()],
        )


def _identity(entry: Place) -> str:
    folder, name = os.path.split(entry.file)
    return f"{folder} {numbered_names.identity(name)}"


def _creations(entry: Place) -> dict[Actor, float]:
    """Who made the file, or the files in the folder, and when, as far as the work log still knows."""
    known = logs.in_checkout(entry.workspace.local.snapshot(), entry.workspace.repo)
    made = ((log, line_authors.creator(log.revisions)) for path, log in known.items() if entry.contains(path))
    return {actor: revision.at for log, revision in made if revision for actor in log.authors_of(revision)}


def _branch(place: Place, is_here: bool) -> str:
    return "" if is_here else f" on branch {clip(place.workspace.repo.branch(), 100)}"
