"""Telling two agents that they have taken the same number in a numbered folder."""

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
from dibs.worklog import blame, logs
from dibs.worklog.recording import Recorded
from dibs.worklog.revisions import ABSENT, shown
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
            for repo, path in numbering.after_creating(entry.workspace.repo, entry.path):
                _tell_both(hook.actor, entry, Place(entry.workspace.at(repo), path), Back(log_key, ABSENT))


def _tell_both(actor: Actor, ours: Place, theirs: Place, renumbered: Back) -> None:
    workspace, creators = ours.workspace, _creators(theirs)
    is_here = theirs.workspace.repo == workspace.repo
    if is_here and any(each.key == actor.key for each in creators):
        return
    if not notified.untold(workspace, actor, [f"number {ours.file} {theirs.file}"]):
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


def _creators(entry: Place) -> list[Actor]:
    """Who made the file, or the files in the folder, as far as the work log still knows."""
    known = logs.in_checkout(entry.workspace.local.snapshot(), entry.workspace.repo)
    made = ((log, blame.creator(log.revisions)) for path, log in known.items() if entry.contains(path))
    return list(
        dict.fromkeys(actor for log, revision in made if revision for actor in log.authors_of(revision))
    )


def _branch(place: Place, is_here: bool) -> str:
    return "" if is_here else f" on branch {clip(place.workspace.repo.branch(), 100)}"
