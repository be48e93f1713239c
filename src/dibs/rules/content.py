"""A file's content, read so that a formatter's pass makes no difference.

Each line is reduced to its *key*: its words and symbols, without what formatters add or remove
(spacing, commas, semicolons, parentheses, the kind of quote). Keys joined end to end are the
*stream*, in which a line is still found after it has been wrapped or joined to another.
"""

import re
from functools import cached_property

_TOKEN = re.compile(r"\w+|[^\w\s,;()\\]")
_START, _END = "\x02", "\x03"

# Characters that searches may scan in one content. After that only whole lines are matched,
# which keeps the rewrite of a large file linear.
_SEARCH_BUDGET = 40_000_000


def key_of(line: str) -> str:
    tokens = _TOKEN.findall(line.replace("'", '"'))
    return "\x0e" + "\x0f\x0e".join(tokens) + "\x0f" if tokens else ""  # marks keep `ab` from matching `abc`


def mostly_same_words(first: bytes, second: bytes) -> bool:
    """Whether a formatter or a linter's fixes could have made one from the other."""
    ours, theirs = (set(re.findall(rb"\w+", data.lower())) for data in (first, second))
    return len(ours & theirs) >= 0.7 * len(ours | theirs)


class Content:
    def __init__(self, text: str | None) -> None:
        """None stands for a file that does not exist."""
        self.exists = text is not None
        self._text = text or ""
        self._budget = _SEARCH_BUDGET
        self._last_found = 0

    @cached_property
    def _keyed(self) -> list[tuple[str, str]]:
        keyed = ((line, key_of(line)) for line in self._text.splitlines())
        return [("", _START), *((line, key) for line, key in keyed if key), ("", _END)]

    @cached_property
    def lines(self) -> list[str]:
        """The lines that have a key, between a mark for the start and one for the end."""
        return [line for line, _ in self._keyed]

    @cached_property
    def keys(self) -> list[str]:
        return [key for _, key in self._keyed]

    @cached_property
    def key_set(self) -> frozenset[str]:
        return frozenset(self.keys)

    @cached_property
    def exact_lines(self) -> dict[str, None]:
        """As they are spelled, in order."""
        return dict.fromkeys(filter(None, map(str.rstrip, self._text.splitlines())))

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

    def count(self, key: str) -> int:
        self._budget -= len(self._stream)
        return self._stream.count(key)

    @property
    def searchable(self) -> bool:
        return self._budget > 0

    @property
    def parentheses(self) -> int:
        return self._text.count("(")
