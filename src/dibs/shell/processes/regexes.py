"""The patterns of ``pkill``, ``grep`` and PowerShell as Python's regular expressions."""

import re
from collections.abc import Iterable
from fnmatch import translate

_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|.", re.DOTALL)
_REPEATED_CHOICE = re.compile(r"[*+}|][^()]*\)+[*+{]")
_MOST_WILDCARDS = 4


class Unforeseeable(Exception):
    """Only running the command would tell which processes it means."""


def from_posix(pattern: str, *, basic: bool = False) -> str:
    """An extended expression, or a basic one, in which groups and alternatives need a backslash."""
    tokens = [_respelled(token, basic) for token in _TOKEN.findall(pattern)]
    return checked("".join(tokens))


def checked(expression: str) -> str:
    """The expression, if it is valid and cannot keep a hook busy. Unlike POSIX's matcher, Python's backtracks."""
    expression = re.sub(r"^(\.\*)+(?![?+])|(?<!\\)(\.\*)+$", "", expression)
    if _REPEATED_CHOICE.search(expression) or len(re.findall(r"\.[*+]", expression)) > _MOST_WILDCARDS:
        raise Unforeseeable
    try:
        re.compile(f"(?:{expression})")
    except (re.error, OverflowError) as error:
        raise Unforeseeable from error
    return f"(?:{expression})"


def one_of(names: Iterable[str]) -> str:
    return f"^(?:{'|'.join(map(re.escape, names))})$"


def from_wildcards(names: Iterable[str]) -> str:
    """Names of programs as Windows matches them: in any case, and with or without ``.exe``."""
    stems = [name.lower().removesuffix(".exe") for name in names]
    return f"(?i:^(?:{'|'.join(translate(stem + ending) for stem in stems for ending in ('', '.exe'))}))"


def _respelled(token: str, basic: bool) -> str:
    if len(token) > 2:
        inside = re.sub(r"\[:(\w+):\]|[\\\[&~|]", lambda m: _CLASSES.get(m[1], rf"\{m[0]}"), token[1:-1])
        return f"[{inside}]"
    if token in (r"\<", r"\>"):
        return r"\b"
    if basic and token[-1] in "(){}|+?":
        return token[1:] or rf"\{token}"
    return token
