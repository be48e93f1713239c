"""Lines as tokens, leaving out their layout: two texts with the same tokens mean the same.

Layout is only what is sure to keep the meaning in the file's language. The inside of a string is never
layout, nor is the block that a line is indented into. Of a language that is not listed here, only the
width of the spacing and the kind of line end are.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

_LOOK_BACK = 200  # lines read above a place to learn its block and brackets
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
# A formatter that wraps a long expression puts brackets round it after one of these.
_BEFORE_WRAPPING = frozenset(
    ["=", ">", ":", "return", "import", "in", "if", "elif", "while", "assert", "with"]
)
_IN_STRING = re.compile(r"\w+|\s+|.", re.DOTALL)
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)} | {0xFEFF: None}


@dataclass(frozen=True)
class Syntax:
    """What is known of a language, as far as telling layout from meaning needs it."""

    comment: str = ""
    quotes: str = "\"'"
    multiline_quotes: tuple[str, ...] = ()
    free_form: bool = False  # spacing and line breaks between tokens mean nothing
    indented: bool = True  # indentation makes blocks
    either_quote: bool = False  # 'x' and "x" are the same string
    optional_semicolons: bool = False


_PYTHON = Syntax("#", "\"'", ('"""', "'''"), free_form=True, either_quote=True)
_JAVASCRIPT = Syntax("//", "\"'", ("`",), True, indented=False, either_quote=True, optional_semicolons=True)
_BRACES = Syntax("//", "\"'", ('"""', "`"), free_form=True, indented=False)
_PROSE = Syntax("", "`", ("```",), free_form=True)
_EXTENSIONS = {
    _PYTHON: "py pyi bzl",
    _JAVASCRIPT: "js jsx mjs cjs ts tsx mts cts css scss less",
    _BRACES: "c h cc cpp cxx hpp cs dart go java json jsonc kt kts m php proto rs swift zig",
    _PROSE: "md mdx markdown rst",
}


def syntax_of(path: str) -> Syntax:
    extension = os.path.splitext(path)[1][1:].lower()
    return next((syntax for syntax, listed in _EXTENSIONS.items() if extension in listed.split()), Syntax())


def is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] == "_"


@dataclass(frozen=True)
class _State:
    """What is open at the start of a line."""

    quote: str = ""
    brackets: int = 0
    indents: tuple[int, ...] = (0,)


class Tokenizer:
    """Gives the tokens of any lines of one version of a file, each read in its place."""

    def __init__(self, lines: Sequence[str], syntax: Syntax) -> None:
        self._lines, self._syntax = lines, syntax
        self._known = 0, _State()  # the last place asked for, which is usually just above the next

    def tokens(self, span: range) -> list[list[str]]:
        """A list for each line of the span."""
        return self.tokens_in_place_of(span, self._lines[span.start : span.stop])

    def tokens_in_place_of(self, span: range, lines: Sequence[str]) -> list[list[str]]:
        """The tokens that other lines would have, if they stood where the span does."""
        following = self._lines[span.stop : span.stop + 1]  # it may close a bracket
        return _tokenize([*lines, *following], self._state_at(span.start), self._syntax)[0][: len(lines)]

    def _state_at(self, index: int) -> _State:
        start, state = self._known if self._known[0] <= index else (0, _State())
        if index - start > _LOOK_BACK:
            nearby = range(index, index - _LOOK_BACK, -1)
            top = next((at - 1 for at in nearby if self._lines[at - 1][0].isalpha()), nearby[-1])
            start, state = top, _State(self._quote_after(state.quote, "".join(self._lines[start:top])))
        self._known = index, _tokenize(self._lines[start:index], state, self._syntax)[1]
        return self._known[1]

    def _quote_after(self, quote: str, text: str) -> str:
        odd = (each for each in self._syntax.multiline_quotes if (text.count(each) + (each == quote)) % 2)
        return next(odd, "")


