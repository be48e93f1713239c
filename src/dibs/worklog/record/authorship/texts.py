"""What the two versions of a file show about how the one became the other. No I/O."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from dibs.textdiff import diff

_TOKEN = re.compile(r"\w+|\S")
_WORD = re.compile(r"\w+")
_WORD_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_a-zA-Z]+")
_GENERATED = re.compile(
    r"(?i)@generated|generated\b.*\bdo not (edit|modify)|(auto-?|automatically )generated"
)
_IMPORT = re.compile(r"\s*(from|import|use)\s")
_INLINE_SNAPSHOT = re.compile(r"(?s)(?<=InlineSnapshot\()\s*(`(?:\\.|[^`\\])*`)")
_LINES_PAIRED = 200  # in one hunk


def went_through(old: str, step: str, new: str) -> bool:
    """Whether ``new`` was made from ``step`` and not straight from ``old``, judging by which it is nearer to."""
    was, then, now = (_TOKEN.findall(text) for text in (old, step, new))
    return diff.distance(then, now) < diff.distance(was, now)


def has_same_words(old: str, new: str) -> bool:
    """Whether only spacing, punctuation, case and order differ, as after a formatter."""
    return _changed_words(old, new) == _changed_words(new, old)


def adds_no_word(old: str, new: str) -> bool:
    return _changed_words(new, old) <= _changed_words(old, new)


def only_rewords(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether each new line is an import, or shares half of its words with the lines that went, as after a linter."""
    hunks = diff.hunks(old, new)
    gone = _vocabulary("".join(old[at] for hunk in hunks for at in hunk.old))
    added = (_vocabulary(new[at]) for hunk in hunks for at in hunk.new if not _IMPORT.match(new[at]))
    return all(2 * len(words & gone) >= len(words) for words in added)


def only_sets_inline_snapshots(old: str, new: str, *, may_replace: bool) -> bool:
    """Whether Jest's or Vitest's inline snapshots differ, and no other word. They also lay the file out anew."""
    was, now = (Counter(_INLINE_SNAPSHOT.findall(text)) for text in (old, new))
    if not now - was or (was - now and not may_replace):
        return False
    return _WORD.findall(_INLINE_SNAPSHOT.sub("", old)) == _WORD.findall(_INLINE_SNAPSHOT.sub("", new))


def is_marked_generated(text: str) -> bool:
    return any(_GENERATED.search(line) for line in text[:1000].splitlines()[:5] if not line[:1].isalnum())


class Spelling:
    """The text of a command, in which a change may be spelled out: ``echo LINE >> FILE``, ``s/OLD/NEW/``."""

    def __init__(self, command: str) -> None:
        unescaped = re.sub(r"\\[a-zA-Z]", " ", command)
        self._text = _without_quoting(f"{command}\n{unescaped}")
        self._parts = set(_WORD_PART.findall(f"{command} {unescaped}"))

    def applied(self, old: Sequence[str], new: Sequence[str]) -> list[str]:
        """``old``, with just those of its differences from ``new`` that the command spells out."""
        result: list[str] = []
        done = 0
        for hunk in diff.hunks(old, new):
            result += old[done : hunk.old.start]
            result += self._in_hunk(old[hunk.old.start : hunk.old.stop], new[hunk.new.start : hunk.new.stop])
            done = hunk.old.stop
        return [*result, *old[done:]]

    def _in_hunk(self, old: Sequence[str], new: Sequence[str]) -> Sequence[str]:
        """The hunk with just the changes that are spelled out. Lines with no word count if all the others do."""
        result, is_all, done = [], True, 0
        for line in new:
            candidates = range(done, min(len(old), done + _LINES_PAIRED))
            source = next((at for at in candidates if self._rewords(old[at], line)), None)
            if source is not None:
                result += [*self._kept(old[done:source]), line]
                is_all, done = is_all and not _has_words(self._kept(old[done:source])), source + 1
            elif self._has(line):
                result.append(line)
            else:
                is_all = is_all and not _has_words([line])
        rest = self._kept(old[done:])
        if is_all and not _has_words(rest) and _has_words([*old, *new]):
            return new
        # Only a file's last line may lack its end.
        return [*result, *rest] if all(line.endswith("\n") for line in [*result, *rest][:-1]) else old

    def _kept(self, lines: Iterable[str]) -> list[str]:
        return [line for line in lines if not self._has(line)]

    def _has(self, line: str) -> bool:
        wanted = _without_quoting(line).strip()
        if wanted not in self._text or not _has_words([wanted]):
            return False
        return bool(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", self._text))

    def _rewords(self, old: str, new: str) -> bool:
        was, now = set(_WORD_PART.findall(old)), set(_WORD_PART.findall(new))
        return bool(now - was) and (was ^ now) <= self._parts and bool(was)


spelling_of = lru_cache(maxsize=4)(Spelling)  # one command may have changed thousands of files


def _without_quoting(text: str) -> str:
    return re.sub(r"""[\\'"]""", "", text)


def _has_words(lines: Iterable[str]) -> bool:
    return any(map(_WORD.search, lines))


def _vocabulary(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _changed_words(text: str, other: str) -> set[str]:
    """The words in those lines of ``text`` that ``other`` lacks, or has less often."""
    lacking = Counter(text.splitlines()) - Counter(other.splitlines())
    return _vocabulary("\n".join(lacking))
