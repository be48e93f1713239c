"""The record of one working file: its chain of revisions, and how much of it each actor has been shown."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from dibs.agents.identity import Actor
from dibs.textdiff.content import Mode
from dibs.textdiff.spans import Span

# The name is part of the JSON that ``dibs changes`` and ``dibs history`` print.
PERSON = Actor("outside", label="outside")
# The author of work whose authorship was released by force: an actor that ended long ago.
NOBODY = Actor("outside", label="outside", session="released")
# Stands for the suspects of an unsure change, in a record that has room for one name.
UNCERTAIN = Actor("uncertain")

# A content is known by the id that git would give its blob, or else by one of these.
ABSENT = ""  # there is no such file
TOO_LARGE = "large:"  # followed by the file's size and time


class Cause(StrEnum):
    TOOL = auto()  # a file tool
    COMMAND = auto()  # a shell command that was running
    OUTSIDE = auto()  # nothing was running that could write it, so the person
    FOUND = auto()  # it was there when dibs first looked; the person's, as far as it is uncommitted
    GIT = auto()  # git or ``dibs restore`` brought it, which leaves every line with its earlier author


class Evidence(StrEnum):
    """What shows who made a change. Nothing does if it is unsure, or if dibs itself made it."""

    SPELLED_OUT = auto()  # the call gave the text
    REPLACED = auto()  # the call said that it would move, remove or replace the file, and has just done so
    DECLARED = auto()  # the call said that it would write the file
    NAMED = auto()  # a program that can write was given the file, or has it in its script
    OUTPUT = auto()  # the command said that it had written the file
    KNOWN_WRITE = auto()  # see ``known_programs.toml``, for this and the next two
    FORMATTER = auto()
    LINTER = auto()
    GENERATED = auto()  # the file is one that programs write, and one was running
    LAYOUT = auto()  # only the layout changed, while a program was running
    GIT = auto()
    NOTHING_RAN = auto()  # that could have written the file
    ADOPTED = auto()  # it was unsure, and someone has settled it


@dataclass(frozen=True, slots=True)  # a server holds thousands
class Revision:
    """One content that a file has had, and who brought it about."""

    number: int = 0  # counts from 1
    at: float = 0.0
    cause: Cause = Cause.GIT
    authors: tuple[str, ...] = ()  # actors' keys; several mean that it is unsure which of them
    content: str = ABSENT
    mode: Mode = Mode.FILE
    spans: tuple[Span, ...] = ()  # where an editing tool said that it would change the text
    renamed_from: str = ""
    evidence: Evidence | None = None
    # For the person's change, the keys of the actors whose tests were running.
    bystanders: tuple[str, ...] = ()

    @property
    def is_unsure(self) -> bool:
        return len(self.authors) > 1

    undone: bool = False  # ``dibs undo`` has been run for it, so no later undo brings its lines back


@dataclass(frozen=True)
class Read:
    """An actor was shown the lines from ``start`` up to ``stop`` of one revision, or else all of it.

    Lines count from 0. A ``start`` of -1, or a ``stop`` past the last line, takes in that end of the file.
    """

    reader: str = ""  # an actor's key
    revision: int = 0
    whole: bool = True
    start: int = 0
    stop: int = 0


@dataclass(frozen=True)
class RefusedVersions:
    """An actor's last refused write to a file, by content ids."""

    writer: str = ""  # an actor's key
    seen: str = ABSENT  # the file without the changes that the writer had not seen
    proposed: str = ABSENT  # ABSENT where that was not known


@dataclass(frozen=True)
class FileLog:
    """All that is recorded about one file in one checkout."""

    key: str = ""  # see ``logs.key_of``
    checkout: str = ""  # see ``logs.checkout_of``
    path: str = ""
    worktree: str = ""  # where the checkout was when this was last written
    content: str = ABSENT  # the last revision's
    signature: str = ""  # of the file with that content; empty if its times were too fresh to be trusted
    version: str = ""  # the id under which ``dibs history`` lists that content
    bulk: bool = False  # that content looks like build output, so it may have been pruned
    permissions: int | None = None  # those that the file had when it was last there
    actors: tuple[Actor, ...] = ()
    revisions: tuple[Revision, ...] = ()
    reads: tuple[Read, ...] = ()
    refusals: tuple[RefusedVersions, ...] = ()
    checkpoint: str = ""  # the content id of the stored line history, if there is one
    checkpoint_at: int = 0  # the revision up to which that goes

    @property
    def last(self) -> Revision:
        return self.revisions[-1]

    def by_number(self) -> dict[int, Revision]:
        return {revision.number: revision for revision in self.revisions}

    def authors_of(self, revision: Revision) -> tuple[Actor, ...]:
        found = (actor for actor in self.actors if actor.key in revision.authors)
        return tuple(sorted(found, key=lambda actor: actor.key == PERSON.key))

    def author_of(self, revision: Revision) -> Actor:
        """The one name under which a revision is listed."""
        return UNCERTAIN if revision.is_unsure else next(iter(self.authors_of(revision)), PERSON)

    def read_through(self, reader: str) -> int:
        """The last revision of which this actor was shown the whole."""
        return max((read.revision for read in self.reads if read.whole and read.reader == reader), default=0)

    def with_revision(self, revision: Revision, authors: Iterable[Actor] = ()) -> "FileLog":
        by_key = {actor.key: actor for actor in authors}
        number = self.last.number + 1 if self.revisions else 1
        added = replace(revision, number=number, authors=tuple(by_key))
        actors = {actor.key: actor for actor in self.actors} | by_key
        return replace(
            self,
            content=added.content,
            actors=tuple(actors.values()),
            revisions=(*self.revisions, added),
            refusals=tuple(each for each in self.refusals if each.writer not in by_key),
        )

    def reassigned(self, keys: Collection[str], heir: Actor | None) -> "FileLog":
        """With these actors' revisions made the heir's. With no heir they are nobody's, and are not defended."""

        def handed_on(revision: Revision) -> Revision:
            authors = dict.fromkeys((heir or NOBODY).key if key in keys else key for key in revision.authors)
            return replace(
                revision, authors=tuple(authors), at=0.0 if [*authors] == [NOBODY.key] else revision.at
            )

        actors = {actor.key: actor for actor in (*self.actors, heir or NOBODY) if actor.key not in keys}
        return replace(self, actors=tuple(actors.values()), revisions=tuple(map(handed_on, self.revisions)))

    def refusal_of(self, writer: str) -> RefusedVersions | None:
        return next((each for each in self.refusals if each.writer == writer), None)

    def contents_needed(self) -> set[str]:
        """The contents without which its lines could not be attributed, nor its uncommitted work restored."""
        pending = (each.content for each in self.revisions if each.number > self.checkpoint_at)
        refused = (content for each in self.refusals for content in (each.seen, each.proposed))
        return {self.content, self.checkpoint, *pending, *refused}

    def with_reads(self, reads: Iterable[Read]) -> "FileLog":
        new = [read for read in reads if read not in self.reads]
        up_to_date = {read.reader for read in new if read.whole}
        return replace(self, reads=(*(each for each in self.reads if each.reader not in up_to_date), *new))


def shown(actor: Actor) -> str:
    """An author's name, as people and agents read it."""
    return {PERSON.key: "the person", NOBODY.key: "nobody"}.get(actor.key) or actor.shown
