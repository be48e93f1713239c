"""The journal as ``journal.jsonl``, rotated into ``journal.1.jsonl`` (newer) and so on."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from dibs import limits
from dibs.system import files
from dibs.system.files import Json

Cursor = tuple[int, int]  # the inode, which follows a file through rotation, and an offset


def append(folder: str, events: list[Json]) -> None:
    """Add events to the journal, and rotate a full file. The caller must hold the store's lock."""
    names = _names(folder)
    if files.append_lines(names[0], events, 0o666) > limits.JOURNAL_FILE_BYTES:
        for newer, older in reversed(list(pairwise(names))):
            with suppress(FileNotFoundError):
                files.replace(newer, older)


def read(folder: str, cursor: Cursor | None) -> tuple[Iterator[Json], Cursor | None]:
    chunks: dict[int, bytes] = {}
    end = None
    for name in _names(folder):
        with suppress(FileNotFoundError, NotADirectoryError), open(name, "rb") as file:
            inode = os.fstat(file.fileno()).st_ino
            start = cursor[1] if cursor and cursor[0] == inode else 0
            file.seek(start)
            data = file.read()
            if files.decode_record(data[data.rfind(b"\n") + 1 :]) is None:
                data = data[: data.rfind(b"\n") + 1]  # the rest is still being written
            chunks.setdefault(inode, data)
            end = end or (inode, start + len(data))
            if cursor and cursor[0] == inode:
                break
    lines = (line for data in chunks.values() for line in reversed(data.splitlines()))
    return filter(None, map(files.decode_record, lines)), end


def _names(folder: str) -> list[str]:
    numbers = ["", *(f".{number}" for number in range(1, limits.JOURNAL_FILES))]
    return [os.path.join(folder, f"journal{number}.jsonl") for number in numbers]
