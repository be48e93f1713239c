"""A text as words, and where two texts differ by words.

Punctuation, each line end and each run of spaces count as words too, so the words add up to the very text.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple
from zlib import crc32

from dibs.textdiff import diff, hunks
from dibs.textdiff.diff import Hunk

OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")

# Half of a number, a version or an operator means nothing.
_WORD = re.compile(r'''\r?\n|[ \t]+|\d[\w.]*\w|\w+|"""|[=!]==|[-+*/%<>=!:&|]=|&&|\|\||//|[-=]>|.''')
_CLAUSE = re.compile(r"[^;,]*+[;,][ \t]*|.+")
_LONG_LINE, _CLAUSES = 4000, 32  # characters, and the mean number of clauses in a stretch of such a line
_QUOTES, _COMMENTS = frozenset("\"'`"), frozenset(("#", "//"))


class Enclosure(NamedTuple):
    """What one word stands in."""

    opener: int  # the index of the bracket, quote or comment sign, or -1
    item: int  # the index at which its item starts: commas, semicolons and line ends divide items
    line: int


def split(text: str) -> list[str]:
    return _WORD.findall(text)


def split_versions(lines: Sequence[str]) -> list[list[str]]:
    """Each line's words. In very long lines, a stretch that they all have, away from any change, is one word."""
    stretches = {at: _stretches(line) for at, line in enumerate(lines) if len(line) > _LONG_LINE}
    common = set.intersection(*map(set, stretches.values())) if stretches else set()
    near_a_change = {
        each
        for some in stretches.values()
        for at, stretch in enumerate(some)
        if stretch not in common or at in (0, len(some) - 1)
        for each in some[max(at - 1, 0) : at + 2]
    }
    whole = common - near_a_change
    return [
        [word for each in stretches.get(at, [line]) for word in ([each] if each in whole else split(each))]
        for at, line in enumerate(lines)
    ]


def _stretches(line: str) -> list[str]:
    """The text itself says where each ends, so a change moves no end but the nearest."""
    ends = [
        each.end()
        for each in _CLAUSE.finditer(line)
        if not crc32(each[0].encode(errors="replace")) % _CLAUSES
    ]
    return [line[start:stop] for start, stop in pairwise([0, *ends, len(line)]) if start < stop]


def is_space(word: str) -> bool:
    return word[:1] in (" ", "\t") or word.endswith("\n")


def is_separator(word: str) -> bool:
    return word == "," or is_space(word)


def is_name(word: str) -> bool:
    """Whether it is made of letters or digits, unlike punctuation and spacing."""
    return word[:1].isalnum() or word[:1] == "_"


def enclosures(words: Sequence[str]) -> list[Enclosure]:
    """For each word. A bracket or quote stands in what is around the pair."""
    found: list[Enclosure] = []
    outer: list[Enclosure] = []
    here = Enclosure(-1, 0, 0)
    for at, word in enumerate(words):
        opener = words[here.opener] if outer else ""
        is_text, ends_line = opener in _QUOTES or opener in _COMMENTS, word.endswith("\n")
        is_closing_quote = word == opener and word in _QUOTES and words[at - 1] != "\\"
        if (is_closing_quote or ends_line) if is_text else (word in CLOSERS and outer):
            here = outer.pop()._replace(line=here.line)
            found.append(here)
        else:
            found.append(here)
            if not is_text and _opens(words, at):
                outer.append(here)
                here = Enclosure(at, at + 1, here.line)
        if ends_line or word in (",", ";"):
            here = Enclosure(here.opener, at + 1, here.line + ends_line)
    return found


def _opens(words: Sequence[str], at: int) -> bool:
    word, before = words[at], words[at - 1] if at else " "
    if word == "'":  # after a longer word than a string's prefix, it is an apostrophe
        return not is_name(before) or before.lower() in ("b", "f", "r", "rb")
    return word in OPENERS or word in _QUOTES or (word in _COMMENTS and is_space(before))


def differences(
    old: Sequence[str], new: Sequence[str], within: Sequence[Hunk], owners: Sequence[int]
) -> list[Hunk]:
    """The hunks, given the whole lines ``within`` which the texts differ.

    ``owners`` has a number for each old word that a neighbour wrote, the same for those written together, and
    else 0. Where equal words leave a choice, a hunk keeps out of those.
    """
    old_at, new_at = ([at for at, word in enumerate(side) if not is_space(word)] for side in (old, new))
    ours, theirs = [old[at] for at in old_at], [new[at] for at in new_at]
    old_before, new_before = (
        list(accumulate((not is_space(word) for word in side), initial=0)) for side in (old, new)
    )
    visible: list[Hunk] = []
    for part in within:
        kept = _kept(old[part.old.start : part.old.stop], new[part.new.start : part.new.stop])
        pairs = [(old_before[part.old.start + i], new_before[part.new.start + j]) for i, j in kept]
        first = old_before[part.old.start] - 1, new_before[part.new.start] - 1
        visible += _between([first, *pairs, (old_before[part.old.stop], new_before[part.new.stop])])
    visible = _placed(ours, theirs, hunks.gathered(ours, theirs, visible), [owners[at] for at in old_at])
    pairs = [(old_at[i], new_at[j]) for i, j in diff.matches_between(visible, len(ours), len(theirs)).items()]
    spaced = (
        _without_common_spacing(old, new, each) for each in _between([(-1, -1), *pairs, (len(old), len(new))])
    )
    return _placed(old, new, [each for hunk in spaced for each in _word_by_word(old, new, hunk)], owners)


