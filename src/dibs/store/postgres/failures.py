"""How the database fails, and the memory of an outage that the hooks of one clone share."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import limits
from dibs.errors import StoreUnavailable
from dibs.names import fingerprint
from dibs.store import records
from dibs.system import files

# Hooks stay away for as long as the outage has lasted, within these bounds.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 10.0, 30.0


class Declined(StoreUnavailable):
    """A transaction was turned down, as when another holds the project. It is no outage: snapshots work."""


class Disconnected(StoreUnavailable):
    """The connection is gone. A new one may work."""


class NoSchema(StoreUnavailable):
    """The tables are missing, or are not those of this version."""


@dataclass(frozen=True)
class _StoredOutage:
    database: str = ""
    since: float = 0.0
    tried_at: float = 0.0
    reason: str = ""


class Outage:
    def __init__(self, path: str, url: str) -> None:
        self._path = path
        self._database = fingerprint(url)

    def raise_if_recent(self) -> None:
        """Raise the last failure again, unless it is time to try the database again."""
        if not (known := self._known()):
            return
        pause = min(max(known.tried_at - known.since, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        if 0 <= time.time() - known.tried_at < pause:
            raise StoreUnavailable(known.reason, known.since)
        self._save(replace(known, tried_at=time.time()))  # so that one hook pays for the try, not all

    def note(self, reason: str) -> float:
        """Record a failure, and return when the outage began."""
        now, known = time.time(), self._known()
        since = known.since if known and now - known.tried_at < limits.DAY else float(int(now))
        self._save(_StoredOutage(self._database, since, now, reason))
        return since

    def end(self) -> None:
        with suppress(OSError):
            files.remove(self._path)

    def _known(self) -> _StoredOutage | None:
        try:
            known = records.load(_StoredOutage, files.read_record(self._path))
        except PermissionError:
            return None
        return known if known and known.database == self._database else None

    def _save(self, record: _StoredOutage) -> None:
        with suppress(OSError):  # private, since a password could be guessed from the URL's fingerprint
            files.write_atomic(self._path, files.encode_lines([records.dump(record)]), 0o600)
