"""Every line that a file has had, in the order of the file, each with when it came and went.

A deleted line keeps its place among the others. So the file as it was at any revision can be read off, a
deletion has a position, and a line that git takes away and brings back is still the same line.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import compress, groupby
from typing import TypeVar

from dibs.textdiff import diff
from dibs.worklog.storage.revisions import Read

Item = TypeVar("Item")
Mask = list[bool]  # for each line of a history, whether some version of the file has it


UNDONE = -1  # in place of a hunk's number: ``dibs undo`` made the change
_REVISIONS_TRIED = 20  # each costs a pass over the lines in question


class Kind(IntEnum):
    GIT = 0  # nobody wrote this
    TEXT = 1
    LAYOUT = 2  # the tokens are those of the lines that it replaced


@dataclass(frozen=True, slots=True)
class Change:
    """One hunk of one revision. It adds some lines, removes some, or replaces them."""

    revision: int
    hunk: int = 0
    kind: Kind = Kind.GIT


@dataclass(frozen=True, slots=True)
class Origin:
    """What has happened to one line. Lines with the same past share one of these."""

    changes: tuple[Change, ...] = ()  # those that added and removed it, in turn
    inherited: tuple[Change, ...] = ()  # those behind the lines that it was edited, reformatted or moved from
    reads: tuple[tuple[str, int], ...] = ()  # for each reader, the last revision in which it saw this place
    committed: bool = False  # it is in the version that ``LineHistory.committed`` names

    @property
    def present(self) -> bool:
        return len(self.changes) % 2 == 1

    def present_at(self, revision: int) -> bool:
        return sum(change.revision <= revision for change in self.changes) % 2 == 1

    @property
    def additions(self) -> list[Change]:
        """The changes by which someone wrote this line, oldest first."""
        return [change for change in self.changes[::2] if change.kind]

    @property
    def removal(self) -> Change | None:
        """The change by which someone deleted this line, unless someone has written it again since."""
        written = [(at, change) for at, change in enumerate(self.changes) if change.kind]
        return written[-1][1] if written and written[-1][0] % 2 else None

    @property
    def is_displaced(self) -> bool:
        """Whether git has reversed the last change that someone made to this line, as a stash does."""
        if self.changes and self.changes[-1].hunk == UNDONE:  # nobody expects that to come back
            return False
        return self.present == (self.removal is not None) and any(change.kind for change in self.changes)

    def last_read(self, reader: str) -> int:
        return dict(self.reads).get(reader, 0)

    def after(self, change: Change) -> "Origin":
        return replace(self, changes=(*self.changes, change))


@dataclass(frozen=True)
class LineHistory:
    """Every line that a file has had, deleted ones too, each with its origin."""

    texts: Sequence[str] = ()
    origins: Sequence[Origin] = ()
    committed: str = ""  # the content id of the last partial commit that dibs made of this file

    @cached_property
    def present(self) -> Mask:
        return self.mask(lambda origin: origin.present)

    @cached_property
    def positions(self) -> list[int]:
        """For each line of the file as it is now, its index here."""
        return list(compress(range(len(self.texts)), self.present))

    @cached_property
    def lines(self) -> list[str]:
        return list(compress(self.texts, self.present))

    @cached_property
    def runs(self) -> list[tuple[Origin, range]]:
        """The stretches of lines that share an origin. Most questions are asked once for each."""
        found, start = [], 0
        for _, group in groupby(map(id, self.origins)):
            stop = start + len(list(group))
            found.append((self.origins[start], range(start, stop)))
            start = stop
        return found

    def mask(self, has: Callable[[Origin], bool]) -> Mask:
        mask: Mask = []
        for origin, span in self.runs:
            mask += [has(origin)] * len(span)
        return mask

    def mask_at(self, revision: int) -> Mask:
        return self.mask(lambda origin: origin.present_at(revision))

    def updated(self, indexes: Iterable[int], update: Callable[[Origin], Origin]) -> "LineHistory":
        origins = list(self.origins)
        made: dict[int, Origin] = {}
        for index in indexes:
            old = self.origins[index]
            origins[index] = made.get(id(old)) or made.setdefault(id(old), update(old))
        return replace(self, origins=origins)

    def showing(self, mask: Mask, change: Change) -> "LineHistory":
        """The history after a change that leaves just these lines in the file."""
        toggled = [at for at, present in enumerate(self.present) if present != mask[at]]
        return self.updated(toggled, lambda origin: origin.after(change))

    def without(self, indexes: Collection[int]) -> "LineHistory":
        kept = [index not in indexes for index in range(len(self.texts))]
        return replace(
            self, texts=list(compress(self.texts, kept)), origins=list(compress(self.origins, kept))
        )

    def with_texts(self, replacements: Mapping[int, Sequence[str]]) -> "LineHistory":
        """With other lines in place of some, each with the past of the line that it replaces."""
        pairs = [
            (each, self.origins[at])
            for at, text in enumerate(self.texts)
            for each in replacements.get(at, [text])
        ]
        return replace(self, texts=[text for text, _ in pairs], origins=[origin for _, origin in pairs])

    def with_unknown(self, unknown: dict[int, list[str]], mask: Mask) -> tuple["LineHistory", Mask]:
        """With lines that the file never had before these indexes, and the mask of a version that has them."""
        never = Origin()
        origins = spliced(self.origins, {at: [never] * len(some) for at, some in unknown.items()})
        mask = spliced(mask, {at: [True] * len(some) for at, some in unknown.items()})
        return replace(self, texts=spliced(self.texts, unknown), origins=origins), mask

    def with_committed(self, content_id: str, mask: Mask) -> "LineHistory":
        """Note exactly which lines a commit holds, since equal lines could not be told apart later."""
        flipped = [at for at, origin in enumerate(self.origins) if origin.committed != mask[at]]
        marked = self.updated(flipped, lambda origin: replace(origin, committed=not origin.committed))
        return replace(marked, committed=content_id)

    def with_read(self, read: Read) -> "LineHistory":
        """The history with a read noted on the lines shown, and on deleted lines that those enclose or replaced."""
        shown = self.positions[max(read.start, 0) : read.stop]
        first = 0 if read.start < 0 else shown[0] if shown else len(self.texts)
        last = len(self.texts) - 1 if read.stop > len(self.positions) else shown[-1] if shown else -1
        replacing = set(self.origins[first].additions) if shown else set()
        while first > 0 and self.origins[first - 1].removal in replacing:
            first -= 1

        def seen(origin: Origin) -> Origin:
            return replace(origin, reads=tuple((dict(origin.reads) | {read.reader: read.revision}).items()))

        return self.updated(range(first, last + 1), seen)


def locate(history: LineHistory, lines: Sequence[str], likely: Iterable[Mask]) -> tuple[LineHistory, Mask]:
    """Find a version of the file among its history's lines, starting from the closest of the ``likely`` ones.

    Lines that the file never had are added to the history, as lines that were never present.
    """
    candidates = []
    for mask in likely:
        hunks = diff.hunks(list(compress(history.texts, mask)), lines)
        if not hunks:
            return history, mask
        candidates.append((sum(len(hunk.old) + len(hunk.new) for hunk in hunks), mask, hunks))
    _, mask, hunks = min(candidates, key=lambda candidate: candidate[0])
    positions, found = list(compress(range(len(mask)), mask)), list(mask)
    unknown: dict[int, list[str]] = {}
    for hunk in hunks:
        for at in hunk.old:
            found[positions[at]] = False
        gap, wanted = gap_of(hunk.old, positions, len(mask)), lines[hunk.new.start : hunk.new.stop]
        together = _together_once(history, gap, wanted) or gap
        for index, is_known, text in placed(wanted, history.texts, together, gap.start):
            if is_known:
                found[index] = True
            else:
                unknown.setdefault(index, []).append(text)
    return history.with_unknown(unknown, found)


def _together_once(history: LineHistory, gap: range, wanted: Sequence[str]) -> list[int]:
    """The lines that stood in a gap at the latest revision which had all the wanted ones there, and fewest more.

    Blank lines and braces are alike, so a match among all the lines that were ever there may mix several blocks.
    """
    origins = {id(origin): origin for origin in history.origins[gap.start : gap.stop]}
    revisions = sorted({change.revision for origin in origins.values() for change in origin.changes})
    needed, found = Counter(wanted), []
    for revision in reversed(revisions[-_REVISIONS_TRIED:] if wanted else []):
        there = {key for key, origin in origins.items() if origin.present_at(revision)}
        lines = [at for at in gap if id(history.origins[at]) in there]
        if needed <= Counter(history.texts[at] for at in lines):
            found.append(lines)
    return min(found, key=len, default=[])


def gap_of(span: range, positions: Sequence[int], length: int) -> range:
    """The indexes in a history between the line above a span of some version and the line below it."""
    start = positions[span.start - 1] + 1 if span.start else 0
    return range(start, positions[span.stop] if span.stop < len(positions) else length)


def placed(
    wanted: Sequence[str], texts: Sequence[str], candidates: Sequence[int], start: int
) -> Iterator[tuple[int, bool, str]]:
    """For each wanted line: an index, whether a candidate has its text, and that text.

    The index is that of the matching candidate, or else the one before which to insert the line.
    """
    matched = diff.matches(wanted, [texts[index] for index in candidates]) if candidates else {}
    for at, text in enumerate(wanted):
        if at in matched:
            start = candidates[matched[at]] + 1
        yield start - (at in matched), at in matched, text


def spliced(items: Sequence[Item], inserted: dict[int, list[Item]]) -> list[Item]:
    result: list[Item] = []
    done = 0
    for index in sorted(inserted):
        result += items[done:index]
        result += inserted[index]
        done = index
    result += items[done:]
    return result
