"""From text to the terms that a search compares."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

from snowballstemmer.english_stemmer import EnglishStemmer  # type: ignore[import-untyped]

# Scripts that put no space between words, or glue endings on. Each run stays within one script.
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA, _KATAKANA, _HANGUL, _THAI = "\u3041-\u309f", "\u30a1-\u30ff", "\uac00-\ud7a3", "\u0e01-\u0eff"
_UNSPACED = "(" + "|".join(f"[{script}]+" for script in (_HAN, _HIRAGANA, _KATAKANA, _HANGUL, _THAI)) + ")"

# Between the parts of an identifier: auth_guard, rateLimiter, HTTPServer (but not URLs), sha256.
_JOINT = re.compile(
    r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])(?![A-Z]s(?![a-z]))|(?<=\D)(?=\d)|(?<=\d)(?=\D)"
)
# Accents, Hebrew and Arabic vowel points, soft hyphens and variation selectors.
_IGNORED = (range(0x300, 0x370), range(0x5B0, 0x5BE), range(0x64B, 0x653), (0xAD,), range(0xFE00, 0xFE10))
# Letters that Unicode does not take apart into a base and an accent.
_STROKED = dict(zip("øØłŁđĐıæÆœŒ", [*"oOlLdDi", "ae", "Ae", "oe", "Oe"], strict=True))


class _Letters(dict[int, str]):
    """A table for ``str.translate`` that turns punctuation into spaces, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        self[code] = char if char == "_" or unicodedata.category(char)[0] in "LMN" else " "
        return self[code]


_LETTERS = _Letters({**dict.fromkeys(chain(*_IGNORED), ""), **str.maketrans(_STROKED)})


def plain(text: str) -> str:
    """The text as words and spaces only, without accents or width variants."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_LETTERS))


class Analyzer(dict[str, list[str]]):
    """Finds the terms of texts for one query. It remembers those of each word, since most recur."""

    def __init__(self, query: str) -> None:
        self._stem = EnglishStemmer().stemWord
        # Single characters would match nearly anything, so a longer run asks for its pairs only.
        parts = (part for word in plain(query).split() for part in _split(word, singles=False))
        self.wanted: set[str] = set(map(self._stem, parts))
        self._initials = {term[0] for term in self.wanted}

    def terms(self, text: str) -> Iterator[str]:
        return chain.from_iterable(map(self.__getitem__, plain(text).split()))

    def __missing__(self, word: str) -> list[str]:
        # Stemming is slow and never changes the first letter, so most words cannot match and are spared it.
        parts = _split(word, singles=True)
        terms = self[word] = [self._stem(part) if part[0] in self._initials else part for part in parts]
        return terms


def _split(word: str, *, singles: bool) -> list[str]:
    if word.isascii():
        return _readings(word)
    pieces = re.split(_UNSPACED, word)
    parts = [part for piece in pieces[::2] if piece for part in _readings(piece)]
    for run in pieces[1::2]:
        parts += map(str.__add__, run, run[1:])
        is_kana = "\u3041" <= run[0] <= "\u30ff"  # one of these is a sound or a particle, not a word
        if (singles or len(run) == 1) and not is_kana:
            parts += run
    return parts


def _readings(word: str) -> list[str]:
    """The terms of one word. An identifier such as ``parseToken`` counts as its parts and as a whole."""
    if word.isalpha() and word[1:].islower():
        return [word.casefold()]
    parts = [part.casefold() for part in _JOINT.split(word) if part]
    whole = "".join(parts)
    unnumbered = whole.rstrip("0123456789")  # OAuth2 is found by oauth
    return [*parts, *(each for each in dict.fromkeys([whole, unnumbered]) if each and each not in parts)]
