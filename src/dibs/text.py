"""Making other people's text safe to show in a terminal or a prompt."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence

# Joiners are invisible, yet part of how Persian, Indic scripts and emoji are spelled.
_JOINERS = "\u200c\u200d"


def printable(text: str) -> str:
    """One line without control characters or direction overrides. A byte that was no text leaves a mark."""
    if text.isprintable():
        return text
    text = re.sub(r"[\udc80-\udcff]", "\ufffd", text)
    return "".join(c if c.isprintable() or c in _JOINERS else " " if c.isspace() else "" for c in text)


def printable_lines(text: str) -> str:
    """Like ``printable``, keeping line breaks and indentation."""
    return "\n".join(printable(line.expandtabs(4)) for line in text.splitlines())


def clip(text: str, length: int) -> str:
    shown = printable(text[: length + 1])
    return shown[: length - 1] + "…" if len(text) > length else shown


def quoted(text: str, length: int = 200) -> str:
    """Someone else's words: capped, on one line, in quotes that they cannot close."""
    return '"' + clip(text, length).replace('"', "'") + '"'


def shell_word(text: str) -> str:
    """One word of a command that is offered as advice. It is printable, yet a shell reads it as exactly this text."""
    if printable(text) == text:
        return shlex.quote(text)
    spelled = (
        c if c.isprintable() and c not in "'\\" else "".join(f"\\{byte:03o}" for byte in os.fsencode(c))
        for c in text
    )
    return f"$'{''.join(spelled)}'"


def without_passwords(text: str) -> str:
    """Masks database URLs and ``password=`` values, in a command that is about to be kept or shown."""
    if "postgres" not in text and "password" not in text.lower():
        return text  # nearly always, which spares a hook the compiling
    return re.sub(r"""(?i)(postgres\S{0,16}://|password *= *)(\\?'[^']*'|"[^"]*"|[^\s"']+)""", r"\1***", text)


def without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[\d;]*[mK]", "", output) if "\x1b" in output else output


def listing(items: Iterable[str], most: int = 5) -> str:
    """The items as ``a, b, c and 4 more``."""
    names = list(items)
    shown = ", ".join(clip(name, 200) for name in names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def capped(rows: Sequence[str], most: int) -> list[str]:
    """The first rows of an indented list, and then one that says how many more there are."""
    return [*rows[:most], f"  and {len(rows) - most} more"] if len(rows) > most else list(rows)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """The cells in columns, without those that are empty in every row."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width).rstrip()
        for row in rows
    ]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
