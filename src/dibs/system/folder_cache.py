"""Every file of a folder, parsed, without parsing them all on every hook.

The files are the truth. What is remembered here, in memory and in a cache file, is checked
against their signatures before use, and deleting it changes nothing.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dibs.system import files
from dibs.system.files import Json, Signature

_FORMAT = 1
_WORTH_A_FILE = 32
_FOLDERS_REMEMBERED = 256


@dataclass(frozen=True)
class _Scan:
    folder: Signature | None  # None while the folder or a file in it is too fresh to trust
    signatures: dict[str, Signature]
    records: dict[str, Json]


_scans: dict[str, _Scan] = {}


def scan(
    folder: str,
    suffix: str,
    parse: Callable[[str], Json | None],
    cache_file: str | None = None,
    *,
    trust_folder: bool = False,
    worth_a_file: int = _WORTH_A_FILE,
) -> dict[str, Json]:
    """Map each file's stem to ``parse(path)``, leaving out None. Do not change the result.

    ``trust_folder`` skips the files while the folder itself is unchanged. That notices every
    creation, removal and atomic replacement, but not a file edited in place. ``worth_a_file`` is
    the number of records from which the cache file is written.
    """
    now = time.time()
    try:
        stat = os.stat(folder)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    known = _scans.get(folder) or _load(cache_file)
    if trust_folder and known.folder == files.signature(stat):
        fresh = known
    else:
        fresh = _rescan(folder, suffix, parse, known, stat, now)
        # A long-lived process leaves the file to those who need it.
        if cache_file and folder not in _scans and len(fresh.records) >= worth_a_file and fresh != known:
            with suppress(OSError):
                files.write_record(cache_file, {"v": _FORMAT, **vars(fresh)})
    if len(_scans) >= _FOLDERS_REMEMBERED:
        _scans.clear()
    _scans[folder] = fresh
    return fresh.records


def _rescan(
    folder: str,
    suffix: str,
    parse: Callable[[str], Json | None],
    known: _Scan,
    own: os.stat_result,
    now: float,
) -> _Scan:
    signatures: dict[str, Signature] = {}
    records: dict[str, Json] = {}
    trusted = files.settled(own, now)
    try:
        names = [name for name in os.listdir(folder) if name.endswith(suffix)]
    except (FileNotFoundError, NotADirectoryError):
        names = []
    for name in names:
        key, path = name.removesuffix(suffix), f"{folder}{os.sep}{name}"
        try:
            stat = os.stat(path)
            current = files.signature(stat)
            record = known.records.get(key) if known.signatures.get(key) == current else parse(path)
        except OSError:  # removed meanwhile, or unreadable: that costs this file alone
            continue
        if files.settled(stat, now):
            signatures[key] = current
        else:
            trusted = False
        if record is not None:
            records[key] = record
    return _Scan(files.signature(own) if trusted else None, signatures, records)


def _load(cache_file: str | None) -> _Scan:
    saved: Any = files.read_record(cache_file) if cache_file else None
    with suppress(TypeError, KeyError, AttributeError):
        sound = all(isinstance(record, dict) for record in saved["records"].values())
        if saved["v"] == _FORMAT and sound and isinstance(saved["signatures"], dict):
            return _Scan(saved["folder"], saved["signatures"], saved["records"])
    return _Scan(None, {}, {})
