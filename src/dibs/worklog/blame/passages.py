"""The passages in which two authors meet in a line. There, and only there, changes are told apart by words."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import cast

from dibs.textdiff import lines, separators, words
from dibs.textdiff.separators import Candidate
from dibs.worklog.blame import word_history
from dibs.worklog.blame.line_authors import Line, Passage, Word
from dibs.worklog.blame.line_history import Kind, LineHistory
from dibs.worklog.blame.word_authors import IsRename, WordCredit
from dibs.worklog.storage.revisions import Revision

_CONTEXT = 200  # characters
_MARGIN = 20  # of the new lines that nobody has touched since, so many on each side belong to a passage


def by_words(
    history: LineHistory, found: Sequence[Line], known: Mapping[int, Revision], is_rename: IsRename
) -> list[Line]:
    """The same lines, with a passage on those where authors meet."""
    result, next_index = list(found), len(history.texts)
    if len({each.authors for each in known.values() if each.authors}) < 2:
        return result
    for rows in _stretches(history, found):
        span, some = _span(history, found, rows), found[rows.start : rows.stop]
        if _do_authors_meet(history, span, some, known) and _can_be_replayed(history, span, some):
            made, count = _passage(history, found, rows, known, is_rename, next_index)
            result[rows.start : rows.stop], next_index = made, next_index + count
    return result


def in_words(
    history: LineHistory, found: Sequence[Line], known: Mapping[int, Revision], rows: Sequence[int]
) -> list[Line]:
    """The same lines, with a passage on those at these places, so that a part can take some of their words."""
    result = list(found)
    for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
        places = [row for _, row in run]
        some = range(places[0], places[-1] + 1)
        if _can_be_replayed(history, _span(history, found, some), found[some.start : some.stop]):
            next_index = max(len(history.texts), *(each.index + 1 for each in pieces(result)))
            result[some.start : some.stop], _ = _passage(
                history, found, some, known, lambda *_: False, next_index
            )
    return result


def _span(history: LineHistory, found: Sequence[Line], rows: range) -> range:
    start = found[rows.start - 1].index + 1 if rows.start else 0
    return range(start, found[rows.stop].index if rows.stop < len(found) else len(history.texts))


def _passage(
    history: LineHistory,
    found: Sequence[Line],
    rows: range,
    known: Mapping[int, Revision],
    is_rename: IsRename,
    first_index: int,
) -> tuple[list[Line], int]:
    """Those lines as one passage, and the number of its words."""
    span, some = _span(history, found, rows), found[rows.start : rows.stop]
    above = next((found[at].text for at in reversed(range(rows.start)) if _shows(found[at])), "")
    by_word, base = word_history.of_lines(history, span, [each.index for each in some if each.in_base], known)
    credit = WordCredit(by_word, base, known, is_rename, above.rstrip()[-1:])
    every = _words(some, by_word, base, credit, known, first_index)
    return _with_words(some, span, every, by_word.mask_at(word_history.START) == base), len(by_word.texts)


def pieces(found: Sequence[Line]) -> list[Line]:
    """The lines, with each passage's words in place of its lines."""
    return [
        piece
        for passage, group in groupby(found, lambda line: line.passage)
        for piece in (passage.words if passage else group)
    ]


def words_by_line(found: Sequence[Line]) -> dict[int, list[Word]]:
    """By index, all the words of each line in a passage: the file's, or for a deleted line the base's."""
    by_line: dict[int, list[Word]] = {}
    for passage, group in groupby(found, lambda line: line.passage):
        some = list(group)
        for side in (attrgetter("in_base"), attrgetter("present")) if passage else ():
            remaining = filter(side, passage.words if passage else ())
            for line in filter(side, some):
                by_line[line.index] = []
                for word in remaining:
                    by_line[line.index].append(word)
                    if word.text.endswith("\n"):
                        break
    return by_line


def updated(found: Sequence[Line], update: Callable[[Line], Line]) -> list[Line]:
    """The lines, with every changed line and word updated."""
    new = {
        passage: replace(
            passage, words=[cast(Word, update(each)) if each.changed else each for each in passage.words]
        )
        for passage in {line.passage for line in found}
        if passage
    }
    changed = (update(line) if line.changed else line for line in found)
    return [replace(line, passage=new[line.passage]) if line.passage else line for line in changed]


def lines_with(found: Sequence[Line], applied: Callable[[Line], bool]) -> list[str]:
    """The lines of the base with those of the changed pieces that are ``applied``."""
    texts: list[str] = []
    done = 0
    for passage, group in groupby(found, lambda line: line.passage):
        some = list(group)
        done += len(some)
        if not passage:
            texts += [line.text for line in some if line.is_there(applied)]
            continue
        chosen = _chosen(passage, applied)
        if (text := _as_it_once_was(passage, chosen)) is not None:
            texts += lines.split(text)
            continue
        # Whether a comma is needed at an edge depends on the lines around.
        above = ""
        while texts and not above.strip():
            above = texts.pop() + above
        later = (found[at].text.strip() for at in range(done, len(found)) if _shows(found[at]))
        below = words.split(next(later, "")[:_CONTEXT])[:1]
        around = [*map(Candidate, words.split(above[-_CONTEXT:])), *chosen, *map(Candidate, below)]
        texts += lines.split(above[:-_CONTEXT] + separators.joined(around).removesuffix("".join(below)))
    return texts