def _tokenize(lines: Sequence[str], state: _State, syntax: Syntax) -> tuple[list[list[str]], _State]:
    found: list[list[str]] = []
    quote, brackets, indents = state.quote, state.brackets, state.indents
    previous: list[str] = []  # the tokens of the last line that had any
    wrapping: dict[int, list[str]] = {}  # by depth, the lines that end in a formatter's bracket
    for line in lines:
        starts_statement = not quote and not brackets
        tokens, code, quote = _split_line(line, quote, syntax)
        opened_at = brackets
        brackets = max(0, brackets + _nesting(code) * (syntax.free_form and syntax != _PROSE))
        if tokens and tokens[0] in _CLOSERS and code and syntax.free_form:
            if previous[-1:] == [","]:
                previous.pop()
            if (opening := wrapping.pop(opened_at, None)) and tokens[1:] in ([], [":"], [";"], [","]):
                del opening[-1], tokens[0]
        if syntax.free_form and tokens[-1:] == ["("] and _BEFORE_WRAPPING.intersection(tokens[-2:-1]):
            wrapping[brackets] = tokens
        if tokens and starts_statement and syntax.indented:
            width, depth = len(line.expandtabs()) - len(line.expandtabs().lstrip()), len(indents)
            indents = (*(each for each in indents if each < width), width)
            if syntax != _PROSE or len(indents) != depth:  # a paragraph may be wrapped anywhere
                tokens.insert(0, f"\n{len(indents)}")
        found.append(tokens)
        previous = tokens or previous
    return found, _State(quote, brackets, indents)


def _nesting(code: list[str]) -> int:
    return sum(map(_OPENERS.__contains__, code)) - sum(map(_CLOSERS.__contains__, code))


def _split_line(line: str, quote: str, syntax: Syntax) -> tuple[list[str], list[str], str]:
    """All of a line's tokens, those outside strings and comments, and the quote that it leaves open."""
    text = line.rstrip("\r\n") if line.isascii() else line.rstrip("\r\n").translate(_AS_LATIN_1)
    tokens: list[str] = []
    code: list[str] = []
    text = quote + text if quote else text.lstrip()
    continued, quote = quote, ""
    for match in _pattern(syntax).finditer(text):
        if match["multiline"] if syntax.multiline_quotes else None:
            quote = "" if match["closed"] else match["multiline"]
            opening = [] if continued and not match.start() else [match["multiline"]]
            tokens += [*opening, *_IN_STRING.findall(match["body"]), match["closed"] or "\n"]
        elif match["string"]:
            mark = '"' if syntax.either_quote else match[0][0]
            tokens += [mark, *_IN_STRING.findall(match[0][1:-1]), mark]
        elif match["comment"]:
            tokens += re.findall(r"\w+|\S", match[0])
        elif not match[0].isspace():
            code.append(match[0].lower() if syntax.free_form and match[0][:2] in ("0x", "0X") else match[0])
            tokens.append(code[-1])
        elif not syntax.free_form and match.end() < len(text):
            tokens.append(" ")
    return (
        _without_optional_punctuation(tokens) if syntax.optional_semicolons and code else tokens,
        code,
        quote,
    )


def _without_optional_punctuation(tokens: list[str]) -> list[str]:
    """JavaScript needs no semicolon at the end of a line, nor brackets round an arrow function's one parameter."""
    for at in reversed(range(len(tokens) - 4)):
        if tokens[at] == "(" and tokens[at + 2 : at + 5] == [")", "=", ">"]:
            tokens[at : at + 3] = [tokens[at + 1]]
    return tokens[:-1] if tokens[-1] == ";" else tokens


@cache
def _pattern(syntax: Syntax) -> re.Pattern[str]:
    multiline = "|".join(map(re.escape, syntax.multiline_quotes))
    strings = "|".join(rf"{mark}(?:[^{mark}\\]|\\.)*+{mark}" for mark in syntax.quotes)
    comment = f"{re.escape(syntax.comment)}.*" if syntax.comment else "(?!)"
    long = rf"(?P<multiline>{multiline})(?P<body>(?:\\.|.)*?)(?:(?P<closed>(?P=multiline))|$)|" * bool(
        multiline
    )
    return re.compile(rf"{long}(?P<string>{strings})|(?P<comment>{comment})|\w+|\s+|.", re.DOTALL)
