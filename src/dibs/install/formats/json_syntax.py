"""Reading JSON as hosts do. Some allow comments in their settings, and some also a comma after the last item."""

import json
import re
from enum import Flag, auto

from dibs.install.parts import Unexpected
from dibs.system.files import Json

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])", re.DOTALL)


class JsonExtras(Flag):
    """What a host accepts beyond JSON. It ignores a file that has anything else, and so would not run our hooks."""

    NONE = 0
    COMMENTS = auto()
    TRAILING_COMMAS = auto()


def parse(text: str, allowed: JsonExtras = ~JsonExtras.NONE) -> Json:
    """A blank file is an empty object."""
    if JsonExtras.COMMENTS not in allowed and (found := _matches(_COMMENT, text)):
        raise Unexpected(
            f"has a comment on line {_line_at(text, found[0].start())}, which JSON does not allow"
        )
    bare = plain(text) if JsonExtras.TRAILING_COMMAS in allowed else without_comments(text)
    try:
        document = json.loads(bare, object_pairs_hook=_unique) if bare.strip() else {}
    except json.JSONDecodeError as error:
        raise Unexpected(f"is not valid JSON (line {_line_at(text, error.pos)}: {error.msg})") from None
    except (RecursionError, ValueError):
        raise Unexpected("is nested too deeply or has an enormous number") from None
    if not isinstance(document, dict):
        raise Unexpected("does not hold a JSON object")
    return document


def comments_in(text: str) -> list[str]:
    return [match[1] for match in _matches(_COMMENT, text)]


def without_comments(text: str) -> str:
    """The text with spaces in place of its comments, so that everything else keeps its position."""
    return _blanked(_COMMENT, text)


def plain(text: str) -> str:
    """The text with spaces in place of its comments and trailing commas."""
    return _blanked(_TRAILING_COMMA, without_comments(text))


def _matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return [match for match in pattern.finditer(text) if match[1]]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[1]) if match[1] else match[0], text)


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _unique(pairs: list[tuple[str, object]]) -> Json:
    document: Json = {}
    for key, value in pairs:
        if key in document:
            raise Unexpected(f"has the key {key[:80]!r} twice")
        document[key] = value
    return document
