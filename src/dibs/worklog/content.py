"""A file's content, read so that a formatter's pass makes no difference.

Each line is reduced to its *key*: its words and symbols, without what formatters add or remove
(spacing, commas, semicolons, parentheses, the kind of quote, how a number is spelled). Keys joined end to end are the
*stream*, in which a line is still found after it has been wrapped or joined to another.
"""

import re
from functools import cached_property, lru_cache
from itertools import compress

_TOKEN = re.compile(r"\w+|[^\w\s,;()\\]")
# Where formatters change the case of a literal, and where they add or drop a character: 0.5, 5.0, u"".
_LITERAL = re.compile(
    r'(?P<case>\b0[xXbBoO]\w+|(?<=[\d.])E(?=[-+]?\d)|#[0-9A-F]{3,8}\b|\b[RBF]{1,2}(?="))'
    r'|(?<![\w.])0(?=\.\d)|(?<=\d\.)0(?![\w.])|(?<![\w"])[uU](?="[^ ])'
)
_MAYBE_LITERAL = re.compile(r'0[xXbBoO.]|\.0|E[-+0-9]|#[0-9A-F]|[RBFuU]"')  # ten times quicker to rule out
_SHORT = 200  # lines whose keys are worth remembering
_START, _END = "\x02", "\x03"

# Characters that searches may scan in one content. After that only whole lines are matched,
# which keeps the rewrite of a large file linear.
_SEARCH_BUDGET = 40_000_000
_WORDS_COST = 2000  # taking a line apart is about as slow as scanning this many


def key_of(line: str) -> str:
    # The versions of a file share most of their lines.
    return _remembered_key(line) if len(line) < _SHORT else _key(line)


def _key(line: str) -> str:
    plain = line.replace("'", '"')
    if _MAYBE_LITERAL.search(plain):
        plain = _LITERAL.sub(_respelled, plain)
    tokens = _TOKEN.findall(plain)
    return "\x0e" + "\x0f\x0e".join(tokens) + "\x0f" if tokens else ""  # marks keep `ab` from matching `abc`


_remembered_key = lru_cache(maxsize=32_768)(_key)


def _respelled(found: re.Match[str]) -> str:
    return found[0].lower() if found["case"] else ""


def words_of(key: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", key))


def bracketing(text: str) -> str:
    return re.sub(r"[^\w()]+", "", text).lower()


def mostly_same_words(first: bytes, second: bytes) -> bool:
    """Whether a formatter or a linter's fixes could have made one from the other."""
    ours, theirs = (set(re.findall(rb"\w+", data.lower())) for data in (first, second))
    return len(ours & theirs) >= 0.7 * len(ours | theirs)


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


class Content:
    def __init__(self, text: str | None) -> None:
        """None stands for a file that does not exist."""
        self.exists = text is not None
        self._text = text or ""
        self._budget = _SEARCH_BUDGET
        self._last_found = 0

    def is_same_as(self, other: "Content") -> bool:
        return (self.exists, self._text) == (other.exists, other._text)

    @cached_property
    def _keyed(self) -> tuple[list[str], list[str]]:
        """With no Python between the lines: judging a write may read hundreds of versions of a long file."""
        lines = self._text.splitlines()
        return lines, list(
            map(_remembered_key if max(map(len, lines), default=0) < _SHORT else key_of, lines)
        )

    @cached_property
    def lines(self) -> list[str]:
        """The lines that have a key, between a mark for the start and one for the end."""
        return ["", *compress(*self._keyed), ""]

    @cached_property
    def keys(self) -> list[str]:
        return [_START, *filter(None, self._keyed[1]), _END]

    @cached_property
    def key_set(self) -> frozenset[str]:
        return frozenset(self.keys)

    @cached_property
    def exact_lines(self) -> dict[str, None]:
        """As they are spelled, in order."""
        return dict.fromkeys(filter(None, map(str.rstrip, self._text.splitlines())))

    @cached_property
    def blocks(self) -> dict[str, str]:
        """For each exact line, the key of the nearest line above it that is indented less."""
        found: dict[str, str] = {}
        enclosing = [(-1, _START)]
        for line, key in zip(self.lines[1:-1], self.keys[1:-1], strict=True):
            width = _indentation(line)
            while enclosing[-1][0] >= width:
                enclosing.pop()
            found.setdefault(line.rstrip(), enclosing[-1][1])
            enclosing.append((width, key))
        return found

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self._stream)

    @cached_property
    def _stream(self) -> str:
        return "".join(self.keys)

    def has(self, key: str) -> bool:
        """Whether these tokens occur together, however the lines are broken."""
        if key in self.key_set:
            return True
        if self._budget <= 0:
            return False
        # Lines are asked for in order, so the next is usually just after the last.
        found = self._stream.find(key, self._last_found)
        self._budget -= (found if found >= 0 else 2 * len(self._stream)) - self._last_found
        if found < 0:
            found = self._stream.find(key, 0, self._last_found + len(key))
        self._last_found = found if found >= 0 else self._last_found
        return found >= 0

    def has_line_like(self, key: str, words: frozenset[str]) -> bool:
        """Whether a line has all of these words, and most of that line's."""
        if self._budget <= 0:
            return False
        rarest, whole = max(words, key=len), words_of(key)
        candidates = [each for each in self.keys if rarest in each]
        self._budget -= len(self._stream) + _WORDS_COST * len(candidates)
        lines = map(words_of, candidates)
        return any(words <= line and 2 * len(whole & line) > len(whole) for line in lines)

    def count(self, key: str) -> int:
        self._budget -= len(self._stream)
        return self._stream.count(key)

    @property
    def searchable(self) -> bool:
        return self._budget > 0

    def shows(self, keys: str) -> bool:
        """Like ``has``, for an excerpt, which need not begin or end where its file does."""
        return self.has(keys.strip(_START + _END))

    def is_shaped_like(self, other: "Content") -> bool:
        """For contents with the same keys: whether they are also bracketed and nested alike."""
        return bracketing(self._text) == bracketing(other._text) and self._depths() == other._depths()

    def _depths(self) -> list[int]:
        widths = list(map(_indentation, self.lines[1:-1]))
        ranks = {width: rank for rank, width in enumerate(sorted(set(widths)))}
        return [ranks[width] for width in widths]
