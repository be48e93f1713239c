"""Special characters in a word, as both the shell and its built-in commands read them."""

import re

from dibs.shell.scope import UNKNOWN

# Separates the items of an array, and the fields of a word. No argument can contain it.
SEPARATOR = "\0"


_ESCAPE = re.compile(r"(?s)\\(x[0-7][0-9a-fA-F]|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"'}


def unescape(escaped: str) -> str:
    """The common escapes of ``$'...'`` and ``printf``. The others are unknown."""

    def character(escape: re.Match[str]) -> str:
        name = escape[1]
        return chr(int(name[1:], 16)) if len(name) == 3 and name != "x00" else _ESCAPED.get(name, UNKNOWN)

    return _ESCAPE.sub(character, escaped)
