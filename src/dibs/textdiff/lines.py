"""A file's bytes as lines of text, and those lines as the very same bytes again."""

import codecs
import io
from collections.abc import Sequence

from dibs import limits
from dibs.textdiff import line_ends
from dibs.textdiff.line_ends import CRLF, LF

_WHOLE = "\0whole file "  # starts no line of text, since a file with a NUL at its start is binary


def encoding_of(data: bytes) -> str:
    """UTF-16 where a byte order mark says so. Bytes that are not UTF-8 are carried through as they are."""
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    return "utf-8" if len(data) % 2 else marks.get(data[:2], "utf-8")


def decode(data: bytes) -> str | None:
    """The file's text, or None for a binary file."""
    encoding = encoding_of(data)
    text = data.decode(encoding, _errors(encoding))
    return None if "\0" in text[:8000] else text


def of(data: bytes) -> list[str] | None:
    """A content's lines. None if it is binary, or too large to compare line by line."""
    if len(data) > limits.HISTORY_FILE_BYTES or data.count(b"\n") > limits.LINES_PER_FILE:
        return None
    return None if (text := decode(data)) is None else split(text)


def split(text: str) -> list[str]:
    """Each line keeps its line end. As in git, only a line feed ends a line."""
    return io.StringIO(text, newline="\n").readlines()


def join(lines: Sequence[str], encoding: str = "utf-8") -> bytes:
    """A line that was once last in its file, and is no longer, gets the line end that it lacked."""
    ending = CRLF if CRLF in map(line_ends.first, lines[:2]) else LF
    ended = [line if line.endswith("\n") else line + ending for line in lines[:-1]]
    return "".join([*ended, *lines[-1:]]).encode(encoding, _errors(encoding))


def whole(content_id: str) -> list[str]:
    """The one line that stands for all of a binary or oversized file."""
    return [_WHOLE + content_id]


def whole_content_id(line: str) -> str:
    """The content that this line stands for; empty if it is a line of text."""
    return line.removeprefix(_WHOLE) if line.startswith(_WHOLE) else ""


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"
