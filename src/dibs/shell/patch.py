"""The ``*** Begin Patch`` envelope, in which several hosts send their edits."""

import re
from dataclasses import replace
from itertools import groupby

from dibs.events import TextReplacement, Write, WriteKind

_HEADER = r"\*\*\* (Add File|Update File|Delete File|Move to):(.*)"


def parse(text: str) -> tuple[Write, ...]:
    """What a patch writes, with paths as they are written in it."""
    writes: list[Write] = []
    for verb, path, body in _sections(text):
        if verb == "Add File":
            writes.append(Write(path, WriteKind.REPLACE, _added(body)))
        elif verb == "Move to":
            writes[-1:] = [replace(each, moved_to=path) for each in writes[-1:]]
            writes.append(Write(path, WriteKind.REPLACE))
        elif verb == "Update File":
            writes.append(Write(path, WriteKind.EDIT, replacements=_replacements(body)))
        else:
            writes.append(Write(path, WriteKind.REMOVE))
    return tuple(write for write in writes if write.path)


def _sections(text: str) -> list[tuple[str, str, list[str]]]:
    sections: list[tuple[str, str, list[str]]] = []
    in_hunks = False
    for line in text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"):
        # A header may be indented, except among hunks, where a leading space marks a line of the file.
        bare = line.rstrip() if in_hunks else line.strip()
        if bare == "*** End Patch":
            break
        if header := re.match(_HEADER, bare):
            sections.append((header[1], header[2].strip(), []))
            in_hunks = header[1] in ("Update File", "Move to")
        elif sections:
            sections[-1][2].append(line)
    return sections


def _replacements(body: list[str]) -> tuple[TextReplacement, ...]:
    """Each hunk with its lines of context, as the text before and the text after."""

    def side(hunk: list[str], sign: str) -> str:
        return "".join(f"{line[1:]}\n" for line in hunk if line[:1] in ("", " ", sign))

    hunks = [
        list(lines) for is_header, lines in groupby(body, lambda line: line[:2] == "@@") if not is_header
    ]
    return tuple(TextReplacement(side(hunk, "-"), side(hunk, "+")) for hunk in hunks)


def _added(body: list[str]) -> str | None:
    """The content of an added file. None if a line lacks its ``+``, since hosts differ on what becomes of it."""
    while body and not body[-1].strip():
        body.pop()
    return "".join(f"{line[1:]}\n" for line in body) if all(line[:1] == "+" for line in body) else None
