"""Creating the ``dibs`` schema and bringing it up to date. Version N is the result of ``N.sql``."""

import os
from collections.abc import Callable

from dibs.errors import StoreUnavailable
from dibs.store.postgres.connection import Connection
from dibs.system import files

VERSION = 1

# The server ends a transaction whose client has gone quiet, so a frozen client holds nobody up for long.
# The lock ends with the transaction, and its waiters are served in order.
BEGIN = """
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '3s';
    SET LOCAL lock_timeout = %s;
    SELECT pg_advisory_xact_lock(%s);
"""

_LOCK = int.from_bytes(b"dibs")
_WHAT_EXISTS = """
    SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'dibs';
    SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'dibs' AND tablename = 'version';
"""


def migrate(connection: Connection, deadline: Callable[[], float], lock_wait_ms: int) -> None:
    """Any number of clients may do this at once: the first does the work."""
    _, has_schema, has_version = connection.ask(deadline(), BEGIN + _WHAT_EXISTS, lock_wait_ms, _LOCK)
    [found] = connection.ask(deadline(), "SELECT version FROM dibs.version") if has_version else [[]]
    version = int(found[0][0]) if found else 0
    if version > VERSION:
        raise StoreUnavailable(
            f"the team's database has schema version {version}, and this dibs knows only {VERSION}; upgrade dibs"
        )
    # IF NOT EXISTS would ask for the right to create schemas, even of a role that has been given this one.
    steps = [] if has_schema else ["CREATE SCHEMA dibs;"]
    steps += map(_script, range(version + 1, VERSION + 1))
    connection.ask(deadline(), "\n".join([*steps, "COMMIT"]))


def _script(version: int) -> str:
    return (files.read_bytes(os.path.join(os.path.dirname(__file__), f"{version}.sql")) or b"").decode()
