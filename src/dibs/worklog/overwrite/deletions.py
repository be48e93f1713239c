"""Which words an edit has deleted. Moving or renaming deletes none. No I/O."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from dibs.textdiff import diff

_TOKEN = re.compile(r"\w+|[^\w\s]")
_SHORTER_BY = 2  # words; a new name may have fewer parts than the old one


def by_line(old: Sequence[str], new: Sequence[str]) -> dict[int, list[str]]:
    """The deleted words, by the number of their line in ``old``, from 0."""
    hunks = diff.hunks(old, new)
    moved = {new[at].strip() for hunk in hunks for at in hunk.new}
    found: dict[int, list[str]] = {}
    for hunk in hunks:
        placed = [(at, token) for at in hunk.old for token in _TOKEN.findall(old[at])]
        after = [token for at in hunk.new for token in _TOKEN.findall(new[at])]
        for at, word in (placed[each] for each in _deleted_words([token for _, token in placed], after)):
            found.setdefault(at, []).append(word)
    return {at: words for at, words in found.items() if old[at].strip() not in moved}


def words_in(lines: Iterable[str]) -> Counter[str]:
    return Counter(token for line in lines for token in _TOKEN.findall(line) if _is_word(token))


def _deleted_words(before: Sequence[str], after: Sequence[str]) -> list[int]:
    """The positions of the words that nothing stands in for. If no token stays, the lines were replaced."""
    hunks, deleted = diff.hunks(before, after), []
    elsewhere = {after[at] for hunk in hunks for at in hunk.new}
    for hunk in hunks:
        gone = [at for at in hunk.old if _is_word(before[at]) and before[at] not in elsewhere]
        written = sum(_is_word(after[at]) for at in hunk.new)
        if not written or len(gone) > written + _SHORTER_BY or len(hunk.old) == len(before):
            deleted += gone
    return deleted


def _is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] == "_"
