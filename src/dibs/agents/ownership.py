"""Who owns an actor's work, which is the actor itself unless it is a subagent that has ended.

Each ``view`` is of the local store.
"""

from dataclasses import replace

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.store import Snapshot


def owner(view: Snapshot, author: Actor) -> Actor:
    """The parent of a subagent that has ended, or else the author. The owner may have ended too."""
    is_inherited = author.subagent and not actors.if_live(view, author)
    parent = actors.life_of(view, replace(author, subagent="")) if is_inherited else None
    return parent.actor if parent else author


def live_owner(view: Snapshot, author: Actor) -> Actor | None:
    """The owner of the author's work, if that owner is live."""
    return actors.if_live(view, owner(view, author))


def heir(view: Snapshot, author: Actor) -> Actor | None:
    """The live owner of the author's work, if that is not the author."""
    found = owner(view, author)
    return None if found.key == author.key else actors.if_live(view, found)