def _shows(line: Line) -> bool:
    return line.present and bool(line.text.strip())


def _chosen(passage: Passage, applied: Callable[[Line], bool]) -> list[Candidate]:
    """Layout goes with any word."""
    has_a_word = any(each.changed and not each.is_layout and applied(each) for each in passage.words)
    return [
        Candidate(
            each.text,
            each.in_base,
            each.present,
            each.is_there((lambda _: has_a_word) if each.is_layout else applied),
        )
        for each in passage.words
    ]


def _as_it_once_was(passage: Passage, chosen: Sequence[Candidate]) -> str | None:
    """The text of the base, the file or an earlier revision, if the chosen words are just that one's."""
    if all(each.chosen == each.present for each in chosen) or all(
        each.chosen == each.in_base for each in chosen
    ):
        return "".join(each.text for each in chosen if each.chosen)
    pairs = [(word, each.chosen) for word, each in zip(passage.words, chosen, strict=True)]
    last = max(word.added if has else word.removed if word.in_base else 0 for word, has in pairs)

    def was_there(word: Word) -> bool:
        return (word.in_base or 0 < word.added <= last) and not 0 < word.removed <= last

    # A separator that a neighbour has replaced since is in neither version, so nobody can choose it.
    choices = (
        each for each in pairs if each[0].in_base or each[0].present or not words.is_separator(each[0].text)
    )
    if passage.has_had_the_base and all(has == was_there(word) for word, has in choices):
        return "".join(word.text for word in passage.words if was_there(word))
    return None


def _stretches(history: LineHistory, found: Sequence[Line]) -> Iterator[range]:
    """The runs of lines that someone has changed, by their places in ``found``, near an uncommitted change.

    Committed lines are among them, since their words may have shared a line with uncommitted ones.
    """
    near = [False] * len(found)
    for at, line in enumerate(found):
        origin = history.origins[line.index]
        has_a_past = (
            not line.present
            or not origin.additions
            or origin.inherited
            or (line.index and not history.present[line.index - 1])
        )
        if line.changed and (has_a_past or len(line.revisions) > 1):
            start, stop = max(at - _MARGIN, 0), min(at + _MARGIN + 1, len(found))
            near[start:stop] = [True] * (stop - start)

    joined = {at for line in found if line.changed and line.present for at in _joined_from(history, line)}

    def is_wanted(at: int) -> bool:
        if found[at].index in joined:
            return True
        return near[at] and (
            found[at].changed or any(each.kind for each in history.origins[found[at].index].changes)
        )

    for wanted, group in groupby(range(len(found)), is_wanted):
        rows = list(group)
        if wanted and any(found[at].changed for at in rows):
            yield range(rows[0], rows[-1] + 1)


def _joined_from(history: LineHistory, line: Line) -> range:
    """If sorting has made this line out of several authors' imports, the span of the history that has those."""
    origin = history.origins[line.index]
    if len({each.authors for each in line.revisions}) < 2 or all(
        each.kind != Kind.LAYOUT for each in origin.additions
    ):
        return range(0)
    around = range(max(line.index - 2 * _MARGIN, 0), min(line.index + 2 * _MARGIN, len(history.texts)))
    ends = [line.index, *(at for at in around if set(history.origins[at].additions) & set(origin.inherited))]
    return range(min(ends) - 1, max(ends) + 2)


def _do_authors_meet(
    history: LineHistory, span: range, some: Sequence[Line], known: Mapping[int, Revision]
) -> bool:
    """Whether one has changed a line of another's, or their lines share the separators of a list."""
    changed = [line for line in some if line.changed]
    authors = [frozenset(each.authors for each in line.revisions) for line in changed]
    if any(len(each) > 1 for each in authors):
        return True
    origins = {id(origin): origin for origin in history.origins[span.start : span.stop]}.values()
    written = [each for origin in origins for each in origin.changes if each.kind]
    # A commit or an undo by words makes lines that nobody has written.
    if written and any(
        not any(each.kind for each in history.origins[line.index].changes) for line in changed
    ):
        return True
    if len({known[each.revision].authors for each in written}) < 2:
        return False
    if not any(history.texts[at].rstrip().endswith((",", "(")) for at in span):
        return False
    first, removals = min(each.revision for each in written), {origin.removal for origin in origins}
    for origin in origins:
        if any(not each.kind and each.revision > first for each in origin.changes):
            return True
        replacement = next((each for each in origin.additions if each in removals), None)
        if (
            replacement
            and origin.removal
            and known[replacement.revision].authors != known[origin.removal.revision].authors
        ):
            return True
    in_neither = set(span).difference(line.index for line in some)
    if _follows_a_neighbours_comma(some) or any(_has_lost_a_bracket(history, at, known) for at in in_neither):
        return True
    # One has added or deleted a line amid those that another has rewritten.
    added, deleted = (
        [each for each, line in zip(authors, changed, strict=True) if line.present == side]
        for side in (True, False)
    )
    return bool(added and deleted) and any(
        len(set(each)) < len(list(groupby(each))) for each in (added, deleted)
    )


