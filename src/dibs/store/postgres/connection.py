"""Connections that never block past a deadline, and the ones that a process keeps open.

psycopg's own calls wait for ever on a server that has stalled, and its shortest connection timeout is
two seconds, name resolution not counted. So queries go through its non-blocking libpq interface, and
connecting is done by a thread that can be walked away from.
"""

import atexit
import os
import selectors
import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

import psycopg
from psycopg import pq

from dibs import limits
from dibs.errors import StoreUnavailable
from dibs.store.postgres import address
from dibs.store.postgres.failures import Declined, Disconnected, NoSchema
from dibs.text import clip

Rows = list[list[bytes]]  # NULL reads as empty
Value = str | int | float | bool

_KEPT = 4
# Routers forget quiet connections without a word, and finding that out would look like an outage.
_LONGEST_IDLE = 4 * limits.MINUTE
_LOCK_TIMEOUT = b"55P03"
_NOT_ALLOWED = b"42501"
_UNDEFINED = (b"3F000", b"42P01", b"42883", b"42703")  # schema, table, function, column


class Connection:
    def __init__(self, raw: psycopg.Connection[Any], where: str) -> None:
        self._raw = raw  # closes the connection when it is collected
        self._wire = raw.pgconn
        self._where = where
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._wire.socket, selectors.EVENT_READ)
        self._direct: bool | None = None
        self.used_at = time.time()

    @property
    def is_idle(self) -> bool:
        return self._wire.transaction_status == pq.TransactionStatus.IDLE

    @property
    def in_transaction(self) -> bool:
        return self._wire.transaction_status in (pq.TransactionStatus.INTRANS, pq.TransactionStatus.INERROR)

    def ask(self, deadline: float, statements: str, *values: Value) -> list[Rows]:
        """Run statements in one round trip, with a value for each ``%s``. Returns the rows of each query.

        Values are quoted by libpq, since a message with several statements cannot carry parameters.
        """
        try:
            quoted = tuple(map(self._quoted, values))
            self._wire.send_query(statements.encode() % quoted if quoted else statements.encode())
            results = self._results(deadline)
        except psycopg.Error as error:
            raise Disconnected(_unreachable(self._where, str(error))) from None
        self.used_at = time.time()
        if failed := next((each for each in results if each.status == pq.ExecStatus.FATAL_ERROR), None):
            raise self._failure(failed)
        return [_rows(result) for result in results if result.status == pq.ExecStatus.TUPLES_OK]

    def is_direct(self, deadline: float) -> bool:
        """Whether the session is ours alone. A pooler greets its clients with a made-up process id."""
        if self._direct is None:
            [[[pid]]] = self.ask(deadline, "SELECT pg_backend_pid()")
            self._direct = int(pid) == self._wire.backend_pid
        return self._direct

    def await_notification(self, until: float) -> None:
        with suppress(TimeoutError, psycopg.Error):  # the next statement reports a broken connection
            while not self._wire.notifies():
                self._receive(until)

    def forget_notifications(self) -> None:
        while self._wire.notifies():
            pass

    def close(self) -> None:
        self._selector.close()
        self._raw.close()

    def _quoted(self, value: Value) -> bytes:
        if isinstance(value, str):
            return pq.Escaping(self._wire).escape_literal(value.encode())
        return repr(value).encode()

    def _results(self, deadline: float) -> list[pq.abc.PGresult]:
        results: list[pq.abc.PGresult] = []
        try:
            self._flush(deadline)
            while True:
                while self._wire.is_busy():
                    self._receive(deadline)
                if (result := self._wire.get_result()) is None:
                    return results
                results.append(result)
        except TimeoutError:
            raise StoreUnavailable(_unreachable(self._where, "it did not answer in time")) from None

    def _flush(self, deadline: float) -> None:
        if not self._wire.flush():
            return
        socket = self._wire.socket
        self._selector.modify(socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
        while self._wire.flush():
            self._receive(deadline)
        self._selector.modify(socket, selectors.EVENT_READ)

    def _receive(self, deadline: float) -> None:
        if not self._selector.select(max(deadline - time.monotonic(), 0)):
            raise TimeoutError
        self._wire.consume_input()

    def _failure(self, result: pq.abc.PGresult) -> StoreUnavailable:
        code = result.error_field(pq.DiagnosticField.SQLSTATE)
        message = result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or result.error_message
        said = clip(message.decode(errors="replace").strip(), 300)
        if self._wire.status == pq.ConnStatus.BAD:
            return Disconnected(_unreachable(self._where, said))
        if code == _LOCK_TIMEOUT:
            return Declined(f"the team's database ({self._where}) is busy with another client; try again")
        fix = "grant the role what docs/teams.md lists" if code == _NOT_ALLOWED else "tell its administrator"
        kind = NoSchema if code in _UNDEFINED else StoreUnavailable
        return kind(f"the team's database ({self._where}) refused: {said}; {fix}")


class Pool:
    """Idle connections. A connection belongs to one thread from ``reuse`` or ``connect`` until ``give_back``."""

    def __init__(self, url: str) -> None:
        self._parameters = address.parse(url)
        self.address = address.describe(self._parameters)
        self._idle: deque[Connection] = deque()

    def reuse(self) -> Connection | None:
        with suppress(IndexError):
            while abs(time.time() - (connection := self._idle.pop()).used_at) > _LONGEST_IDLE:
                connection.close()
            return connection
        return None

    def connect(self, deadline: float) -> Connection:
        attempt: Future[Connection] = Future()
        threading.Thread(target=self._connect, args=(attempt,), daemon=True).start()
        try:
            return attempt.result(max(deadline - time.monotonic(), 0))
        except TimeoutError:
            attempt.add_done_callback(self._keep_latecomer)
            raise StoreUnavailable(_unreachable(self.address, "it did not answer in time")) from None
        except (psycopg.Error, OSError, ValueError) as error:
            raise StoreUnavailable(_unreachable(self.address, str(error))) from None

    def give_back(self, connection: Connection) -> None:
        if not connection.is_idle:
            connection.close()
            self.close()  # whatever broke this one has probably broken the others
        elif len(self._idle) < _KEPT:
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _keep_latecomer(self, attempt: Future[Connection]) -> None:
        """Pool a connection that opened after its caller gave up, so that it serves the next request."""
        if attempt.exception() is None:
            self.give_back(attempt.result())

    def _connect(self, attempt: Future[Connection]) -> None:
        parameters: dict[str, Any] = {
            "connect_timeout": 2,  # libpq's least, which leaves a command the time to try a second host
            "fallback_application_name": "dibs",
            **self._parameters,
            "client_encoding": "utf8",
        }
        try:
            attempt.set_result(Connection(psycopg.connect(autocommit=True, **parameters), self.address))
        except Exception as error:
            attempt.set_exception(error)


def pool_of(url: str) -> Pool:
    return _pool(url, os.getpid())  # a forked child must not speak on its parent's connections


@cache
def _pool(url: str, pid: int) -> Pool:
    pool = Pool(url)
    atexit.register(lambda: pool.close() if os.getpid() == pid else None)
    return pool


def _rows(result: pq.abc.PGresult) -> Rows:
    columns = range(result.nfields)
    return [[result.get_value(row, column) or b"" for column in columns] for row in range(result.ntuples)]


def _unreachable(where: str, cause: str) -> str:
    reason = clip(" ".join(cause.partition("\n")[0].rpartition("failed: ")[2].split()), 200)
    return (
        f"cannot reach the team's database ({where}): {reason}; check the server, and see `dibs team status`"
    )
