"""The team's store: one project in a PostgreSQL database.

Each process mirrors the project's records and asks only for what has changed, so a snapshot is one
small round trip and a transaction is two. Nothing outlasts a transaction on the server's side, which
is what a transaction pooler needs.

psycopg is imported only when the database is really asked: a hook that sits out an outage skips it.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from dibs import limits
from dibs.errors import StoreUnavailable
from dibs.store.postgres import mirror
from dibs.store.postgres.failures import Declined, Outage
from dibs.store.postgres.mirror import MirrorSnapshot, MirrorTransaction, ProjectMirror
from dibs.store.records import Json
from dibs.system.interpreter import load_site_packages

if TYPE_CHECKING:
    from dibs.store.postgres.project import Project

# A hook has a second in all, and some of it goes on starting and on its local work.
_HOOK_WAIT = 0.8
# However slowly the hook started, a healthy database gets the time to answer.
_LEAST_WAIT = 0.4
# Where importing psycopg takes longer than this, the machine is overloaded and the second is lost anyway.
# Connecting will be as slow, and taking that for an outage would switch claims off.
_SLOW_IMPORT, _OVERLOADED_WAIT = 0.6, 2.0
# So many fetched records are worth sparing the next process.
_WORTH_SAVING = 50

# Mirrors never change, and any of them can be brought up to date, so threads need no lock for these.
_mirrors: dict[tuple[str, str], ProjectMirror] = {}


class PostgresStore:
    """The team's store for one request. For a hook, ``hook_began`` is its start by the monotonic clock."""

    def __init__(self, url: str, project: str, state: str, hook_began: float | None = None) -> None:
        self._url, self._name = self._key = url, project
        self._hook_began = hook_began
        self._least_wait = _LEAST_WAIT
        self._cache = os.path.join(state, "cache", "team.json")
        self._outage = Outage(os.path.join(state, "outage.json"), url)

    def address(self) -> str:
        """Where the database is, without the password."""
        return self._project().address

    def snapshot(self) -> MirrorSnapshot:
        with self._reaching() as project:
            known = _mirrors.get(self._key) or mirror.load(self._cache)
            news = project.read(known)
        _mirrors[self._key] = current = known.updated(news)
        if len(news.records) >= _WORTH_SAVING:
            with suppress(OSError):
                mirror.save(self._cache, current)
        return MirrorSnapshot(current, news.now)

    @contextmanager
    def transaction(self) -> Iterator[MirrorTransaction]:
        if self._key not in _mirrors:
            self.snapshot()  # the team should not wait while a newcomer fetches everything
        known = _mirrors[self._key]
        with self._reaching() as project:
            connection, news = project.lock(known)
        try:
            _mirrors[self._key] = current = known.updated(news)
            transaction = MirrorTransaction(current, news)
            yield transaction
            with self._noting_failure():
                project.commit(connection, transaction.writes())
        finally:
            project.unlock(connection)

    def events(self, cursor: Any = None) -> tuple[Iterator[Json], Any]:
        with self._reaching() as project:
            return project.events(cursor)

    def wait(self, revision: Any, timeout: float) -> None:
        with self._reaching() as project:
            project.wait(revision, timeout)

    @contextmanager
    def _reaching(self) -> Iterator["Project"]:
        """Use the database and record a failure. After one, hooks skip it for a while; commands always try."""
        if self._hook_began is not None:
            self._outage.raise_if_recent()
        with self._noting_failure():
            yield self._project()
        self._outage.end()

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except StoreUnavailable as error:
            # A command's failure proves nothing for hooks: it may run in a sandbox with no network.
            if self._hook_began is not None and not isinstance(error, Declined):
                error.since = self._outage.note(str(error))
            raise

    def _project(self) -> "Project":
        began = time.monotonic()
        load_site_packages()
        try:
            from dibs.store.postgres.project import Project
        except ImportError:
            lacking = "libpq" if find_spec("psycopg") else "psycopg"
            raise StoreUnavailable(
                f"sharing claims needs {lacking}, which is not installed; install dibs again with its extra: "
                "'.[postgres]' from a clone, or 'pydibs[postgres] @ git+URL'"
            ) from None
        if time.monotonic() - began > _SLOW_IMPORT:
            self._least_wait = _OVERLOADED_WAIT
        return Project(self._url, self._name, self._deadline)

    def _deadline(self) -> float:
        """When a database step that starts now must give up."""
        if self._hook_began is None:
            return time.monotonic() + limits.STORE_LOCK_WAIT
        return max(self._hook_began + _HOOK_WAIT, time.monotonic() + self._least_wait)
