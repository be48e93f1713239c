"""File contents, each stored once under ``history/objects`` and known by the id that git would give it.

An object's first line says how the rest is stored: ``raw``, ``zstd``, or ``delta BASE`` for zstd with another
object as its dictionary. A base is never a delta itself, so any content is two reads away at most. Writing
needs no lock, since the same id always stands for the same bytes.
"""

import hashlib
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from types import ModuleType
from typing import BinaryIO

from dibs import limits
from dibs.system import files, sharing
from dibs.system.interpreter import load_site_packages

_RAW = b"raw\n"
_WORTH_COMPRESSING = 8 * limits.KB  # a smaller file takes a disk block or two either way
_SHORTEST_BASE = 8  # zstd takes no shorter dictionary
_WINDOW_LOG = 24  # 16 MB, which reaches from the end of any kept file back to the start of its base


def content_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def id_of_file(file: str) -> str:
    """The id of a regular file's content, which is read in pieces."""
    with open(file, "rb") as stream:
        digest = _digest_for(os.fstat(stream.fileno()).st_size)
        return hashlib.file_digest(stream, lambda: digest).hexdigest()


def put(state: str, content: str, data: bytes, like: str = "", *, private: bool = False) -> bool:
    """Store ``data`` under its id. ``like`` is a content that may resemble it. False if it cannot be stored.

    A ``private`` content is kept from the other users who share the repository, until a file of theirs has it too.
    """
    try:
        is_new = not has(state, content)
        if is_new or (not private and is_private(state, content)):
            encoded = _encoded(state, data, like if is_new else "")  # a stored one may be a base
            _write(state, content, [encoded], private=private)
    except OSError:
        return False
    return True


def put_file(state: str, content: str, file: str, *, private: bool) -> bool:
    """Store a regular file of any size under its id. False if it no longer has that content. Raises OSError."""
    if has(state, content):
        return True
    with open(file, "rb") as stream, suppress(ValueError):
        size = os.fstat(stream.fileno()).st_size
        pieces = _checked(stream, size, content)
        if size > limits.HISTORY_FILE_BYTES:
            _write(state, content, chain([_RAW], pieces), private=private)
        else:
            _write(state, content, [_encoded(state, b"".join(pieces), "")], private=private)
        return True
    return False


def has(state: str, content: str) -> bool:
    return content.isalnum() and os.access(_file(state, content), os.F_OK)


def is_private(state: str, *contents: str) -> bool:
    """Whether any of them was stored as ``private``. So is whatever is derived from it."""
    return any(content.isalnum() and sharing.is_unshared(_file(state, content)) for content in contents)


def is_private_file(state: str, file: str, root: str) -> bool:
    """Whether some of the users who share the repository may not read this file of the worktree at ``root``."""
    return sharing.is_kept_from_writers(os.path.join(state, "history"), file, root)


def read(state: str, content: str) -> bytes | None:
    """A content's bytes; None if it is not stored, or is another user's. A passing error, such as EMFILE, is raised.

    An object that was read to its end and is damaged is removed, so that it can be stored afresh.
    """
    try:
        stored = files.read_bytes(_file(state, content)) if content.isalnum() else None
        if stored is None:
            return None
        data = stored if _is_format_1(content) else _decoded(state, stored)
    except PermissionError:
        return None
    if data is not None and content == (_checksums(data) if _is_format_1(content) else content_id(data)):
        return data
    remove(state, content)
    return None


def read_in_pieces(state: str, content: str) -> Iterator[bytes]:
    """Like ``read``, for a content of any size. Raises ValueError, at the end, if it is damaged or gone."""
    if (size := size_of(state, content) - len(_RAW)) > limits.HISTORY_FILE_BYTES:
        with open(_file(state, content), "rb") as stream:
            if stream.read(len(_RAW)) == _RAW:
                yield from _checked(stream, size, content)
                return
    if (data := read(state, content)) is None:
        raise ValueError(content)
    yield data


def remove(state: str, content: str) -> None:
    with suppress(OSError):
        files.remove(_file(state, content))


