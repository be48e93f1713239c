"""A revision that has just been added to a log, with who made it."""

from dataclasses import dataclass

from dibs.agents.calls import Target
from dibs.agents.identity import Actor
from dibs.worklog.storage.revisions import ABSENT, Cause, Evidence, FileLog
from dibs.workspace import Place


@dataclass(frozen=True)
class Explanation:
    """Who made a change, and by what means."""

    cause: Cause
    authors: tuple[Actor, ...]  # several mean that it is unsure: the agents that could have, then the person
    target: Target | None = None  # if the author's call had said that it would write the file
    head: str = ""  # the commit that was checked out when the author's command started
    evidence: Evidence | None = None
    bystanders: tuple[Actor, ...] = ()  # see ``Revision``

    def is_by(self, actor: Actor) -> bool:
        return [author.key for author in self.authors] == [actor.key]


@dataclass(frozen=True)
class Recorded:
    """A revision that has been added."""

    place: Place
    before: FileLog
    after: FileLog
    explanation: Explanation
    moved_away: bool = False  # the file is gone, but its lines are in another

    @property
    def by_git(self) -> bool:
        return self.explanation.cause == Cause.GIT

    @property
    def wipes(self) -> bool:
        """Whether the file's uncommitted content has gone altogether."""
        return self.by_git or self.after.content == ABSENT
