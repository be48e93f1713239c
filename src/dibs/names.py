"""Checking the names that users give, and deriving the short ids under which records are filed."""

import unicodedata
import zlib

from dibs import limits
from dibs.errors import DibsError
from dibs.text import printable


def fingerprint(text: str) -> str:
    """Sixteen hex digits that tell names apart.

    This pair of checksums is part of the stored format: actors' keys and labels, worktrees' derived names and
    a team's database locks all come from it, so it must not change. For a file's content, use ``hashlib``.
    """
    data = text.encode("utf-8", "surrogatepass")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


def explicit_name(text: str | None) -> str:
    """A name that a user gave, as it is stored; empty if none was given. Raises DibsError for a bad one."""
    name = (text or "").strip()
    if len(name) > limits.NAME_LENGTH:
        raise DibsError(f"a name has at most {limits.NAME_LENGTH} characters; choose a shorter one")
    if printable(name) != name:
        raise DibsError(f"the name {name!r} has a control character; choose another")
    return unicodedata.normalize("NFC", name)