def listing(state: str) -> Iterator[str]:
    """The id of every stored object."""
    for folder in ("objects", "blobs"):
        with suppress(OSError), os.scandir(os.path.join(state, "history", folder)) as entries:
            yield from (entry.name for entry in entries if entry.name.isalnum())


def remove_drafts(state: str, now: float) -> None:
    """Remove what killed writers have left half written."""
    for folder in ("history", os.path.join("history", "objects")):
        files.remove_stale(os.path.join(state, folder), now)


def stored_at(state: str, content: str) -> float:
    with suppress(OSError):
        return os.path.getmtime(_file(state, content))
    return 0.0


def base_of(state: str, content: str) -> str:
    """The object that this one is a delta of; empty if it stands alone."""
    if not content.isalnum() or _is_format_1(content):
        return ""
    with suppress(FileNotFoundError, NotADirectoryError), open(_file(state, content), "rb") as file:
        return _base_in(file.readline(64))
    return ""


def size_of(state: str, content: str) -> int:
    """The bytes that it takes as stored."""
    with suppress(OSError):
        return os.path.getsize(_file(state, content))
    return 0


def _write(state: str, content: str, pieces: Iterable[bytes], *, private: bool) -> None:
    if not os.path.isdir(os.path.join(state, "history", "objects")):
        for folder in ("history", "history/objects"):
            files.make_folder(os.path.join(state, folder), 0o700)
    files.write_in_pieces(_file(state, content), pieces, files.PRIVATE, shared=not private)


def _digest_for(size: int) -> "hashlib._Hash":
    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


def _checked(stream: BinaryIO, size: int, content: str) -> Iterator[bytes]:
    """The rest of the stream in pieces. Raises ValueError after the last if they are not that content."""
    digest = _digest_for(size)
    while piece := stream.read(limits.MB):
        digest.update(piece)
        yield piece
    if digest.hexdigest() != content:
        raise ValueError(content)


def _encoded(state: str, data: bytes, like: str) -> bytes:
    if len(data) < _WORTH_COMPRESSING:
        return _RAW + data
    base = base_of(state, like) or like
    earlier = None if _is_format_1(base) or is_private(state, base) else read(state, base)
    if earlier and len(earlier) >= _SHORTEST_BASE:
        delta = _compressed(data, earlier)
        # A content that has drifted far from its base becomes a base itself.
        if 2 * len(delta) < size_of(state, base):
            return b"delta %b\n%b" % (base.encode(), delta)
    return b"zstd\n" + _compressed(data, None)


def _compressed(data: bytes, base: bytes | None) -> bytes:
    zstd = _zstd()
    if base is None:
        return bytes(zstd.compress(data))
    far = {
        zstd.CompressionParameter.window_log: _WINDOW_LOG,
        zstd.CompressionParameter.enable_long_distance_matching: 1,
    }
    return bytes(zstd.compress(data, options=far, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix))


def _decoded(state: str, stored: bytes) -> bytes | None:
    header, _, body = stored.partition(b"\n")
    if header == b"raw":
        return body
    zstd, base = _zstd(), _base_in(header)
    try:
        earlier = read(state, base) if base and not base_of(state, base) else None
        dictionary = zstd.ZstdDict(earlier, is_raw=True).as_prefix if earlier else None
        return bytes(zstd.decompress(body, zstd_dict=dictionary))
    except (zstd.ZstdError, ValueError) as error:
        if "not enough memory" in str(error):  # which says nothing about the object
            raise MemoryError from error
        return None


def _base_in(header: bytes) -> str:
    return header[6:].strip().decode(errors="replace") if header.startswith(b"delta ") else ""


def _zstd() -> ModuleType:
    load_site_packages()
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _is_format_1(content: str) -> bool:
    """Whether this id is of format 1, which stored plain bytes under ``history/blobs`` by a shorter id."""
    return len(content) < 40


def _checksums(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}{zlib.adler32(data):08x}{len(data):x}"


def _file(state: str, content: str) -> str:
    return os.path.join(state, "history", "blobs" if _is_format_1(content) else "objects", content)
