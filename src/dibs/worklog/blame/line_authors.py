"""Who is behind each line by which a file differs from a base version, such as HEAD's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from dibs.worklog.blame.line_history import Change, Kind, LineHistory, Mask, Origin
from dibs.worklog.storage.revisions import ABSENT, Cause, Revision


@dataclass(frozen=True)
class Carrier:
    """A neighbour's rename or move, which has made someone's new words what they are now."""

    revision: Revision
    old_name: str = ""
    old_path: str = ""


@dataclass(frozen=True)
class Line:
    """A line of the base, of the working file, or of both."""

    text: str
    index: int  # in the line history
    in_base: bool
    present: bool
    # Those that added or deleted it, the last first. None is known for what the person did before dibs
    # looked. Revisions by different authors mean that one changed what another had written.
    revisions: tuple[Revision, ...] = ()
    passage: "Passage | None" = None  # then its words are what is committed or undone, and not the line
    carried_by: Carrier | None = None

    @property
    def line_index(self) -> int:
        return self.index

    @property
    def changed(self) -> bool:
        return self.in_base != self.present

    def is_there(self, applied: "Callable[[Line], bool]") -> bool:
        """Whether the base has it, once the ``applied`` changes are made."""
        return self.present if not self.changed or applied(self) else self.in_base


@dataclass(frozen=True)
class Word(Line):
    """A piece of a line in a passage. Its index follows those of the lines, and it may be in neither version."""

    line: int = 0
    added: int = 0  # the number of the revision that wrote it, unless the base has it
    removed: int = 0
    is_layout: bool = False  # a formatter's change to the base's words, which goes with anyone's words there
    is_reformatted: bool = False  # it was a change of layout that removed it

    @property
    def line_index(self) -> int:
        """The index of the line that has it."""
        return self.line


@dataclass(frozen=True, eq=False)
class Passage:
    """Changed lines in which two authors meet."""

    span: range  # in the line history
    words: Sequence[Word]
    has_had_the_base: bool  # the file once had these lines just as the base has them


def blame(history: LineHistory, base: Mask, known: Mapping[int, Revision]) -> list[Line]:
    """Both versions' lines in one list, in order. ``base`` says which of the history's lines the base has."""
    indexes = [at for at, present in enumerate(history.present) if present or base[at]]
    credit, found = _Credit(history, base, known), []
    for is_common, group in groupby(indexes, lambda at: base[at] and history.present[at]):
        hunk = list(group)
        deleted, added = ([at for at in hunk if side[at]] for side in (base, history.present))
        # What one deleted and another wrote again is no change.
        if is_common or [history.texts[at] for at in deleted] == [history.texts[at] for at in added]:
            found += [Line(history.texts[at], at, True, True) for at in added]
        else:
            found += _without_moves(list(credit.lines(hunk)))
    return found


def _without_moves(hunk: list[Line]) -> list[Line]:
    """If all that a hunk deletes is written again in it as one block, that block is unchanged where it is now.

    Otherwise the other new lines, committed alone, would land on the wrong side of it.
    """
    deleted = [line.text for line in hunk if not line.present]
    added = [line for line in hunk if line.present]
    blocks = (list(block) for _, block in groupby(added, lambda line: line.revisions))
    again = next((block for block in blocks if [line.text for line in block] == deleted), [])
    unchanged = {line.index: Line(line.text, line.index, True, True) for line in again}
    return [unchanged.get(line.index, line) for line in added] if again else hunk


def creator(revisions: Sequence[Revision]) -> Revision | None:
    """The revision that gave the file its path, or that deleted it if it is gone."""
    exists = revisions[-1].content != ABSENT
    for earlier, later in reversed(list(pairwise(revisions))):
        came_or_went = (earlier.content != ABSENT) != (later.content != ABSENT) == exists
        if (came_or_went and later.cause != Cause.GIT) or (exists and later.renamed_from):
            return later
    return None


def mode_changer(revisions: Sequence[Revision]) -> Revision | None:
    """The revision by which someone gave the file its present mode."""
    pairs = reversed(list(pairwise(revisions)))
    changing = (later for earlier, later in pairs if earlier.mode != later.mode == revisions[-1].mode)
    return next((each for each in changing if each.cause != Cause.GIT), None)


class _Credit:
    def __init__(self, history: LineHistory, base: Mask, known: Mapping[int, Revision]) -> None:
        self._history, self._base, self._known = history, base, known
        self._removed_from_base: dict[Change, list[Origin]] = defaultdict(list)
        self._passing: dict[Change, set[Change]] = defaultdict(set)
        for origin, span in history.runs:
            if not origin.present and (removal := origin.removal):
                if any(base[span.start : span.stop]):
                    self._removed_from_base[removal].append(origin)
                if not all(base[span.start : span.stop]):
                    self._passing[removal].update((*origin.inherited, *origin.additions[:1]))

    def lines(self, hunk: list[int]) -> Iterator[Line]:
        """The lines of one hunk, where no line that both versions have stands between them."""
        origins = {id(origin): origin for origin in map(self._history.origins.__getitem__, hunk)}
        added = {key: self._writers(origin) for key, origin in origins.items() if origin.present}
        # A deleted line goes with whatever has taken its place.
        successors: dict[Change, list[Change]] = defaultdict(list)
        for key, writers in added.items():
            for change in self._line_of_descent(origins[key]):
                successors[change] += writers
        self._give_blank_lines_to_their_neighbours(hunk, added)
        credits = {
            key: self._revisions(added[key] if origin.present else self._removers(origin, successors), origin)
            for key, origin in origins.items()
        }
        for at in hunk:
            origin = self._history.origins[at]
            yield Line(self._history.texts[at], at, self._base[at], origin.present, credits[id(origin)])

    def _writers(self, origin: Origin) -> list[Change]:
        """The uncommitted changes of text behind an added line, or else the change of layout that made it."""
        descent = self._line_of_descent(origin)
        replaced = (each for change in descent for each in self._removed_from_base.get(change, ()))
        committed = {change for each in replaced for change in (*each.inherited, *each.additions)}
        return [each for each in descent if each.kind == Kind.TEXT and each not in committed] or descent[:1]

    def _line_of_descent(self, origin: Origin) -> list[Change]:
        """The change that wrote a line, and those before it. A line of the base that was replaced in several
        steps ties all of them together, even if no word carried over."""
        descent = [*origin.additions[:1], *reversed(origin.inherited)]
        replaced = dict.fromkeys(descent)
        pending = list(descent)
        while pending:
            earlier = self._passing.get(pending.pop(), set()) - replaced.keys()
            replaced |= dict.fromkeys(earlier)
            pending += earlier
        return [
            *descent,
            *(each for each in list(replaced)[len(descent) :] if each in self._removed_from_base),
        ]

    def _removers(self, origin: Origin, successors: Mapping[Change, list[Change]]) -> list[Change]:
        removal = origin.removal
        return (successors.get(removal) or [removal]) if removal else []

    def _give_blank_lines_to_their_neighbours(self, hunk: list[int], added: dict[int, list[Change]]) -> None:
        """Credit the blank lines that a formatter put beside someone's new lines to the author of those lines."""
        present = [at for at in hunk if self._history.present[at]]
        origins = [self._history.origins[at] for at in present]
        worded = {
            id(self._history.origins[at]) for at in present if any(map(str.isalnum, self._history.texts[at]))
        }
        for above, origin, below in zip([None, *origins], origins, [*origins[1:], None], strict=False):
            writers = added[id(origin)]
            only_spacing = (
                writers and writers[0].kind == Kind.LAYOUT and writers[0] not in self._removed_from_base
            )
            if (
                only_spacing
                and id(origin) not in worded
                and self._known[writers[0].revision].cause != Cause.TOOL
            ):
                beside = (added[id(each)] for each in (below, above) if each)
                added[id(origin)] = next(
                    (each for each in beside if each[:1] and each[0].kind == Kind.TEXT), writers
                )

    def _revisions(self, changes: Iterable[Change], origin: Origin) -> tuple[Revision, ...]:
        """The revisions of these changes, the latest first.

        If only git changed the line, the revision in which it did.
        """
        numbers = {change.revision for change in changes} or {each.revision for each in origin.changes[-1:]}
        return tuple(self._known[number] for number in sorted(numbers, reverse=True))
