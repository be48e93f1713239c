"""The statements by which one project is read, locked, written and watched."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dibs import limits
from dibs.errors import StoreUnavailable
from dibs.names import fingerprint
from dibs.store import LEASES, WAITERS
from dibs.store.postgres import schema
from dibs.store.postgres.connection import Connection, Rows, Value, pool_of
from dibs.store.postgres.failures import Declined, Disconnected, NoSchema
from dibs.store.postgres.mirror import News, ProjectMirror, Writes
from dibs.store.records import Json
from dibs.system import files

_POLL = 0.1
_PAGE = 500
# The server gives up on a lock this long before we give up on the server, so that busy is told from down.
_REPLY_TIME = 0.3

_VERSION = "SELECT version FROM dibs.version;"
_NEWS = "SELECT dibs.news(%s, %s, %s);"
_CLAIMS_REVISION = "SELECT coalesce(max(claims_revision), 0) FROM dibs.projects WHERE name = %s;"
_JOURNAL_END = "SELECT id, journal_end FROM dibs.projects WHERE name = %s;"
_EVENTS = f"""
    SELECT position, body FROM dibs.events WHERE project = %s AND position > %s AND position <= %s
    ORDER BY position DESC LIMIT {_PAGE};
"""


class Project:
    def __init__(self, url: str, name: str, deadline: Callable[[], float]) -> None:
        self._pool = pool_of(url)
        self.address = self._pool.address
        self._name = _escaped(name)
        self._deadline = deadline
        # Two projects that shared these would only wait for and wake each other.
        self._lock = int(fingerprint(name), 16) >> 1
        self._channel = f"dibs_{self._lock}"

    def read(self, known: ProjectMirror) -> News:
        return _news(self._query(_NEWS, self._name, known.epoch, known.revision))

    def lock(self, known: ProjectMirror) -> tuple[Connection, News]:
        """Begin a transaction. The caller must ``unlock`` the connection."""
        values = self._lock_wait_ms(), self._lock, self._name, known.epoch, known.revision
        connection, rows = self._open(schema.BEGIN + _VERSION + _NEWS, *values)
        return connection, _news(rows)

    def commit(self, connection: Connection, writes: Writes) -> None:
        if not (writes.records or writes.events or writes.tidy):
            return
        changes = [
            (_escaped(kind), _escaped(key), None if record is None else json.dumps(record))
            for kind, key, record in writes.records
        ]
        wakes = any(kind in (LEASES, WAITERS) for kind, _, _ in writes.records)
        statements = "SELECT dibs.write(%s, %s, %s, %s, %s);"
        values: list[Value] = [
            self._name,
            json.dumps(changes),
            json.dumps([json.dumps(event) for event in writes.events]),
            self._channel if wakes else "",
            limits.JOURNAL_FILES * limits.JOURNAL_FILE_BYTES,
        ]
        if writes.tidy:
            statements += "SELECT dibs.tidy(%s, %s);"
            values += [self._name, limits.RECORD_AGE]
        try:
            connection.ask(self._deadline(), statements + "COMMIT", *values)
        except StoreUnavailable as error:
            if connection.in_transaction:  # the server said no
                raise Declined(str(error)) from None
            raise StoreUnavailable(f"the change is unconfirmed, so do not rely on it: {error}") from None

    def unlock(self, connection: Connection) -> None:
        """Roll back whatever was not committed. Failing that, closing the connection does."""
        if connection.in_transaction:
            with suppress(StoreUnavailable):
                connection.ask(self._deadline(), "ROLLBACK")
        self._pool.give_back(connection)

    def events(self, cursor: Any) -> tuple[Iterator[Json], Any]:
        found = self._query(_JOURNAL_END, self._name)
        identity, end = (found[0][0].decode(), int(found[0][1])) if found else ("", 0)
        start = min(cursor[1], end) if cursor and cursor[0] == identity else 0
        return self._events_between(start, end), (identity, end)

    def wait(self, revision: Any, timeout: float) -> None:
        until = time.monotonic() + timeout
        connection, rows = self._open(_VERSION + _CLAIMS_REVISION, self._name)
        try:
            if int(rows[0][0]) != revision:
                return
            if connection.is_direct(self._deadline()):
                self._listen(connection, revision, until)
            else:  # LISTEN would stay behind in a session that other clients go on to use
                self._poll(connection, revision, until)
        except BaseException:
            connection.close()  # it may still be listening
            raise
        finally:
            self._pool.give_back(connection)

    def _listen(self, connection: Connection, revision: Any, until: float) -> None:
        # Looking only once LISTEN is committed leaves no gap for a change to slip through.
        if self._is_unchanged(connection, revision, f"BEGIN; LISTEN {self._channel}; COMMIT;"):
            connection.await_notification(until)
        connection.ask(self._deadline(), "UNLISTEN *")
        connection.forget_notifications()

    def _poll(self, connection: Connection, revision: Any, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(_POLL, left))
            if not self._is_unchanged(connection, revision):
                return

    def _is_unchanged(self, connection: Connection, revision: Any, first: str = "") -> bool:
        [[[current]]] = connection.ask(self._deadline(), first + _CLAIMS_REVISION, self._name)
        return bool(int(current) == revision)

    def _events_between(self, start: int, end: int) -> Iterator[Json]:
        while end > start:
            page = self._query(_EVENTS, self._name, start, end)
            yield from filter(None, (files.decode_record(body) for _, body in page))
            end = int(page[-1][0]) - 1 if len(page) == _PAGE else start

    def _query(self, query: str, *values: Value) -> Rows:
        connection, rows = self._open(_VERSION + query, *values)
        self._pool.give_back(connection)
        return rows

    def _open(self, statements: str, *values: Value) -> tuple[Connection, Rows]:
        """Run statements that change nothing, and so can be repeated. They end with ``_VERSION`` and a query."""
        deadline = self._deadline()
        if kept := self._pool.reuse():
            with suppress(Disconnected):  # the server may have restarted since
                return kept, self._ask_or_unlock(kept, deadline, statements, values)
        fresh = self._pool.connect(deadline)
        return fresh, self._ask_or_unlock(fresh, deadline, statements, values)

    def _ask_or_unlock(
        self, connection: Connection, deadline: float, statements: str, values: tuple[Value, ...]
    ) -> Rows:
        try:
            with suppress(NoSchema):
                *_, version, rows = connection.ask(deadline, statements, *values)
                if version == [[b"%d" % schema.VERSION]]:
                    return rows
            if connection.in_transaction:
                connection.ask(self._deadline(), "ROLLBACK")
            schema.migrate(connection, self._deadline, self._lock_wait_ms())
            return connection.ask(self._deadline(), statements, *values)[-1]
        except BaseException:
            self.unlock(connection)
            raise

    def _lock_wait_ms(self) -> int:
        return max(round((self._deadline() - time.monotonic() - _REPLY_TIME) * 1000), 1)


def _news(rows: Rows) -> News:
    news = News(*json.loads(rows[0][0]))
    changes: list[Any] = news.records
    return replace(
        news,
        records=[
            (_unescaped(kind), _unescaped(key), files.decode_record((body or "").encode()))
            for kind, key, body in changes
        ],
    )


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode()


def _unescaped(text: str) -> str:
    return text.encode().decode("unicode_escape", "replace") if "\\" in text else text