def _follows_a_neighbours_comma(some: Sequence[Line]) -> bool:
    """Whether a changed line follows a comma in its version, and in the other a neighbour's line that has none."""
    in_base = in_file = None
    for line in (line for line in some if line.text.strip()):
        above, other = (in_file, in_base) if line.present else (in_base, in_file)
        if line.changed and above and other and other.changed and above.text.rstrip().endswith(","):
            authors = [{each.authors for each in side.revisions} for side in (line, other)]
            if authors[0] != authors[1] and not other.text.rstrip().endswith((",", *words.OPENERS)):
                return True
        in_base, in_file = line if line.in_base else in_base, line if line.present else in_file
    return False


def _has_lost_a_bracket(history: LineHistory, at: int, known: Mapping[int, Revision]) -> bool:
    """Whether a neighbour has removed a line that closed what its writer had opened on an earlier one."""
    origin, text = history.origins[at], history.texts[at]
    if not origin.additions or not origin.removal:
        return False
    is_a_neighbour = known[origin.additions[0].revision].authors != known[origin.removal.revision].authors
    return is_a_neighbour and sum(map(text.count, words.CLOSERS)) > sum(map(text.count, words.OPENERS))


def _can_be_replayed(history: LineHistory, span: range, some: Sequence[Line]) -> bool:
    """Not if a line stands for a whole file, or if a form that tells whose its words are is elsewhere or was dropped.

    Those are each author's last form, and any other but by the author of the first that is here.
    """
    here = {change.revision for at in span for change in history.origins[at].additions}
    for line in some:
        origin = history.origins[line.index]
        sources = {each.revision for each in (*origin.inherited, *origin.additions)}
        forms = [each for each in reversed(line.revisions) if each.number in sources]
        latest = {each.authors: each.number for each in forms}
        if lines.whole_content_id(line.text) or not here.issuperset(latest.values()):
            return False
        first_author = next((each.authors for each in forms if each.number in here), None)
        if any(each.number not in here and each.authors != first_author for each in forms):
            return False
    return True


def _words(
    some: Sequence[Line],
    history: LineHistory,
    base: Sequence[bool],
    credit: WordCredit,
    known: Mapping[int, Revision],
    first_index: int,
) -> Iterator[tuple[Word, list[Line]]]:
    """Each word, with the line of the base and the line of the file at which it stands."""
    old, new = ([line for line in some if line.in_base], [line for line in some if line.present])
    i = j = 0
    for at, (text, origin, present) in enumerate(
        zip(history.texts, history.origins, history.present, strict=True)
    ):
        rows = [*new[min(j, len(new) - 1) :][:1], *old[min(i, len(old) - 1) :][:1]]
        line, in_base = rows[0 if present else -1], present if at in credit.retyped else base[at]
        behind = tuple(known[each] for each in sorted(credit.behind.get(at, ()), reverse=True))
        is_untouched = in_base and present
        word = Word(
            text,
            first_index + at,
            in_base,
            present,
            behind or (line.revisions if in_base != present else ()),
            line=line.index,
            added=0 if in_base or not origin.additions else origin.additions[0].revision,
            removed=origin.removal.revision if origin.removal and not present and not is_untouched else 0,
            is_layout=at in credit.layout,
            is_reformatted=bool(origin.removal and origin.removal.kind == Kind.LAYOUT),
            carried_by=credit.renamed.get(at),
        )
        yield word, rows
        if text.endswith("\n"):
            i, j = i + base[at], j + present


def _with_words(
    some: Sequence[Line], span: range, found: Iterator[tuple[Word, list[Line]]], has_had_the_base: bool
) -> list[Line]:
    """A line's revisions become those of the changed words that stand in it."""
    every, behind = [], defaultdict[int, dict[int, Revision]](dict)
    for word, rows in found:
        every.append(word)
        for line in rows if word.changed and not words.is_space(word.text) else ():
            if line.changed and (line.index == word.line or line.present != word.present):
                behind[line.index] |= {each.number: each for each in word.revisions}
    passage = Passage(span, tuple(every), has_had_the_base)
    anywhere = {each.number for word in every if word.changed for each in word.revisions}

    def revisions(line: Line) -> tuple[Revision, ...]:
        own = tuple(each for _, each in sorted(behind[line.index].items(), reverse=True))
        return own or tuple(each for each in line.revisions if each.number in anywhere) or line.revisions

    return [replace(line, revisions=revisions(line), passage=passage) for line in some]
