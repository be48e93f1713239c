"""Which of a file's uncommitted changes are someone's own, and what the file is with only those. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property
from itertools import compress, groupby, pairwise

from dibs.agents.identity import Actor, distinct
from dibs.textdiff import diff, line_ends, three_way, words
from dibs.textdiff.content import Content, Mode
from dibs.worklog.blame import passages, word_history
from dibs.worklog.blame.line_authors import Line, Passage, creator
from dibs.worklog.blame.line_history import LineHistory, Origin, locate
from dibs.worklog.storage.revisions import PERSON, Revision
from dibs.worklog.uncommitted import FileBlame

IsOwn = Callable[[Actor], bool]
Contents = dict[str, Content | None]  # by path; None where there is no file


class Reason(StrEnum):
    SHARED = auto()  # one changed words that another had added, or wrote among them
    INSIDE = auto()  # it is in a block that another has added
    SYNTAX = auto()  # the file would not parse
    RENAMED = auto()  # it uses a name that another's uncommitted rename has put there
    MOVED = auto()  # it is in code that another has moved to this file, and not committed


@dataclass(frozen=True)
class Tangle:
    """A change that is partly one's own and partly another's, or cannot do without another's."""

    path: str
    authors: tuple[Actor, ...]  # the latest first
    line: int = 0  # in the working file, from 1; 0 if it is the file as a whole
    text: str = ""
    deleted: bool = False
    uncertain: bool = False  # an unsure change is behind it, so not all of these are its authors
    reason: Reason = Reason.SHARED
    pieces: frozenset[int] = frozenset()  # the changes concerned, by index
    needs: frozenset[int] = frozenset()  # those of this file that must be taken along


@dataclass(frozen=True)
class Part:
    """Some of the changes by which one file differs from HEAD."""

    blame: FileBlame
    lines: frozenset[int] = frozenset()  # the ``index`` of each of the blame's pieces: a line or a word
    path_change: bool = False  # the file's creation, deletion or new name
    mode_change: bool = False

    def __bool__(self) -> bool:
        return bool(self.lines or self.path_change or self.mode_change)

    def __or__(self, other: "Part") -> "Part":
        changes = (self.path_change or other.path_change, self.mode_change or other.mode_change)
        return Part(self.blame, self.lines | other.lines, *changes)

    def __sub__(self, other: "Part") -> "Part":
        changes = (self.path_change and not other.path_change, self.mode_change and not other.mode_change)
        return Part(self.blame, self.lines - other.lines, *changes)

    @property
    def paths(self) -> list[str]:
        """The path in HEAD, then the one in the checkout if that is another."""
        return list(filter(None, (self.blame.renamed_from, self.blame.path)))

    @property
    def committed_path(self) -> str:
        """Where the file is in HEAD plus these changes."""
        return self.paths[-1 if self.path_change else 0]

    @property
    def authors(self) -> list[Actor]:
        blame = self.blame
        found = [author for line in filter(self.has, blame.pieces) for author in blame.authors(line)]
        if self.path_change:
            found += blame.creator
        if self.mode_change:
            found += blame.mode_changer
        return distinct(found)

    def has(self, line: Line) -> bool:
        return line.index in self.lines

    def touches(self, line: Line) -> bool:
        """Whether it has this whole line, or a word in it."""
        return line.index in self._lines_touched

    @cached_property
    def _lines_touched(self) -> set[int]:
        return {each.line_index for each in self.blame.pieces if self.has(each)}

    def contents(self) -> Contents:
        """What HEAD with just these changes has at each of the file's paths."""
        found: Contents = dict.fromkeys(self.paths)
        found[self.committed_path] = self.content()
        return found

    def content(self) -> Content | None:
        blame, base, current = self.blame, self.blame.base, self.blame.current
        if current is None and self.path_change:
            return None
        # A file that has become a symlink keeps none of its lines.
        if current and current.mode == Mode.SYMLINK and self.mode_change:
            return current
        data = blame.data_with(self.has)
        # A new file comes with the first of its lines, whoever made it, and goes with the last.
        if base is None and not data and not (self.path_change and current and not current.data):
            return None
        return Content(data, self._mode())

    def rest(self) -> "Part":
        """The file's other changes."""
        return everything(self.blame) - self

    def _mode(self) -> Mode:
        base, current = self.blame.base, self.blame.current
        modes = [each.mode for each in (base, current) if each]
        if Mode.SYMLINK in modes:  # a link's content means nothing in a file
            return modes[-1 if self.lines else 0]
        return modes[-1 if self.mode_change else 0]


