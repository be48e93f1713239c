"""Whole-file reads and writes that no reader sees half done."""

import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from dibs.system import sharing

Json = dict[str, Any]

# Says that a file has not been written since: inode, size, and both times.
Signature = list[int]

PRIVATE = 0o600  # for its owner, and for whoever else may write in its folder

_BINARY = getattr(os, "O_BINARY", 0)
_CHUNK = 64 * 1024
_DRAFT = ".tmp-"
_DRAFT_AGE = 600  # seconds after which its writer is surely gone
# Windows refuses to replace or remove a file that is open, or to open one meanwhile. Neither lasts long.
_SHARING_RETRIES = 50 if sys.platform == "win32" else 0


def read_bytes(path: str) -> bytes | None:
    """A file's content, or None if there is no such file."""
    try:
        descriptor = _retrying_if_shared(os.open, path, os.O_RDONLY | _BINARY)
        try:
            chunks = []
            while chunk := os.read(descriptor, _CHUNK):  # half the system calls that ``open`` makes
                chunks.append(chunk)
            return b"".join(chunks)
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def read_if_possible(path: str) -> bytes | None:
    """A file's content, or None if it cannot be read for any reason."""
    try:
        return read_bytes(path)
    except (OSError, ValueError):
        return None


def read_record(path: str) -> Json | None:
    """A JSON object, or None if the file is missing, damaged or another user's private one."""
    try:
        return decode_record(read_bytes(path) or b"")
    except PermissionError:
        return None


def decode_record(data: bytes) -> Json | None:
    try:
        record = json.loads(data) if data else None
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def write_record(path: str, record: Json, mode: int = PRIVATE) -> None:
    write_atomic(path, encode_lines([record]), mode)


def write_atomic(path: str, data: bytes, mode: int = 0o666, *, shared: bool = True) -> None:
    """Replace the file in one step, creating its folders. The umask applies to ``mode``.

    Nothing is synced: this survives a killed process, while a power cut may cost the newest write.
    """
    write_in_pieces(path, [data], mode, shared=shared)


def write_in_pieces(path: str, pieces: Iterable[bytes], mode: int = 0o666, *, shared: bool = True) -> None:
    """Like ``write_atomic``, for a content that need not be in memory all at once."""
    draft = os.path.join(os.path.dirname(path), _DRAFT + os.urandom(6).hex())
    try:
        descriptor = create(draft, os.O_WRONLY | os.O_EXCL, mode, shared=shared)
        try:
            for piece in pieces:
                unwritten = memoryview(piece)
                while unwritten:
                    unwritten = unwritten[os.write(descriptor, unwritten) :]
        finally:
            os.close(descriptor)
        replace(draft, path)
    except BaseException:
        remove(draft)
        raise


def create(path: str, flags: int, mode: int = 0o666, *, shared: bool = True) -> int:
    """Open a file, making it and its folders if need be.

    Whoever may write in its folder may use a new one, unless it is not ``shared``.
    """
    flags |= _BINARY
    if not flags & os.O_EXCL:
        with suppress(FileNotFoundError):
            return os.open(path, flags)
    try:
        descriptor = os.open(path, flags | os.O_CREAT | os.O_EXCL, mode)
    except FileNotFoundError:
        make_folder(os.path.dirname(path))
        return create(path, flags, mode, shared=shared)
    except FileExistsError:  # another process was quicker
        return os.open(path, flags | os.O_CREAT, mode)
    sharing.pass_on_access(os.path.dirname(path), descriptor, shared=shared)
    return descriptor


def make_folder(path: str, mode: int = 0o777) -> None:
    """Make a folder and those above it, unless it is there. Whoever may write in its parent may write in it."""
    parent = os.path.dirname(path)
    if parent != path and parent and not os.path.lexists(parent):
        make_folder(parent)
    try:
        os.mkdir(path, mode)
    except OSError:
        if not os.path.isdir(path):
            raise
    else:
        sharing.pass_on_access(parent, path)


def replace(source: str, target: str) -> None:
    _retrying_if_shared(os.replace, source, target)


def remove(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        _retrying_if_shared(os.unlink, path)


def _retrying_if_shared(use: Callable[..., Any], *arguments: object) -> Any:
    for _ in range(_SHARING_RETRIES):
        with suppress(PermissionError):
            return use(*arguments)
        time.sleep(0.005)
    return use(*arguments)


def remove_stale(folder: str, now: float, age: float = float("inf")) -> None:
    """Remove the records not written for ``age`` seconds, and the drafts of killed writers."""
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                is_draft = entry.name.startswith(_DRAFT)
                limit = _DRAFT_AGE if is_draft else age
                if (is_draft or entry.name.endswith(".json")) and now - entry.stat().st_mtime > limit:
                    os.unlink(entry.path)


def remove_drafts(folder: str, before: float) -> None:
    """Remove the drafts that were last written before then, however young."""
    remove_stale(folder, before + _DRAFT_AGE)


def append_lines(path: str, records: list[Json], mode: int = PRIVATE) -> int:
    """Add to a JSONL file and return its new size. A line torn by a crash stays a line of its own."""
    data = encode_lines(records)
    with open(create(path, os.O_RDWR | os.O_APPEND, mode), "rb+", buffering=0) as file:
        if size := file.seek(0, os.SEEK_END):
            file.seek(size - 1)
            if file.read(1) != b"\n":
                data = b"\n" + data
        return size + file.write(data)


def encode_lines(records: Iterable[Json]) -> bytes:
    return "".join([f"{json.dumps(record)}\n" for record in records]).encode()


def decode_lines(data: bytes) -> Iterator[Json]:
    """One at a time, since a long list takes ten times its size as JSON objects."""
    return (record for line in io.BytesIO(data) if (record := decode_record(line)) is not None)


def signature(stat: os.stat_result) -> Signature:
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def changed_at(stat: os.stat_result, platform: str = sys.platform) -> float:
    """When a file last changed, counting a copy or a move onto it, which keep the modification time.

    Where the disk rounds times down to one or two seconds, this is the latest that it may have been.
    """
    at = max(stat.st_mtime, stat.st_ctime) if platform == "win32" else stat.st_ctime
    return at if at % 1 else at + 2 - at % 2


def settled(stat: os.stat_result, now: float) -> bool:
    """Whether a further write is sure to change the signature.

    File times come from a coarse clock, so two writes in one tick look alike.
    """
    tick = 0.02 if stat.st_mtime_ns % 1_000_000_000 else 2.0
    return abs(now - max(stat.st_mtime, stat.st_ctime)) > tick
