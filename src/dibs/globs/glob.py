"""Doublestar patterns: ``*``, ``**``, ``?``, ``[a-z]``, ``[!a]``, ``{a,b}`` and ``\\`` escapes.

A pattern parses into alternatives (its braces expanded), each a tuple of segments. As in other
doublestar libraries, ``a/**`` matches ``a`` itself, and ``*`` matches a leading dot.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from dibs import limits
from dibs.errors import DibsError


@dataclass(frozen=True)
class CharSet:
    """A class of characters, such as ``[a-z]`` or ``[!a]``."""

    ranges: tuple[tuple[str, str], ...]
    negated: bool

    def has(self, char: str) -> bool:
        return any(low <= char <= high for low, high in self.ranges) != self.negated


ANY = CharSet((), negated=True)

# At both levels None stands for "any run": ``*`` among tokens, ``**`` among segments.
Token = str | CharSet | None
Name = tuple[Token, ...]
Segments = tuple[Name | None, ...]

_SPECIAL = re.compile(r"[*?\[\]{}\\]")
_LEXEME = r"(?s)\\.|\[[!^]?+(?:\\.|[^\]\\/])++\]|."
_Item = TypeVar("_Item")


class BadPattern(DibsError):
    def __init__(self, pattern: str, fault: str) -> None:
        super().__init__(f"the pattern {pattern[:80]!r} {fault}")


def escape(path: str) -> str:
    """The pattern that matches exactly this path."""
    return _SPECIAL.sub(r"\\\g<0>", path)


def escape_brackets(pattern: str) -> str:
    """Read ``[id]`` as a name, as web frameworks do, and the rest still as a pattern."""
    return re.sub(
        r"(?s)\\.|[\[\]]", lambda found: found[0] if len(found[0]) > 1 else "\\" + found[0], pattern
    )


def is_valid(pattern: str) -> bool:
    try:
        return not any(char in pattern for char in "[{\\") or bool(parse(pattern))
    except BadPattern:
        return False


def literal_start(pattern: str) -> str:
    """The leading characters that stand for themselves. Cheap: nothing is parsed."""
    special = _SPECIAL.search(pattern)
    return pattern[: special.start()] if special else pattern


def literal_path(pattern: str) -> str:
    """The file that a pattern names, or else the folder in which its wildcards start; empty for the root."""
    start = literal_start(pattern)
    return start if start == pattern else start.rpartition("/")[0]


def literal_end(pattern: str) -> str:
    return pattern[max(map(pattern.rfind, "*?]}/\\")) + 1 :]


def could_meet(pattern: str, start: str) -> bool:
    """A quick test that is False only if the pattern matches no path that begins with ``start``."""
    own = literal_start(pattern).rstrip("/")
    return start.startswith(own) or own.startswith(start)


def could_match(pattern: str, path: str) -> bool:
    """A quick test that is False only if the path lacks some literal text of the pattern."""
    if not could_meet(pattern, path) or not path.endswith(literal_end(pattern)):
        return False
    plain = pattern.partition("{")[0].partition("[")[0].partition("\\")[0]
    return all(run in path for run in plain.replace("*", "/").replace("?", "/").split("/"))


@lru_cache(maxsize=4096)
def parse(pattern: str) -> tuple[Segments, ...]:
    lexemes = re.findall(_LEXEME, pattern) if _SPECIAL.search(pattern) else list(pattern)
    if "[" in lexemes:
        raise BadPattern(pattern, "has a [ that is never closed; write \\[ for the character itself")
    if "\\" in lexemes:
        raise BadPattern(pattern, "ends in a backslash; write \\\\ for the character itself")
    return tuple(dict.fromkeys(_segments(spelling) for spelling in _expand_braces(pattern, lexemes)))


def matches(pattern: str, path: str) -> bool:
    if not could_match(pattern, path):
        return False
    names = path.split("/")
    return any(_fits(segments, names, _name_fits) for segments in parse(pattern))


def covers(patterns: Iterable[str], path: str) -> bool:
    """Whether one of a setting's patterns matches the path. One that names a folder covers all that is in it."""
    return any(matches(f"{pattern.strip('/')}/**", path) for pattern in patterns)


def spellings(pattern: str) -> list[str]:
    """The plain paths among the alternatives that a pattern's braces make."""
    names = ([literal(name) for name in segments] for segments in parse(pattern))
    return ["/".join(filter(None, path)) for path in names if None not in path]


def literal(name: Name | None) -> str | None:
    chars = [token for token in name or () if isinstance(token, str)]
    return "".join(chars) if name and len(chars) == len(name) else None


def token_fits(token: str | CharSet, char: str) -> bool:
    return token == char if isinstance(token, str) else token.has(char)


def _name_fits(tokens: Name, name: str) -> bool:
    return _fits(tokens, name, token_fits)


def _fits(items: Sequence[_Item | None], parts: Sequence[str], fit: Callable[[_Item, str], bool]) -> bool:
    """Wildcard matching that retries only from the latest run, so it cannot go exponential."""
    at = taken = 0
    retry: tuple[int, int] | None = None
    while taken < len(parts):
        if at < len(items):
            item = items[at]
            if item is None:
                at += 1
                retry = (at, taken)
                continue
            if fit(item, parts[taken]):
                at, taken = at + 1, taken + 1
                continue
        if retry is None:
            return False
        at, taken = retry = (retry[0], retry[1] + 1)
    return all(item is None for item in items[at:])


def _expand_braces(pattern: str, lexemes: list[str]) -> list[list[str]]:
    current: list[list[str]] = [[]]
    # For each open brace: the spellings before it, and its finished alternatives.
    opened: list[tuple[list[list[str]], list[list[str]]]] = []
    for lexeme in lexemes:
        if lexeme == "{":
            opened.append((current, []))
            current = [[]]
        elif lexeme == "," and opened:
            opened[-1][1].extend(current)
            current = [[]]
        elif lexeme == "}" and opened:
            heads, tails = opened.pop()
            tails += current
            if len(heads) * len(tails) > limits.BRACE_EXPANSIONS:
                raise BadPattern(pattern, f"has over {limits.BRACE_EXPANSIONS} alternatives; use * instead")
            current = [head + tail for head in heads for tail in tails]
        else:
            for spelling in current:
                spelling.append(lexeme)
    if opened:
        raise BadPattern(pattern, "has a { that is never closed; write \\{ for the character itself")
    return current


def _segments(lexemes: list[str]) -> Segments:
    names: list[list[str]] = [[]]
    for lexeme in lexemes:
        if lexeme in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(lexeme)
    return tuple(None if name == ["*", "*"] else tuple(map(_token, name)) for name in names if name)


def _token(lexeme: str) -> Token:
    if lexeme == "*":
        return None
    if lexeme == "?":
        return ANY
    if lexeme[0] != "[":
        return lexeme[-1]
    negated = lexeme[1] in "!^"
    spans = re.findall(r"(?s)(\\.|.)(?:-(\\.|.))?", lexeme[1 + negated : -1])
    return CharSet(tuple((low[-1], (high or low)[-1]) for low, high in spans), negated)
