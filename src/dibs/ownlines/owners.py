"""Whose lines are meant by "mine", or by a name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from dibs.agents import actors, ownership
from dibs.agents.identity import Actor, owns
from dibs.errors import DibsError
from dibs.names import explicit_name
from dibs.ownlines import selection
from dibs.store import Snapshot
from dibs.text import listing
from dibs.worklog.storage.revisions import PERSON

PERSON_NAME = "person"


def is_person(caller: Actor) -> bool:
    """Outside a host and with no name, the caller is whoever sits at the terminal."""
    return not caller.session and not caller.named


def name_of(author: Actor) -> str:
    """What to type for this author."""
    return PERSON_NAME if author.key == PERSON.key else author.label or author.name


@dataclass(frozen=True)
class Roll:
    """Everyone that dibs knows of here."""

    view: Snapshot
    authors: Sequence[Actor]  # of the uncommitted changes

    @cached_property
    def _live(self) -> set[str]:
        return {author.key for author in self.authors if actors.if_live(self.view, author)}

    def is_live(self, author: Actor) -> bool:
        return author.key in self._live

    def has_live_heir(self, author: Actor) -> bool:
        """An ended subagent's lines are its parent's."""
        return ownership.heir(self.view, author) is not None

    def has_lines(self, actor: Actor) -> bool:
        return any(author.key == actor.key for author in self.authors)

    def own_of(self, owners: Sequence[Actor]) -> "selection.IsOwn":
        return cache(lambda author: any(self._belongs_to(each, author) for each in owners))

    def named(self, name: str) -> list[Actor]:
        """Several actors may work under one explicit name. Raises DibsError if nobody does."""
        name = explicit_name(name)
        known = [*self.authors, *(life.actor for life in actors.everyone(self.view))]
        if found := [actor for actor in known if name and actor.answers_to(name)]:
            return found
        if name in (PERSON_NAME, f"the {PERSON_NAME}", PERSON.name):
            return [PERSON]
        others = listing(map(name_of, self.authors), 10) or "nobody"
        raise DibsError(f"nobody here is called {name!r}; uncommitted lines are by {others}")

    def _belongs_to(self, owner: Actor, author: Actor) -> bool:
        if author.key == PERSON.key:
            return is_person(owner)
        if owner.session and author.session:
            return owner.key in (author.key, ownership.owner(self.view, author).key)
        return owns(owner, author)