def with_renames_joined(blames: Sequence[FileBlame]) -> list[FileBlame]:
    """A renamed file once, under its new name. If its old path has a file again, it counts as a new file."""
    gone = {each.path for each in blames if each.current is None}
    sources: set[str] = set()
    found = []
    for each in blames:
        is_rename = each.renamed_from in gone and each.renamed_from not in sources
        if is_rename:
            sources.add(each.renamed_from)
        found.append(_as_new_file(each) if each.renamed_from and not is_rename else each)
    return [each for each in found if each.path not in sources]


def _as_new_file(blame: FileBlame) -> FileBlame:
    mover = (creator(blame.log.revisions) or blame.log.last,)
    lines = [
        replace(line, passage=None) if line.changed else replace(line, in_base=False, revisions=mover)
        for line in blame.lines
        if line.present
    ]
    return replace(blame, base=None, renamed_from="", lines=lines)


def everything(blame: FileBlame) -> Part:
    base, current = blame.base, blame.current
    changed = frozenset(line.index for line in blame.pieces if line.changed)
    moved = bool(blame.renamed_from) or base is None or current is None
    chmod = base is not None and current is not None and current.mode != base.mode
    return Part(blame, changed, moved, chmod)


def of_lines(blame: FileBlame, indexes: Collection[int]) -> Part:
    """All the changes in these whole lines."""
    return Part(
        blame, frozenset(each.index for each in blame.pieces if each.changed and each.line_index in indexes)
    )


def own(blame: FileBlame, is_own: IsOwn) -> Part:
    """The changes that have no other author."""

    def are_own(authors: Sequence[Actor]) -> bool:
        return bool(authors) and all(map(is_own, authors))

    whole = everything(blame)
    lines = frozenset(line.index for line in blame.pieces if line.changed and are_own(blame.authors(line)))
    path_change = whole.path_change and are_own(blame.creator)
    if blame.base is None and blame.lines and not lines:
        path_change = False
    return Part(blame, lines, path_change, whole.mode_change and are_own(blame.mode_changer))


def with_unsure_as_own(blame: FileBlame, is_own: IsOwn) -> FileBlame:
    """The file as if every unsure change that may be own were known to be."""
    settled = {
        revision.number: replace(revision, authors=own[:1])
        for revision in blame.log.revisions
        if revision.is_unsure
        and (own := tuple(each.key for each in blame.log.authors_of(revision) if is_own(each)))
    }
    if not settled:
        return blame

    def swapped(revisions: Sequence[Revision]) -> tuple[Revision, ...]:
        return tuple(settled.get(each.number, each) for each in revisions)

    lines = passages.updated(blame.lines, lambda each: replace(each, revisions=swapped(each.revisions)))
    return replace(blame, log=replace(blame.log, revisions=swapped(blame.log.revisions)), lines=lines)


def is_shared(blame: FileBlame, line: Line, is_own: IsOwn) -> bool:
    """Whether both an own change and another's are behind the line. An unsure change is not its suspects' own."""
    are_own = {all(map(is_own, blame.log.authors_of(each) or (PERSON,))) for each in line.revisions}
    return line.changed and len(are_own) == 2


def tangles(blame: FileBlame, is_own: IsOwn, since: float = 0) -> Iterator[Tangle]:
    mixed = defaultdict(list)
    for piece in blame.pieces:
        if is_shared(blame, piece, is_own) and piece.revisions[0].at >= since:
            mixed[piece.line_index].append(piece)
    for pieces in mixed.values():
        tangle = tangle_at(blame, pieces, Reason.SHARED, _beneath(blame, pieces))
        if blame.is_whole:
            yield replace(tangle, line=0, text="", deleted=False)
            return
        yield tangle


def tangle_at(
    blame: FileBlame,
    pieces: Sequence[Line],
    reason: Reason,
    needed: Part | None = None,
    others: Sequence[Actor] = (),
) -> Tangle:
    """A tangle of these pieces, which quotes the first of their lines that is not blank."""
    shown = next((each for each in pieces if each.text.strip()), pieces[0])
    number, line = blame.numbered[shown.line_index]
    own = (author for each in pieces for author in blame.authors(each))
    return Tangle(
        blame.path,
        tuple(distinct([*own, *(needed.authors if needed else ()), *others])),
        number,
        line_ends.stripped(line.text),
        deleted=not line.present,
        uncertain=any(map(blame.is_uncertain, pieces)),
        reason=reason,
        pieces=frozenset(each.index for each in pieces),
        needs=needed.lines if needed else frozenset(),
    )


