"""LF and CRLF. As in git, a carriage return ends no line by itself."""

from collections.abc import Sequence
from typing import AnyStr

LF, CRLF = "\n", "\r\n"


def first(text: str | bytes) -> str:
    """How the first line ends. Empty if there is no whole line."""
    at = text.find(LF) if isinstance(text, str) else text.find(b"\n")
    if at < 0:
        return ""
    return CRLF if at and text[at - 1 : at] in ("\r", b"\r") else LF


def of_lines(lines: Sequence[str]) -> str:
    return first(lines[0]) if lines else ""


def converted(text: AnyStr, ending: str) -> AnyStr:
    """The text with this ending on every whole line."""
    if isinstance(text, str):
        return text.replace(CRLF, LF).replace(LF, ending)
    return text.replace(b"\r\n", b"\n").replace(b"\n", ending.encode())


def are_mixed(data: bytes) -> bool:
    return 0 < data.count(b"\r\n") < data.count(b"\n")


def stripped(line: str) -> str:
    return line.rstrip(CRLF)