def _kept(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The indexes of the words that carry over. None does from a line that has lost most of its names."""
    pairs = _matched(old, new)
    old_line, new_line = (
        list(accumulate((word.endswith("\n") for word in side), initial=0)) for side in (old, new)
    )
    old_names, new_names = (
        Counter(line for line, word in zip(lines, side, strict=False) if is_name(word))
        for lines, side in ((old_line, old), (new_line, new))
    )
    shared, successors = Counter(old_line[i] for i, _ in pairs if is_name(old[i])), defaultdict(set)
    for i, j in pairs:
        successors[old_line[i]].add(new_line[j])
    reworded = {
        line
        for line, later in successors.items()
        if _is_reworded(shared[line], old_names[line], sum(new_names[each] for each in later))
    }
    return [(i, j) for i, j in pairs if old_line[i] in reworded]


def _matched(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Commas are paired last, so that none is kept at the cost of a name."""
    old_at, new_at = ([at for at, word in enumerate(side) if not is_separator(word)] for side in (old, new))
    matched = diff.matches([old[at] for at in old_at], [new[at] for at in new_at])
    pairs = [(old_at[i], new_at[j]) for i, j in matched.items()]
    for hunk in list(_between([(-1, -1), *pairs, (len(old), len(new))])):
        ours, theirs = (
            [at for at in span if side[at] == ","] for side, span in ((old, hunk.old), (new, hunk.new))
        )
        pairs += zip(ours, theirs, strict=False)
    return sorted(pairs)


def _is_reworded(shared: int, old: int, new: int) -> bool:
    return 2 * shared >= min(old, new) or old == new == 1


def _word_by_word(old: Sequence[str], new: Sequence[str], hunk: Hunk) -> list[Hunk]:
    """Names that are replaced one for one, with the same spacing between them, are a hunk each."""
    pairs = list(zip(hunk.old, hunk.new, strict=False))
    if len(hunk.old) != len(hunk.new) or not all(
        old[i] == new[j] if is_space(old[i]) else is_name(old[i]) and is_name(new[j]) for i, j in pairs
    ):
        return [hunk]
    return [Hunk(range(i, i + 1), range(j, j + 1)) for i, j in pairs if not is_space(old[i])]


def _between(pairs: Sequence[tuple[int, int]]) -> Iterator[Hunk]:
    for (i, j), (next_i, next_j) in pairwise(pairs):
        if next_i - i > 1 or next_j - j > 1:
            yield Hunk(range(i + 1, next_i), range(j + 1, next_j))


def _without_common_spacing(old: Sequence[str], new: Sequence[str], hunk: Hunk) -> Hunk:
    ours, theirs = hunk.old, hunk.new
    while ours and theirs and old[ours[0]] == new[theirs[0]] and is_space(old[ours[0]]):
        ours, theirs = ours[1:], theirs[1:]
    while ours and theirs and old[ours[-1]] == new[theirs[-1]] and is_space(old[ours[-1]]):
        ours, theirs = ours[:-1], theirs[:-1]
    return Hunk(ours, theirs)


def _placed(old: Sequence[str], new: Sequence[str], found: list[Hunk], owners: Sequence[int]) -> list[Hunk]:
    return hunks.slid(old, new, found, range(len(old)), partial(_cost, old, new, owners))


def _cost(old: Sequence[str], new: Sequence[str], owners: Sequence[int], hunk: Hunk) -> tuple[int, ...]:
    """For an insertion or a deletion. The best leaves neighbours' words alone, and is whole lines or items."""
    side, span = (old, hunk.old) if hunk.old else (new, hunk.new)
    words, start = side[span.start : span.stop], hunk.old.start
    removed = sum(bool(owners[at]) and not is_separator(old[at]) for at in hunk.old)
    is_inside = not hunk.old and 0 < start < len(old) and owners[start - 1] == owners[start] != 0
    depths = list(accumulate((word in OPENERS) - (word in CLOSERS) for word in words))
    is_unbalanced = min(depths) < 0 or depths[-1] != 0
    before, after = side[span.start - 1] if span.start else "\n", side[span.stop : span.stop + 1]
    is_lines = before.endswith("\n") and words[-1].endswith("\n")
    is_items = words[0] == "," or words[-1] == "," or list(words[-2:]) == [",", " "]
    splits_a_string = before in _QUOTES and list(after) == [before] and before in words
    return removed, is_unbalanced, splits_a_string, is_inside, not is_lines, not is_items
