"""The default store: ``KIND/KEY.json`` files in one folder, changed under a kernel lock.

Each file is replaced in one step, so a killed process leaves every record valid. A transaction
that writes several leases (a handoff) first saves them together, and the next one finishes the job.
"""

import errno
import os
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from dibs import limits
from dibs.errors import StoreUnavailable
from dibs.store import AGENTS, ALERTS, LEASES, NOTES, WAITERS, journal_files, records
from dibs.system import change_log, files, folder_cache, freshness, locking, sharing
from dibs.system.files import Json
from dibs.system.versioned import Record, Records

_POLL = 0.025  # waking costs more than looking, and an idle waiter must stay under 2% of a core


class FileStore:
    record_mode = 0o666  # claims and notes are addressed to whoever can read the repository

    def __init__(
        self, folder: str, kinds: tuple[str, ...] = (LEASES, WAITERS, AGENTS, NOTES, ALERTS)
    ) -> None:
        self.folder = folder
        self.kinds = kinds
        self.lease_log = self.file("cache", "leases-changed")

    def snapshot(self) -> "FileSnapshot":
        return FileSnapshot(self)

    @contextmanager
    def transaction(self) -> Iterator["FileTransaction"]:
        is_callers_turn = False
        try:
            with locking.locked(self.path("lock"), limits.STORE_LOCK_WAIT):
                self._upgrade()
                transaction = FileTransaction(self)
                is_callers_turn = True
                yield transaction
                is_callers_turn = False
                transaction.commit()
        except OSError as error:
            if is_callers_turn:  # then it is no fault of the store's
                raise
            raise self._unavailable(error) from error

    def events(self, cursor: Any = None) -> tuple[Iterator[Json], Any]:
        return journal_files.read(self.folder, cursor)

    def wait(self, revision: Any, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        time.sleep(min(_POLL, max(timeout, 0)))
        while revision == self.revision() and time.monotonic() < deadline:
            time.sleep(_POLL)

    def revision(self) -> freshness.Version:
        """A value that stays equal only while no lease or waiter changes."""
        return freshness.version(self.path(LEASES), self.path(WAITERS))

    def damaged(self) -> list[str]:
        """The files that hold no JSON object. Every reader passes over them."""
        view = self.snapshot()
        return [
            self.file(kind, key) for kind in self.kinds for key in view.keys(kind) if not view.get(kind, key)
        ]

    def path(self, name: str) -> str:
        return f"{self.folder}{os.sep}{name}"

    def file(self, kind: str, key: str) -> str:
        return f"{self.folder}{os.sep}{kind}{os.sep}{key}.json"

    def _upgrade(self) -> None:
        """Bring what an earlier release stored up to date. Called under the lock."""

    def _unavailable(self, error: OSError) -> StoreUnavailable:
        if way_in := sharing.way_in(error):
            fix = way_in
        elif error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            fix = "in a sandbox, use the dibs MCP tools (such as dibs_claim), or make that folder writable"
        elif error.errno in (errno.ENOSPC, errno.EDQUOT):
            fix = "free some disk space"
        else:
            fix = "try again, or see `dibs doctor`"
        return StoreUnavailable(f"cannot write to {self.folder} ({error.strerror or error}); {fix}")


class FileSnapshot:
    _trust_folder = True

    def __init__(self, store: FileStore) -> None:
        self._store = store
        self.now = time.time()

    def get(self, kind: str, key: str) -> Json | None:
        try:
            return records.read(self._store.file(kind, key))
        except PermissionError:
            return None

    def all(self, kind: str) -> Records[Json]:
        return folder_cache.scan(
            self._store.path(kind),
            ".json",
            _read_to_keep,
            self._store.file("cache", kind),
            trust_folder=self._trust_folder,
            log_file=self._store.lease_log if kind == LEASES else None,
        )

    def decoded(self, kind: str, decode: Callable[[Json], Record | None]) -> Records[Record]:
        def parse(path: str) -> Record | None:
            return decode(stored) if (stored := records.read(path)) else None

        folder = self._store.path(kind)
        return folder_cache.scan(folder, ".json", parse, trust_folder=self._trust_folder, variant=decode)

    def keys(self, kind: str, after: str = "") -> list[str]:
        keys = folder_cache.stems(self._store.path(kind), ".json")
        return keys[bisect_right(keys, after) :]


class FileTransaction(FileSnapshot):
    _trust_folder = False

    def __init__(self, store: FileStore) -> None:
        super().__init__(store)
        self._changes: dict[str, dict[str, Json | None]] = {}
        self._events: list[Json] = []
        self._pending = store.path("pending.json")
        self._progressed_at = time.monotonic()
        if os.access(self._pending, os.F_OK):
            self._finish_pending()

    @property
    def revision(self) -> Any:
        return self._store.revision()

    def keep_waiters_waiting(self) -> None:
        """Call now and then during a long job, or hooks that need the lock give up and let their edits through."""
        if (now := time.monotonic()) - self._progressed_at > limits.STORE_LOCK_WAIT / 10:
            self._progressed_at = now
            locking.show_progress(self._store.path("lock"))

    def get(self, kind: str, key: str) -> Json | None:
        self.keep_waiters_waiting()
        changed = self._changes.get(kind, {})
        return changed[key] if key in changed else super().get(kind, key)

    def all(self, kind: str) -> Records[Json]:
        return super().all(kind).updated(self._changes.get(kind, {}))

    def decoded(self, kind: str, decode: Callable[[Json], Record | None]) -> Records[Record]:
        changed = self._changes.get(kind, {}).items()
        return (
            super()
            .decoded(kind, decode)
            .updated({key: decode(each) if each else None for key, each in changed})
        )

    def keys(self, kind: str, after: str = "") -> list[str]:
        changed = self._changes.get(kind, {})
        kept = [key for key in super().keys(kind, after) if key not in changed]
        return sorted(kept + [key for key, record in changed.items() if record is not None and key > after])

    def put(self, kind: str, key: str, record: Json) -> None:
        self.keep_waiters_waiting()
        self._changes.setdefault(kind, {})[key] = record

    def delete(self, kind: str, key: str) -> None:
        self._changes.setdefault(kind, {})[key] = None

    def log(self, event: Json) -> None:
        self._events.append(event)

    def tidy(self) -> None:
        marker = self._store.path("tidied")
        with suppress(OSError):
            if os.path.exists(marker) and abs(self.now - os.path.getmtime(marker)) < limits.HOUR:
                return
            files.write_atomic(marker, b"")
            files.remove_stale(self._store.folder, self.now)
            for kind in (*self._store.kinds, "cache"):
                files.remove_stale(self._store.path(kind), self.now, limits.RECORD_AGE)

    def commit(self) -> None:
        leases = self._changes.pop(LEASES, {})
        # Leases go last: if the disk fills up on the way, no claim stands that its maker was told had failed.
        for kind, changed in self._changes.items():
            self._apply(kind, changed)
        if len(leases) > 1 and any(leases.values()):
            with suppress(OSError):  # on a nearly full disk, the writes themselves may still fit
                files.write_record(self._pending, {"v": 1, LEASES: leases})
        try:
            if leases:
                with change_log.recording(self._store.path(LEASES), self._store.lease_log, leases):
                    self._apply(LEASES, leases)
        finally:
            if len(leases) > 1:
                files.remove(self._pending)
        if self._events:
            with suppress(OSError):  # the change stands, so it must not be reported as failed
                journal_files.append(self._store.folder, self._events)

    def _apply(self, kind: str, changed: Mapping[str, Json | None]) -> None:
        for key, record in changed.items():
            self.keep_waiters_waiting()
            if record is None:
                files.remove(self._store.file(kind, key))
            else:
                files.write_record(self._store.file(kind, key), record, self._store.record_mode)

    def _finish_pending(self) -> None:
        leases = (files.read_record(self._pending) or {}).get(LEASES)
        if isinstance(leases, dict):
            self._apply(LEASES, {os.path.basename(key): record for key, record in leases.items()})
        files.remove(self._pending)


def _read_to_keep(path: str) -> Json | None:
    """Read a record that will stay in memory, where thousands of them can share their field names and most texts."""
    record = files.read_record(path)
    return record and _with_shared_texts(record)


def _with_shared_texts(value: Any) -> Any:
    if type(value) is dict:
        return {records.one_copy(name): _with_shared_texts(each) for name, each in value.items()}
    return records.one_copy(value) if type(value) is str else value
