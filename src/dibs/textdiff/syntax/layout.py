"""Lines as tokens, leaving out their layout: two texts with the same tokens mean the same.

Where a grammar reads both versions of a place, layout is whatever keeps the syntax tree. Anywhere else it is
only blank lines, the width of the spacing and the kind of line end.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Protocol

from dibs.textdiff.diff import Hunk
from dibs.textdiff.syntax import excerpts, tree_tokens, trees
from dibs.textdiff.syntax.languages import Language, language_of

if TYPE_CHECKING:
    from tree_sitter import Node

Tokens = list[list[str]]  # a list for each line

_SPACING = "\n "  # starts each token that stands for spacing where no grammar can say what that means
_LOOK_BACK = 200  # lines read above a place to learn how deep it is indented
_PIECES = re.compile(r"""(?P<string>"(?:[^"\\]|\\.)*+"|(?<!\w)'(?:[^'\\]|\\.)*+')|(?P<space>[ \t]+)|\w+|.""")
_IN_STRING = re.compile(r"\w+|\s+|.")
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)} | {0xFEFF: None}


class Tokenizer(Protocol):
    """Gives the tokens of any lines of one version of a file, each read in its place."""

    def tokens(self, span: range) -> Tokens: ...

    def tokens_in_place_of(self, span: range, lines: Sequence[str]) -> Tokens:
        """The tokens that other lines would have, if they stood where the span does."""

    def are_same(self, ours: Tokens, theirs: Tokens) -> bool: ...


class Tokenizers:
    """For two versions of a file. Nothing is parsed until a place is asked about."""

    def __init__(self, old: Sequence[str], new: Sequence[str], path: str) -> None:
        self._old, self._new, self._language = old, new, language_of(path)

    def at(self, hunk: Hunk) -> tuple[Tokenizer, Tokenizer]:
        """One for each version, which read this place in the same way."""
        if self._parsed and self._parsed[0].can_read(hunk.old) and self._parsed[1].can_read(hunk.new):
            return self._parsed
        return _BySpacing(self._old), _BySpacing(self._new)

    @cached_property
    def _parsed(self) -> tuple["_ByGrammar", "_ByGrammar"] | None:
        if not self._language:
            return None
        return _ByGrammar(self._old, self._language), _ByGrammar(self._new, self._language)


def is_all_that_differs(old: Sequence[str], new: Sequence[str], path: str) -> bool:
    whole = Hunk(range(len(old)), range(len(new)))
    before, after = Tokenizers(old, new, path).at(whole)
    return before.are_same(before.tokens(whole.old), after.tokens(whole.new))


def is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] == "_"


def is_spacing(token: str) -> bool:
    return token.startswith(_SPACING)


class _ByGrammar:
    def __init__(self, lines: Sequence[str], language: Language) -> None:
        self._language = language
        self._source, self._starts = _joined(lines, 0)
        self._is_parsable = trees.can_parse(language, self._source)

    @cached_property
    def _root(self) -> "Node":
        return trees.parse(self._language, self._source).root_node

    def can_read(self, span: range) -> bool:
        return self._is_parsable and not trees.has_error_in(self._root, self._bytes(span))

    def tokens(self, span: range) -> Tokens:
        starts = self._starts[span.start : span.stop + 1]
        return tree_tokens.by_line(self._language, self._source, self._root, starts)

    def tokens_in_place_of(self, span: range, lines: Sequence[str]) -> Tokens:
        place = self._bytes(span)
        if not lines or (replacement := _joined(lines, 0)[0]) == self._source[place.start : place.stop]:
            return self.tokens(span) if lines else []
        if not trees.can_parse(self._language, replacement):
            return [_spaced_tokens(line.strip()) for line in lines]
        above, below = excerpts.around(self._source, self._root, place)
        source = above + replacement + below
        root = trees.parse(self._language, source).root_node
        return tree_tokens.by_line(self._language, source, root, _joined(lines, len(above))[1])

    def are_same(self, ours: Tokens, theirs: Tokens) -> bool:
        return list(chain(*ours)) == list(chain(*theirs))

    def _bytes(self, span: range) -> range:
        return range(self._starts[span.start], self._starts[span.stop])


class _BySpacing:
    """A line break gives the same token as a space, so that words can be followed through a rewrapped paragraph."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines

    def tokens(self, span: range) -> Tokens:
        return self.tokens_in_place_of(span, self._lines[span.start : span.stop])

    def tokens_in_place_of(self, span: range, lines: Sequence[str]) -> Tokens:
        indents = [0]
        for line in filter(str.strip, self._lines[max(span.start - _LOOK_BACK, 0) : span.start]):
            indents = _indents_after(line, indents)
        found: Tokens = []
        for line in map(_normalized, lines):
            if not line.strip():
                found.append([])
                continue
            above, indents = indents, _indents_after(line, indents)
            start = _SPACING if len(indents) == len(above) else f"{_SPACING}{len(indents)}"
            tab = [f"{_SPACING}tab"] if line[0] == "\t" else []  # a Makefile tells it from spaces
            found.append([start, *tab, *_spaced_tokens(line.strip(" \t"))])
        return found

    def are_same(self, ours: Tokens, theirs: Tokens) -> bool:
        return list(filter(None, ours)) == list(filter(None, theirs))


def _indents_after(line: str, indents: list[int]) -> list[int]:
    """The widths of the indents that enclose a line, and its own."""
    width = len(line[: len(line) - len(line.lstrip())].expandtabs())
    return [*(each for each in indents if each < width), width]


def _spaced_tokens(text: str) -> list[str]:
    tokens: list[str] = []
    for piece in _PIECES.finditer(text):
        tokens += (
            _IN_STRING.findall(piece[0]) if piece["string"] else [_SPACING if piece["space"] else piece[0]]
        )
    return tokens


def _normalized(line: str) -> str:
    """Without its line end, and the same in any encoding."""
    return line.rstrip("\r\n") if line.isascii() else line.rstrip("\r\n").translate(_AS_LATIN_1)


def _joined(lines: Sequence[str], offset: int) -> tuple[bytes, list[int]]:
    """The lines as a parser gets them, and where each starts and the last ends."""
    encoded = [trees.encode(_normalized(line)) + b"\n" for line in lines]
    return b"".join(encoded), list(accumulate(map(len, encoded), initial=offset))
