"""Merging the functions and other blocks that two versions add or remove whole.

A diff of lines pairs up the blank lines, decorators and last lines of different functions, and a merge that goes by it
moves those from one function to another. Here a block is one item, with the blank lines above it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from dibs.textdiff import diff

Block = tuple[str, ...]  # its lines

_DEEPEST = 16  # columns of indent: enough for the methods of a class in a namespace
_NAMING = re.compile(r"^[ \t]*(\w.*?\w\(|\w.*)", re.MULTILINE)  # as in `def name(`, below any decorators


def has_sections(path: str) -> bool:
    """Whether a line such as ``[dependencies]`` starts a block that no indent shows."""
    return path.endswith((".toml", ".ini", ".cfg"))


def depth_of(path: str, line: str) -> int | None:
    """A line is in the block of the nearest line above it that is less deep. None if it says nothing of blocks."""
    if has_sections(path) and (found := re.match(r"\s*[#;]|(\[[^,]*\])\s*([#;]|$)", line)):
        return -1 if found[1] else None
    return _indent(line.expandtabs()) if line.strip() else None


def settled(versions: Sequence[list[str]], order: list[str]) -> list[list[str]]:
    """The lines of a base and two sides, made equal wherever a side only adds or removes blocks.

    Blocks that both add at one place stand as they do in ``order``, and are left as they are if that lacks one.
    """
    if any(not text or text[-1].endswith("\n") for text in versions):
        return _settled(versions, order, 0)
    # The last block is lent a line end, so that it is the same block further up.
    end = "\r\n" if any(text[0].endswith("\r\n") for text in versions) else "\n"
    *ended, order = (
        text[:-1] + [last.removesuffix(end) + end for last in text[-1:]] for text in (*versions, order)
    )
    return [text[:-1] + [last.removesuffix(end) for last in text[-1:]] for text in _settled(ended, order, 0)]


def _settled(versions: Sequence[list[str]], order: Sequence[str], depth: int) -> list[list[str]]:
    # A file's or a class's first block is lent the usual blank lines, so that it is the same block further down.
    firsts = [each for text in versions for each in _first_blocks(text, depth)]
    tight = {parent for parent, _ in firsts} - {parent for parent, gap in firsts if gap}
    usual = _gaps(versions).get(depth, [])
    split = [_split(_respaced(text, depth, tight, usual), depth) for text in versions]
    kept = [_matches(split[0], side) for side in split[1:]]
    # The places of each block that all three have. What lies between two of them is merged as one.
    shared = [(at, kept[0][at], kept[1][at]) for at in sorted(kept[0].keys() & kept[1].keys())]
    results: list[list[str]] = [[], [], []]
    for above, below in pairwise([(-1, -1, -1), *shared, tuple(map(len, split))]):
        spans = [range(start + 1, stop) for start, stop in zip(above, below, strict=True)]
        merged = _merged(split, kept, spans, order) if any(spans) and _is_apart(split, spans, depth) else None
        texts = [list(_at(blocks, at)) for blocks, at in zip(split, below, strict=True)]
        if len(set(map(tuple, texts))) == len(texts):
            deeper = [each for each in _gaps(texts) if depth < each <= _DEEPEST]
            texts = _settled(texts, order, min(deeper)) if deeper else texts
        for result, blocks, span, text in zip(results, split, spans, texts, strict=True):
            result += chain(*(blocks[span.start : span.stop] if merged is None else merged), text)
    return [_respaced(text, depth, tight, []) for text in results]


def _matches(base: list[Block], side: list[Block]) -> dict[int, int]:
    """For each block of the base that the side still has, changed or not, its index there."""
    texts = [list(map("".join, each)) for each in (base, side)]
    differences = diff.hunks(texts[0], texts[1])
    names = [[found[1] if (found := _NAMING.search(text)) else text for text in each] for each in texts]
    unmatched = [part for hunk in differences for part in diff.hunks(names[0], names[1], hunk)]
    return diff.matches_between(unmatched, len(base), len(side))


def _is_apart(split: Sequence[list[Block]], spans: Sequence[range], depth: int) -> bool:
    """Whether the blocks in these spans are whole siblings, and not parts of a block beside them that has changed."""
    between = [blocks[at] for blocks, span in zip(split, spans, strict=True) for at in span]
    changed: list[Block] = []
    for places in ([each.start - 1 for each in spans], [each.stop for each in spans]):
        beside = [_at(blocks, at) for blocks, at in zip(split, places, strict=True)]
        if len(set(beside)) > 1:
            changed += beside
            was, *sides = ({line.strip() for line in block} for block in beside)
            moved = {line for side in sides for line in side ^ was if _NAMING.match(line)}
            if not moved.isdisjoint(line.strip() for line in chain(*between)):
                return False
    return all(
        not block[0].strip() and _indent(next(filter(str.strip, block), "")) == depth
        for block in between + changed
    )


def _merged(
    split: Sequence[list[Block]], kept: Sequence[dict[int, int]], spans: Sequence[range], order: Sequence[str]
) -> list[Block] | None:
    """What the sides add in their spans. One of them has removed each block that the base has there."""
    added = []
    for side, matched, span in zip(split[1:], kept, spans[1:], strict=True):
        old = {matched[at]: split[0][at] for at in spans[0] if at in matched}
        if any(side[at] != block for at, block in old.items()):
            return None
        added.append([side[at] for at in span if at not in old])
    ours, theirs = added
    if spans[0] and not any(len(span) > len(new) for span, new in zip(spans[1:], added, strict=True)):
        return None  # both have replaced the same blocks
    return _joined(ours, theirs, order) if ours and theirs and ours != theirs else ours or theirs


def _joined(ours: list[Block], theirs: list[Block], order: Sequence[str]) -> list[Block] | None:
    """A block is found in ``order`` by the first of its lines that stands there only once."""
    counts = Counter(order)
    unique = {line: at for at, line in enumerate(order) if counts[line] == 1 and line.strip()}
    places = {block: next((unique[line] for line in block if line in unique), -1) for block in ours + theirs}
    joined = sorted(places, key=places.__getitem__)
    remaining = iter(order)
    is_shown = all(line in remaining for line in chain(*joined) if line.strip())
    keeps_both = all([block for block in joined if block in side] == side for side in (ours, theirs))
    return joined if is_shown and keeps_both and len({-1, *places.values()}) > len(places) else None


def _split(text: Sequence[str], depth: int) -> list[Block]:
    """A block starts at a line that is less deep than ``depth``, or that is as deep and follows a blank one."""
    written = _written(text)
    cuts = [above + 1 for above, at in pairwise(written) if _indent(text[at]) + (at == above + 1) <= depth]
    end = written[-1] + 1 if written else 0
    return [tuple(text[start:stop]) for start, stop in pairwise([0, *cuts, end, len(text)]) if start < stop]


def _gaps(versions: Sequence[list[str]]) -> dict[int, list[str]]:
    """By indent, some blank lines that stand above a line so deep."""
    return {
        _indent(text[at]): text[above + 1 : at]
        for text in versions
        for above, at in pairwise(_written(text))
        if above + 1 < at
    }


def _first_blocks(text: Sequence[str], depth: int) -> Iterator[tuple[str, range]]:
    """For each block that follows a line less deep, or none: that line, and where the blank lines between them are."""
    for above, at in pairwise([-1, *_written(text)]):
        if _indent(text[at]) == depth and (above < 0 or _indent(text[above]) < depth):
            yield "" if above < 0 else text[above], range(above + 1, at)


def _respaced(text: list[str], depth: int, parents: set[str], blank_lines: list[str]) -> list[str]:
    result = list(text)
    for parent, gap in reversed(list(_first_blocks(text, depth))):
        if parent in parents:
            result[gap.start : gap.stop] = blank_lines
    return result


def _at(blocks: list[Block], at: int) -> Block:
    return blocks[at] if 0 <= at < len(blocks) else ()


def _written(text: Sequence[str]) -> list[int]:
    return [at for at, line in enumerate(text) if line.strip()]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
