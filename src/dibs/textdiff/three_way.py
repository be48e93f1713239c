"""Merging two changed versions of a file. Unlike in git, changes to different words do not conflict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs.textdiff import diff, edits, lines, strays, word_merge
from dibs.textdiff.content import Content
from dibs.textdiff.diff import Hunk
from dibs.textdiff.syntax import trees


@dataclass(frozen=True)
class Clash:
    """A place that the two sides changed in different ways. It has no lines if the file clashes as a whole."""

    line: int = 0  # where it starts in ours, counting from 1
    ours: tuple[str, ...] = ()
    theirs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Merged:
    content: Content | None  # wherever the sides clash, it has ours
    clashes: tuple[Clash, ...] = ()


@dataclass(frozen=True)
class Replacement:
    """What one side has in place of some lines of the base."""

    old: range
    new: Sequence[str]
    is_ours: bool


def merge(base: Content | None, ours: Content | None, theirs: Content | None, *, path: str = "") -> Merged:
    """None stands for a file that is not there. Changes that git would merge are merged."""
    merged, texts = merge_words(base, ours, theirs, path=path), map(text_lines, (base, ours, theirs))
    is_beyond_git = not merged.clashes and strays.touching_places(*(each or [] for each in texts))
    return without_strays(path, base, ours, theirs, merged) if is_beyond_git else merged


def without_strays(
    path: str, base: Content | None, ours: Content | None, theirs: Content | None, merged: Merged
) -> Merged:
    """A clean merge is a clash after all if it has put a change into another block than its own."""
    if merged.clashes or ours in (base, theirs) or theirs == base:
        return merged
    texts = [text_lines(each) or [] for each in (base, ours, theirs, merged.content)]
    if not (stray := strays.find(path, *texts)):
        return merged
    shown = (tuple(text[span.start : span.stop]) for text, span in zip(texts[1:3], stray, strict=True))
    return Merged(ours, (Clash(stray.ours.start + bool(stray.ours), *shown),))


def merge_words(
    base: Content | None, ours: Content | None, theirs: Content | None, *, path: str = ""
) -> Merged:
    """Lines that both have changed are merged by words, unless the file at ``path`` would then no longer parse."""
    by_lines = merge_lines(base, ours, theirs)
    if not any(each.line for each in by_lines.clashes):
        return by_lines
    by_words = _merge(base, ours, theirs, None, by_words=True)

    def parses(content: Content | None) -> bool:
        return trees.parses(path, "".join(text_lines(content) or ()))

    is_broken = not by_words.clashes and not parses(by_words.content) and parses(ours) and parses(theirs)
    return by_lines if is_broken else by_words


def merge_lines(base: Content | None, ours: Content | None, theirs: Content | None) -> Merged:
    """Like ``merge``, but any line that both have changed clashes."""
    return _merge(base, ours, theirs, None)


def carry_over(
    path: str, before: Content | None, after: Content | None, onto: Content | None
) -> Content | None:
    """Make in ``onto`` as much as fits of the change from ``before`` to ``after``, such as a formatter's."""
    return _merge(before, onto, after, path).content


def rewritten_lines(path: str, before: Content | None, after: Content | None) -> dict[int, list[str]]:
    """For each line that a formatter has replaced, by its index, the lines that now stand for it."""
    old, new = text_lines(before), text_lines(after)
    if old is None or new is None:
        return {}
    changes = replacements(old, new, path, is_ours=True)
    return {at: list(change.new) if at == change.old.start else [] for change in changes for at in change.old}


def text_lines(content: Content | None) -> list[str] | None:
    """None for a binary or oversized file."""
    return lines.of(content.data) if content else []


def _merge(
    base: Content | None,
    ours: Content | None,
    theirs: Content | None,
    path: str | None,
    *,
    by_words: bool = False,
) -> Merged:
    if theirs in (base, ours):
        return Merged(ours)
    if ours == base:
        return Merged(theirs)
    if ours is None or theirs is None:
        return Merged(ours, (Clash(),))
    mode = theirs.mode if base and base.mode == ours.mode else ours.mode
    if base and base.data in (ours.data, theirs.data):
        return Merged(Content(theirs.data if base.data == ours.data else ours.data, mode))
    in_base, in_ours, in_theirs = map(text_lines, (base, ours, theirs))
    if in_base is None or in_ours is None or in_theirs is None:
        return Merged(ours, (Clash(),))
    changes = [
        *replacements(in_base, in_ours, path, is_ours=True),
        *replacements(in_base, in_theirs, path, is_ours=False),
    ]
    merged, clashes = _applied(in_base, changes, by_words=by_words)
    return Merged(Content(lines.join(merged, lines.encoding_of(ours.data)), mode), clashes)


def replacements(
    base: list[str], side: list[str], path: str | None, *, is_ours: bool
) -> Iterator[Replacement]:
    """With a ``path``, hunks are divided as finely as possible, so that a clash holds back little."""
    found = diff.hunks(base, side)
    if path:
        found = [
            piece for edit in edits.divide(base, side, found, path) for piece in _line_by_line(edit.hunk)
        ]
    return (Replacement(hunk.old, side[hunk.new.start : hunk.new.stop], is_ours) for hunk in found)


def _line_by_line(hunk: Hunk) -> list[Hunk]:
    if len(hunk.old) != len(hunk.new):
        return [hunk]
    return [Hunk(hunk.old[at : at + 1], hunk.new[at : at + 1]) for at in range(len(hunk.old))]


def _applied(
    base: list[str], changes: list[Replacement], *, by_words: bool
) -> tuple[list[str], tuple[Clash, ...]]:
    merged: list[str] = []
    clashes = []
    done = growth_of_ours = 0
    for span, group in _overlapping(changes):
        ours, theirs = ([each for each in group if each.is_ours == side] for side in (True, False))
        our_lines, their_lines = (replaced(base, span, side) for side in (ours, theirs))
        taken = our_lines if ours else their_lines
        if ours and theirs and our_lines != their_lines:
            sides = map("".join, (base[span.start : span.stop], our_lines, their_lines))
            if (text := word_merge.merged(*sides) if by_words and span else None) is not None:
                taken = lines.split(text)
            else:
                clashes.append(Clash(span.start + growth_of_ours + 1, tuple(our_lines), tuple(their_lines)))
        merged += base[done : span.start] + taken
        done, growth_of_ours = span.stop, growth_of_ours + len(our_lines) - len(span)
    return merged + base[done:], tuple(clashes)


def _overlapping(changes: list[Replacement]) -> list[tuple[range, list[Replacement]]]:
    """The changes in groups that share a line of the base, or insert at the very same place."""
    groups: list[tuple[range, list[Replacement]]] = []
    for change in sorted(changes, key=lambda each: (each.old.start, each.old.stop)):
        span, group = groups[-1] if groups else (range(-1, -1), [])
        if change.old.start < span.stop or span.start == change.old.stop:
            group.append(change)
            groups[-1] = range(span.start, max(span.stop, change.old.stop)), group
        else:
            groups.append((change.old, [change]))
    return groups


def replaced(base: list[str], span: range, changes: list[Replacement]) -> list[str]:
    result: list[str] = []
    done = span.start
    for change in changes:
        result += base[done : change.old.start]
        result += change.new
        done = change.old.stop
    return result + base[done : span.stop]
