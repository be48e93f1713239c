"""Finding the few patterns among thousands that may match a path, without trying them all.

A pattern is filed under one stretch of the plain text that it spells out: ``src/**/gen7/*.py`` under ``/src/``,
``/gen7/`` or ``.py/``, whichever has the fewest patterns so far. A path can match only if it contains that text.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

_SIMPLE_BRACES = re.compile(r"([^\[{\\]*)\{([^\[\]{}\\]*)\}(.*)", re.DOTALL)
# Everything from the first bracket or brace to the last counts as one wildcard, however those are read.
_NOT_PLAIN = re.compile(r"\\.|[*?]|[\[{].*[\]}]|[\[{]", re.DOTALL)
_LONGEST = 64  # characters of a stretch


class PatternIndex:
    """Finds the keys whose patterns may match a path. It is not safe on several threads."""

    def __init__(self) -> None:
        self._keys: dict[str, set[str]] = {}  # by text
        self._texts: dict[str, tuple[str, ...]] = {}  # by key
        self._lengths: Counter[int] = Counter()  # of the texts in use

    def put(self, key: str, patterns: Iterable[str]) -> None:
        """Replace the key's patterns. With none, the key is forgotten."""
        for text in self._texts.pop(key, ()):
            self._keys[text].remove(key)
            if not self._keys[text]:
                del self._keys[text]
                self._lengths -= Counter([len(text)])
        if texts := {self._rarest_text(each) for pattern in patterns for each in _alternatives(pattern)}:
            self._texts[key] = tuple(texts)
        for text in texts:
            if text not in self._keys:
                self._keys[text] = set()
                self._lengths[len(text)] += 1
            self._keys[text].add(key)

    def candidates(self, path: str) -> set[str]:
        """Every key with a pattern that matches the path, and perhaps a few others."""
        whole = f"/{path}/"
        parts = {whole[at : at + length] for length in self._lengths for at in range(len(whole) - length + 1)}
        return {key for text in parts & self._keys.keys() for key in self._keys[text]}

    def _rarest_text(self, pattern: str) -> str:
        whole = "/".join(["", *filter(None, pattern.split("/")), ""])
        texts = [text[-_LONGEST:] for text in _NOT_PLAIN.split(whole) if len(text) > 1]
        return min(texts, key=lambda text: (len(self._keys.get(text, ())), -len(text)), default="/")


def _alternatives(pattern: str) -> Iterator[str]:
    """The pattern with its first braces expanded, if they are simple: ``{api,auth}/**`` has no text otherwise."""
    if "{" in pattern and (braces := _SIMPLE_BRACES.fullmatch(pattern)):
        yield from (braces[1] + choice + braces[3] for choice in braces[2].split(","))
    else:
        yield pattern