def _beneath(blame: FileBlame, pieces: Sequence[Line]) -> Part:
    """Changes of several authors, with the words that those authors have in the same line or have replaced there."""
    _, line = blame.numbered[pieces[0].line_index]
    if not line.passage:
        return Part(blame, frozenset([line.index]))
    behind, found = {each.authors for piece in pieces for each in piece.revisions}, set()
    for _, group in groupby(line.passage.words, lambda word: word.in_base and word.present):
        run = [
            word
            for word in group
            if word.changed and behind.issuperset(each.authors for each in word.revisions)
        ]
        if any(word.line == line.index for word in run):
            found |= {word.index for word in run}
    return Part(blame, frozenset(found))


def is_out_of_order(part: Part) -> bool:
    """Whether HEAD with these changes has some lines in another order than the file, though nobody moved them.

    This goes by the texts alone, as a check on the line history.
    """
    rest = part.rest()
    if part.blame.is_whole or not part.lines or not rest.lines:
        return False
    base, with_part, with_rest, current = (
        [line.text for line in part.blame.lines if (line.present if each.has(line) else line.in_base)]
        for each in (Part(part.blame), part, rest, part | rest)
    )
    still_to_do = [
        (sorted(with_part[hunk.old.start : hunk.old.stop]), sorted(current[hunk.new.start : hunk.new.stop]))
        for hunk in diff.hunks(with_part, current)
    ]
    is_a_move = any(first == second[::-1] for first, second in pairwise(still_to_do))
    return is_a_move and diff.distance(with_part, current) > diff.distance(base, with_rest)


def found_in(blame: FileBlame, version: Content | None) -> Part:
    """The changes of lines and mode that another version of the file has too, such as the staged one."""
    whole = replace(everything(blame), path_change=False)
    if version == blame.current:
        return replace(whole, path_change=version is None)
    has_mode = bool(version and blame.current and version.mode == blame.current.mode and whole.mode_change)
    wanted = three_way.text_lines(version)
    if version is None or version == blame.base or blame.is_whole or wanted is None:
        return Part(blame, mode_change=has_mode)
    known = Origin()
    both = LineHistory([line.text for line in blame.lines], [known] * len(blame.lines))
    likely = ([line.in_base for line in blame.lines], [line.present for line in blame.lines])
    history, mask = locate(both, wanted, likely)
    is_there = compress(mask, (origin is known for origin in history.origins))
    lines = (line for line, there in zip(blame.lines, is_there, strict=True) if there == line.present)
    found = {line.index for line in lines if line.changed and not line.passage}
    ours = iter(blame.lines)
    rows = [
        (next(ours) if origin is known else None, text, has)
        for text, origin, has in zip(history.texts, history.origins, mask, strict=True)
    ]
    for _, group in groupby(rows, lambda row: not row[0] or row[0].changed or bool(row[0].passage)):
        run = list(group)
        for passage in {line.passage for line, _, _ in run if line and line.passage}:
            found |= _words_found_in(passage, words.split("".join(text for _, text, has in run if has)))
    return Part(blame, frozenset(found), mode_change=has_mode)


def _words_found_in(passage: Passage, wanted: Sequence[str]) -> set[int]:
    """The words of each author who has more of them in that text than not."""
    by_authors = defaultdict(set)
    for word in passage.words:
        if word.changed:
            by_authors[frozenset(each.authors for each in word.revisions)].add(word.index)

    def distance(taken: set[int]) -> int:
        texts = [
            word.text for word in passage.words if (word.present if word.index in taken else word.in_base)
        ]
        return word_history.distance(texts, wanted)

    found: set[int] = set()
    for indexes in by_authors.values():
        found = min(found, found | indexes, key=distance)
    return found


def changed(version: Content | None, blame: FileBlame, change: Callable[[Part], Part]) -> Content | None:
    """Another version of the file, with changes of the checkout put in or taken out, and all else kept."""
    had = found_in(blame, version)
    return three_way.carry_over(blame.path, had.content(), version, change(had).content())
