"""Whose changes are protected from whom."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from dibs.agents import actors, ownership
from dibs.agents.actors import Life
from dibs.agents.identity import Actor, is_parent
from dibs.applied import record
from dibs.applied.record import Applied
from dibs.store import Snapshot
from dibs.worklog.storage.revisions import PERSON, Cause, FileLog, Revision
from dibs.worklog.storage.unlogged_reads import UnloggedRead


@dataclass(frozen=True)
class Author:
    """The author of some change, as far as protecting that change goes."""

    actor: Actor
    live: bool = False
    worked_at: float = 0.0
    changed_at: float = 0.0
    unsure: bool = False  # it is only one of those who may have made the change
    branch: str = ""  # it has ended, and counts as live because this applied branch has its work in the file

    @property
    def is_person(self) -> bool:
        return self.actor.key == PERSON.key

    def may_be(self, actor: Actor) -> bool:
        return actor.key == self.actor.key


class Roster:
    """Who is live, as of one look at the local store."""

    def __init__(self, view: Snapshot, applied: Callable[[str], Applied] | None = None) -> None:
        """``applied`` gives a checkout's branches, in place of their record."""
        self._view, self._applied = view, cache(applied or partial(record.in_view, view))
        self._known: dict[str, tuple[bool, float]] = {}

    def author(self, actor: Actor, changed_at: float, unsure: bool = False) -> Author:
        if actor.key not in self._known:
            life = actors.life_of(self._view, actor) if actor.session else None
            self._known[actor.key] = (
                (actors.is_live(life, self._view.now), life.worked_at) if life else (False, 0.0)
            )
        live, worked_at = self._known[actor.key]
        return Author(actor, live, max(worked_at, changed_at), changed_at, unsure)

    def authors(self, log: FileLog, revision: Revision) -> list[Author]:
        """The person is among the authors of an unsure change, which is thus defended against its suspects too."""
        found = log.authors_of(revision)
        if not found or (revision.is_unsure and PERSON not in found):
            found = (*found, PERSON)
        return [
            self._on_a_branch(log, self.author(actor, revision.at, revision.is_unsure)) for actor in found
        ]

    def _on_a_branch(self, log: FileLog, author: Author) -> Author:
        """An applied branch's lines are defended like a live actor's."""
        if author.live or author.is_person or self.owner(author).live:
            return author
        branch = self._applied(log.checkout).holding_work_of(author.actor, log.path)
        return replace(author, live=True, branch=branch) if branch else author

    def owner(self, author: Author) -> Author:
        """Whose work it now is: the author's, or the live parent's if that is a subagent that has ended."""
        heir = None if author.live else ownership.heir(self._view, author.actor)
        return self.author(heir, author.changed_at, author.unsure) if heir else author

    def to_be_seen(self, log: FileLog, writer: Life, *, removing: bool = False) -> set[int]:
        """The unread revisions that the writer must see before it undoes them, committed or not."""
        return {
            number
            for number, authors in self.unread(log, writer, removing=removing).items()
            if any(must_be_seen(author, writer) for author in authors)
        }

    def to_be_seen_if_uncommitted(self, log: FileLog, writer: Life, *, removing: bool = False) -> set[int]:
        """The unread revisions of any age, but for those of actors that ended long ago."""
        return {
            number
            for number, authors in self.unread(log, writer, removing=removing).items()
            if not all(self.is_long_gone(author, writer) for author in authors)
        }

    def is_long_gone(self, author: Author, writer: Life) -> bool:
        """Whether the author ended before the writer started, and left its work to no live parent."""
        return not (author.is_person or self.owner(author).live) and author.worked_at < writer.started_at

    def unread(self, log: FileLog, writer: Life, *, removing: bool = False) -> dict[int, list[Author]]:
        """By revision, the authors of the changes that are not the writer's and that it may not have seen.

        A parent that is ``removing`` the file need not see the work of its ended subagents.
        """

        def is_writers(author: Author) -> bool:
            is_inherited = not author.live and is_parent(writer.actor, author.actor)
            return author.may_be(writer.actor) or (removing and is_inherited)

        read, writer_alone = log.read_through(writer.actor.key), (writer.actor.key,)
        # What git had taken out of the file when the writer read it may have come back since.
        by_git = max(
            (each.number for each in log.revisions if each.cause == Cause.GIT and each.number <= read),
            default=0,
        )
        written = (each for each in log.revisions if each.cause not in (Cause.GIT, Cause.FOUND))
        found = {
            revision.number: [each for each in self.authors(log, revision) if not is_writers(each)]
            for revision in written
            if revision.authors != writer_alone and not by_git < revision.number <= read
        }
        return {number: authors for number, authors in found.items() if authors}


def must_be_seen(author: Author, writer: Life) -> bool:
    """Whether another's change is defended against the writer even once it is committed."""
    if author.changed_at > writer.remembers_since:
        return True
    return author.live and not is_parent(author.actor, writer.actor)


def may_be_outdated(log: FileLog, writer: Life, read: UnloggedRead | None) -> bool:
    """Whether git may have changed the file since the writer's copy. This needs the log alone."""
    revision, _ = revision_of_copy(log, writer, read)
    return any(each.cause == Cause.GIT and each.number > revision for each in log.revisions)


def revision_of_copy(log: FileLog, writer: Life, read: UnloggedRead | None) -> tuple[int, bool]:
    """The revision that the writer last had, or 0 if that is older than the log, and whether it has read it."""
    if whole := log.read_through(writer.actor.key):
        return whole, True
    if read:
        return next((each.number for each in log.revisions if each.content == read.content), 0), True
    if parts := [each.revision for each in log.reads if each.reader == writer.actor.key]:
        return min(parts), True
    earlier = (each.number for each in log.revisions if each.at <= writer.remembers_since)
    return max(earlier, default=log.revisions[0].number), False


def may_discard(writer: Life, author: Author) -> bool:
    """Whether the writer may discard this agent's work without a refusal. Not for the person's work."""
    if author.unsure or author.may_be(writer.actor):
        return True
    return not author.live and (author.worked_at < writer.started_at or is_parent(writer.actor, author.actor))


def may_commit(writer: Life, author: Author) -> bool:
    if author.unsure or not author.live:
        return True
    return author.may_be(writer.actor) or is_parent(author.actor, writer.actor)
