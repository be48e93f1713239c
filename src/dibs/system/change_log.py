"""Which files the latest writers changed in a folder, so that a reader need not look at all the others.

Each entry leads from one signature of the folder to the next. A writer that keeps no log, such as the Go tool
or a person, breaks that chain, and readers then look at every file. So deleting the log changes nothing.
"""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from dibs.system import files
from dibs.system.files import Json, Signature

_ENTRIES_KEPT = 32
_NAMES_PER_ENTRY = 100
_BACKDATING_NS = 1_000_000_000


@contextmanager
def recording(folder: str, log_file: str, names: Collection[str]) -> Iterator[None]:
    """Log that the block writes or removes these files. The caller must keep other writers out meanwhile."""
    before = None
    with suppress(OSError):
        before = files.signature(os.stat(folder))
    yield
    with suppress(OSError):
        if before and len(names) <= _NAMES_PER_ENTRY and (after := _backdate(folder)):
            entries = [*_entries(log_file), {"before": before, "after": after, "names": list(names)}]
            files.write_record(log_file, {"v": 1, "entries": entries[-_ENTRIES_KEPT:]})


def names_changed(log_file: str, earlier: Signature, current: Signature) -> set[str] | None:
    """The files that changed between two signatures of the folder. None if the log does not tell."""
    names: set[str] = set()
    for entry in reversed(_entries(log_file)):
        if entry.get("after") == current and isinstance(entry.get("names"), list):
            names.update(map(str, entry["names"]))
            current = entry.get("before", [])
            if current == earlier:
                return names
    return None


def is_backdated(stat: os.stat_result) -> bool:
    """Whether a logging writer was the last in the folder, so that any further write will change its signature."""
    return stat.st_ctime_ns - stat.st_mtime_ns > _BACKDATING_NS // 2 and bool(
        stat.st_mtime_ns % 1_000_000_000
    )


def _backdate(folder: str) -> Signature | None:
    """Give the folder a modification time that no later write can have, and return its new signature.

    File times come from a coarse clock, so otherwise a write in the same tick would leave the folder looking
    unchanged. Returns None on a file system that rounds times, where two writers could choose the same one.
    """
    stamp = (time.time_ns() - _BACKDATING_NS) // 200 * 200 + 100  # Windows counts in steps of 100
    os.utime(folder, ns=(stamp, stamp))
    stat = os.stat(folder)
    if stat.st_mtime_ns == stamp:
        return files.signature(stat)
    os.utime(folder)
    return None


def _entries(log_file: str) -> list[Json]:
    entries = (files.decode_record(files.read_if_possible(log_file) or b"") or {}).get("entries")
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
