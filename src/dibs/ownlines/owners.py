"""Whose lines are meant by "mine", or by a name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from dibs.agents import actors, ownership
from dibs.agents.identity import Actor, distinct, owns
from dibs.applied.record import Applied, Branch
from dibs.errors import DibsError
from dibs.names import explicit_name
from dibs.ownlines import selection
from dibs.store import Snapshot
from dibs.text import listing, printable, quoted
from dibs.worklog.storage.revisions import PERSON, shown

PERSON_NAME = "person"
PERSON_NAMES = (PERSON_NAME, shown(PERSON), PERSON.name)  # all that may be typed


def is_person(caller: Actor) -> bool:
    """Outside a host and with no name, the caller is whoever sits at the terminal."""
    return not caller.session and not caller.named


def as_author(caller: Actor) -> Actor:
    """Whose a caller's work is. In whichever worktree the person acts, it is the one person."""
    return PERSON if is_person(caller) else caller


def name_of(author: Actor) -> str:
    """What to type for this author."""
    return PERSON_NAME if author.key == PERSON.key else author.label or author.name


def errand(view: Snapshot, applied: Applied, author: Actor) -> str:
    """What stands beside a label that is offered as a choice, as in `` (on login, "Rework the login")``."""
    branch, life = applied.branch_of(author), actors.life_of(view, author)
    is_there = branch and (applied.named(branch) or Branch()).tip
    known = [is_there and f"on {printable(branch)}", quoted(life.task, 50) if life and life.task else ""]
    return f" ({', '.join(filter(None, known))})" if any(known) else ""


@dataclass(frozen=True)
class Roll:
    """Everyone that dibs knows of here."""

    view: Snapshot
    authors: Sequence[Actor]  # of the uncommitted changes
    applied: Applied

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

    def errand(self, author: Actor) -> str:
        return errand(self.view, self.applied, author)

    def introduced(self, author: Actor) -> str:
        return name_of(author) + self.errand(author)

    def named(self, name: str) -> list[Actor]:
        """A branch's name stands for those who work for it. Raises DibsError if the name is nobody's."""
        name = explicit_name(name)
        if found := self.called(name) or self.working_for(name):
            return found
        others = listing(map(self.introduced, self.authors), 10) or "nobody"
        raise DibsError(f"nobody here is called {name!r}; uncommitted lines are by {others}")

    def working_for(self, branch: str) -> list[Actor]:
        known = distinct([*(each.actor for each in self.applied.choices), *self.authors])
        return [each for each in known if branch and self.applied.branch_of(each) == branch]

    def called(self, name: str) -> list[Actor]:
        """The actors with this name or label. Several may work under one explicit name."""
        known = [*self.authors, *(life.actor for life in actors.everyone(self.view))]
        if found := [actor for actor in known if name and actor.answers_to(name)]:
            return found
        return [PERSON] if name in PERSON_NAMES else []

    def _belongs_to(self, owner: Actor, author: Actor) -> bool:
        if author.key == PERSON.key:
            return is_person(owner)
        if owner.session and author.session:
            return owner.key in (author.key, ownership.owner(self.view, author).key)
        return owns(owner, author)
