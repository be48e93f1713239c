"""Uncommitted work, by file and author."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from dibs.agents.identity import Actor
from dibs.store import records
from dibs.store.records import Json
from dibs.text import printable
from dibs.textdiff import line_ends
from dibs.worklog import uncommitted as attributed
from dibs.worklog.applied_status import against_applied
from dibs.worklog.blame import passages
from dibs.worklog.blame.line_authors import Word
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage.revisions import NOBODY, PERSON, shown
from dibs.worklog.uncommitted import FileBlame
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Share:
    """How many of a file's changed lines one author is behind."""

    author: Actor
    added: int = 0
    deleted: int = 0
    uncertain: bool = False  # it is only a suspect for some of them

    @property
    def kind(self) -> str:
        return "uncertain" if self.uncertain else "person" if self.author in (PERSON, NOBODY) else "agent"


@dataclass(frozen=True)
class Uncommitted:
    path: str
    code: str  # as in ``git status --porcelain``
    shares: tuple[Share, ...] = (Share(PERSON),)  # the latest author's first

    @property
    def authors(self) -> list[Actor]:
        """The agents among its authors."""
        return [share.author for share in self.shares if share.author not in (PERSON, NOBODY)]

    @property
    def names(self) -> list[str]:
        return [shown(share.author) for share in self.shares]

    @property
    def is_unsure(self) -> bool:
        return any(share.uncertain for share in self.shares)

    def is_by(self, actor: Actor) -> bool:
        """Whether the actor is among the file's authors. A name outside a host matches every actor that goes by it."""
        return any(
            each.key == actor.key or (not actor.session and each.answers_to(actor.name))
            for each in self.authors
        )

    def to_json(self) -> Json:
        lines = [
            {
                "agent": each.author.name,
                "label": each.author.label,
                "kind": each.kind,
                "added": each.added,
                "deleted": each.deleted,
            }
            for each in self.shares
        ]
        return {
            "v": records.VERSION,
            "path": self.path,
            "status": self.code,
            "authors": [share.author.name for share in self.shares],
            "labels": [author.label for author in self.authors],
            "lines": lines,
        }


@dataclass(frozen=True)
class ChangedWords:
    """A stretch of a line in which two authors meet."""

    start: int  # characters from the start of the line
    text: str
    authors: tuple[Actor, ...]

    def to_json(self) -> Json:
        return {
            "start": self.start,
            "text": self.text,
            "authors": [each.name for each in self.authors],
            "labels": _labels(self.authors),
        }


@dataclass(frozen=True)
class ChangedLine:
    number: int  # from 1: in the working file, or for a deleted line in the committed one
    deleted: bool
    text: str
    authors: tuple[Actor, ...]
    uncertain: bool
    words: Sequence[ChangedWords] = ()  # only if it has several authors

    @property
    def sign(self) -> str:
        return "-" if self.deleted else "+"

    @property
    def who(self) -> str:
        return (" or " if self.uncertain else ", ").join(map(shown, self.authors))

    def to_json(self) -> Json:
        return {
            "v": records.VERSION,
            "line": self.number,
            "change": "deleted" if self.deleted else "added",
            "text": self.text,
            "authors": [author.name for author in self.authors],
            "labels": _labels(self.authors),
            "kind": Share(self.authors[0], uncertain=self.uncertain).kind,
            "words": [each.to_json() for each in self.words],
        }


def lines_of(file: FileBlame) -> Iterator[ChangedLine]:
    in_base = in_file = 0
    by_line = passages.words_by_line(file.lines)
    for line in file.lines:
        in_base, in_file = in_base + line.in_base, in_file + line.present
        if line.changed:
            text = "(the whole file)" if file.is_whole else line_ends.stripped(line.text)
            number = in_file if line.present else in_base
            authors = file.authors(line)
            words = list(_words(file, by_line.get(line.index, ()))) if authors[1:] else []
            yield ChangedLine(number, not line.present, text, authors, file.is_uncertain(line), words)


def described(lines: Sequence[ChangedLine]) -> list[str]:
    """A row for each line. Beneath a line with several authors, each one's words are shown again in their places."""
    width, rows = max((len(line.who) for line in lines), default=0), []
    for line in lines:
        rows.append(f"{line.who:{width}} {line.number:>5} {line.sign} {printable(line.text.expandtabs(4))}")
        by_authors: dict[tuple[Actor, ...], str] = defaultdict(str)
        for each in line.words:
            column = len(printable(line.text[: each.start].expandtabs(4)))
            by_authors[each.authors] = by_authors[each.authors].ljust(column) + printable(each.text)
        rows += [
            f"{', '.join(map(shown, authors)):>{width}} {'':>5} | {text}"
            for authors, text in by_authors.items()
        ]
    return rows


def _words(file: FileBlame, words: Sequence[Word]) -> Iterator[ChangedWords]:
    start = 0
    for authors, run in groupby(
        words, lambda word: file.authors(word) if word.changed and not word.is_layout else ()
    ):
        text = "".join(word.text for word in run)
        if authors and (shown_text := text.strip()):
            yield ChangedWords(start + text.index(shown_text), shown_text, authors)
        start += len(text)


def _labels(authors: Sequence[Actor]) -> list[str]:
    return [author.label for author in authors if author not in (PERSON, NOBODY)]


def uncommitted(workspace: Workspace) -> list[Uncommitted]:
    """Every entry of ``git status``, with its authors, unless applied branches have all its changes. Reads only."""
    checkout = against_applied(tracking.track_checkout(Recorder(workspace, PERSON), save=False))
    shares = {each.path: shares_of(each) for each in attributed.blame_checkout(checkout)}
    return [
        Uncommitted(each.path, each.code, shares.get(each.path) or (Share(PERSON),))
        for each in checkout.status.entries
    ]


def shares_of(file: FileBlame) -> tuple[Share, ...]:
    """A line counts for everyone who is behind it. A file that is attributed whole has no lines to count."""
    counts: Counter[tuple[str, bool]] = Counter()
    for line in (line for line in file.lines if line.changed and not file.is_whole):
        counts.update((author.key, line.present) for author in file.authors(line))
    revisions = file.revisions()
    authors = {actor.key: actor for each in revisions for actor in file.log.authors_of(each) or (PERSON,)}
    uncertain = {key for each in revisions if each.is_unsure for key in each.authors}
    return tuple(
        Share(actor, counts[key, True], counts[key, False], key in uncertain)
        for key, actor in authors.items()
    )
