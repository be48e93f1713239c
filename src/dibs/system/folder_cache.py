"""The names and the parsed contents of a folder's files, read again only when they have changed.

The files are the truth. What is remembered here, in memory and in a cache file, is checked
against their signatures before use, and deleting it changes nothing.
"""

import os
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dibs.system import change_log, files, freshness
from dibs.system.files import Signature
from dibs.system.versioned import NO_RECORDS, Record, Records

Parse = Callable[[str], Record | None]  # from a file's path to its record; None if it holds none

_FORMAT = 1
_WORTH_A_FILE = 32
_FOLDERS_REMEMBERED = 256
_TRUST_SECONDS = 60.0  # after which every file is looked at again, in case one was edited in place


@dataclass(frozen=True)
class _Scan:
    """What was found in a folder the last time that it was read."""

    folder: Signature | None  # None while the folder could change and keep its signature
    parsed: dict[str, tuple[Signature, Any]]  # by stem; each holds while its file has that signature
    records: Records[Any]
    at: float  # when every file was last looked at


# Threads need no lock for these: each value is valid by itself, so a race costs only some repeated work.
_scans: dict[tuple[str, Hashable], _Scan] = {}
_listings: dict[str, tuple[Hashable, list[str]]] = {}


def stems(folder: str, suffix: str) -> list[str]:
    """The sorted names of the files that end in ``suffix``, without it. Do not change the result."""
    version, known = freshness.version(folder), _listings.get(folder)
    if not known or known[0] != version:
        if len(_listings) >= _FOLDERS_REMEMBERED:
            _listings.clear()
        known = _listings[folder] = version, sorted(_list(folder, suffix))
    return known[1]


def names(folder: str) -> list[str]:
    """The sorted names in a folder, as they are spelled now. Do not change the result.

    A disk that keeps whole seconds, as exFAT does, may leave a folder's times alone at a rename, so it is always read.
    """
    return stems(folder, "") if os.stat(folder).st_mtime_ns % 1_000_000_000 else sorted(_list(folder, ""))


def scan(
    folder: str,
    suffix: str,
    parse: Parse[Record],
    cache_file: str | None = None,
    *,
    trust_folder: bool = False,
    log_file: str | None = None,
    worth_a_file: int = _WORTH_A_FILE,
    variant: Hashable = None,
) -> Records[Record]:
    """Map each file's stem to ``parse(path)``, leaving out None.

    ``trust_folder`` skips the files while the folder itself is unchanged, and reads only those that the
    ``change_log`` in ``log_file`` names when it has changed. That notices every creation, removal and atomic
    replacement at once, and a file edited in place within a minute. ``worth_a_file`` is the number of records
    from which the cache file is written, and they must be JSON objects for that. ``variant`` tells apart several
    ways to parse one folder.
    """
    now = time.time()
    try:
        stat = os.stat(folder)
    except (FileNotFoundError, NotADirectoryError):
        return NO_RECORDS
    key = folder, variant
    known, signature = _scans.get(key) or _load(cache_file, now), files.signature(stat)
    trusted = known.folder if trust_folder and abs(now - known.at) < _TRUST_SECONDS else None
    if trusted == signature:
        fresh = known
    elif trusted and log_file and (logged := change_log.names_changed(log_file, trusted, signature)):
        changes, _ = _read(folder, suffix, parse, logged, known.parsed, known.records, now)
        fresh = replace(known, folder=signature, records=known.records.updated(changes))
    else:
        fresh = _rescan(folder, suffix, parse, known, stat, now)
        # The cache file is for new processes, so one that has run for a while leaves it to them.
        if cache_file and key not in _scans and len(fresh.records) >= worth_a_file and fresh != known:
            _save(cache_file, fresh)
    if len(_scans) >= _FOLDERS_REMEMBERED and key not in _scans:
        _scans.clear()
    _scans[key] = fresh
    return fresh.records


def _rescan(
    folder: str, suffix: str, parse: Parse[Any], known: _Scan, stat: os.stat_result, now: float
) -> _Scan:
    present, parsed = _list(folder, suffix), known.parsed.copy()
    found, half_written = _read(
        folder, suffix, parse, {*present, *parsed, *known.records}, parsed, known.records, now
    )
    can_be_trusted = not half_written and (files.settled(stat, now) or change_log.is_backdated(stat))
    return _Scan(files.signature(stat) if can_be_trusted else None, parsed, known.records.updated(found), now)


def _read(
    folder: str,
    suffix: str,
    parse: Parse[Any],
    wanted: Iterable[str],
    parsed: dict[str, tuple[Signature, Any]],
    earlier: Records[Any],
    now: float,
) -> tuple[dict[str, Any], bool]:
    """The records with these stems, and whether someone may still be writing one. Brings ``parsed`` up to date."""
    found: dict[str, Any] = {}
    half_written = False
    for stem in sorted(wanted):
        path = f"{folder}{os.sep}{stem}{suffix}"
        try:
            stat = os.stat(path)
            signature, known = files.signature(stat), parsed.get(stem)
            if known and known[0] == signature:
                found[stem] = known[1]
                continue
            record = parse(path)
            # A file is parsed again once its times have settled, and one copy of its record is enough.
            record = found[stem] = earlier.get(stem) if earlier.get(stem) == record else record
        except (OSError, ValueError):  # removed, or unreadable: that costs this file alone
            found[stem] = None
            parsed.pop(stem, None)
            continue
        if files.settled(stat, now):
            parsed[stem] = signature, record
        else:
            half_written |= record is None
    return found, half_written


def _list(folder: str, suffix: str) -> list[str]:
    try:
        return [name.removesuffix(suffix) for name in os.listdir(folder) if name.endswith(suffix)]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _save(cache_file: str, scan: _Scan) -> None:
    current = {
        stem: each[0] for stem, each in scan.parsed.copy().items() if each[1] == scan.records.get(stem)
    }
    with suppress(OSError):
        saved = {"v": _FORMAT, "folder": scan.folder, "signatures": current, "records": scan.records}
        files.write_record(cache_file, saved)


def _load(cache_file: str | None, now: float) -> _Scan:
    saved: Any = files.read_record(cache_file) if cache_file else None
    with suppress(TypeError, KeyError, AttributeError):
        records = saved["records"]
        if saved["v"] == _FORMAT and all(isinstance(record, dict) for record in records.values()):
            parsed = {stem: (signature, records.get(stem)) for stem, signature in saved["signatures"].items()}
            return _Scan(saved["folder"], parsed, Records(records), now)
    return _Scan(None, {}, NO_RECORDS, now)
