"""A throwaway PostgreSQL on loopback, a real pgbouncer before it, and a link that a test can break."""

import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from tests.support.suites import require

PASSWORD = "hunter2-Zq9"

# Looked up on import, before a test seals the PATH.
_INITDB = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
PROGRAMS = Path(_INITDB).resolve().parent if _INITDB else None
PGBOUNCER = shutil.which("pgbouncer", path=os.environ.get("PATH", "") + os.pathsep + "/usr/sbin")
FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)

# Neither server will run as root.
_UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def via(url, port):
    """The same database, reached through another port."""
    credentials, _, place = url.partition("@")
    return f"{credentials}@127.0.0.1:{port}/{place.partition('/')[2]}"


def skewed(seconds):
    """The environment of a machine whose clock is off."""
    require(FAKETIME, "libfaketime")
    return {
        "LD_PRELOAD": str(FAKETIME),
        "FAKETIME": f"{seconds:+d}",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        # Left on, it makes threads spin for the GIL, so on a busy machine a hook's connection times out.
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        "PYTHONPATH": str(Path(__file__).with_name("faketime")),
    }


def sql(url, statements, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statements, values or None)
        return cursor.fetchall() if cursor.description else None


class Postgres:
    def __init__(self, folder, settings):
        self.folder, self.port = folder, free_port()
        self.admin = self.url("postgres", "postgres")
        self._settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self._settings |= {"shared_buffers": "32MB", **settings}
        (folder / "password").write_text(PASSWORD)
        arguments = (
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
            "-E",
            "UTF8",
        )
        assert self._spawn(PROGRAMS / "initdb", "--no-sync", *arguments).wait() == 0, self.log()
        self.start()
        sql(self.admin, f"CREATE ROLE team LOGIN PASSWORD '{PASSWORD}'")
        sql(self.admin, "CREATE DATABASE team OWNER team")

    def url(self, user, database):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def database(self):
        """The URL of an empty database, for its owner, who is no superuser. There is one, emptied each time."""
        evict = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename <> 'postgres';"
        sql(self.url("postgres", "team"), evict + "DROP SCHEMA IF EXISTS dibs CASCADE")
        return self.url("team", "team")

    def start(self):
        flags = (f"--{name}={value}" for name, value in self._settings.items())
        self._process = self._spawn(PROGRAMS / "postgres", "-D", "data", *flags)
        self._await(self.admin, self._process)

    def stop(self, *, crash=False):
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait()

    @contextmanager
    def stopped(self, *, crash=False):
        self.stop(crash=crash)
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def pooled(self, url, size=2):
        """The URL of that database behind pgbouncer, which lends a session for one transaction."""
        require(PGBOUNCER, "pgbouncer")
        port, user = free_port(), psycopg.conninfo.conninfo_to_dict(url)["user"]
        (self.folder / "users").write_text(f'"{user}" "{PASSWORD}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
            f"pool_mode = transaction\ndefault_pool_size = {size}\nserver_round_robin = 1\n"
        )
        process = self._spawn(PGBOUNCER, "pgbouncer.ini")
        try:
            self._await(via(url, port), process)
            yield via(url, port)
        finally:
            process.kill()
            process.wait()

    def log(self):
        return (self.folder / "log").read_text()[-3000:]

    def _spawn(self, *command):
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(
                command, cwd=self.folder, env={"LANG": "C"}, stdout=log, stderr=log, **_UNPRIVILEGED
            )

    def _await(self, url, process):
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError):
                return sql(url, "SELECT 1")
            time.sleep(0.02)
        raise AssertionError(f"the server did not start: {self.log()}")


@contextmanager
def running(**settings):
    require(PROGRAMS, "PostgreSQL")
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="dibs-postgres-") as name:
        if _UNPRIVILEGED:
            os.chown(name, _UNPRIVILEGED["user"], _UNPRIVILEGED["group"])
        server = Postgres(Path(name), settings)
        try:
            yield server
        finally:
            server.stop(crash=True)


class Link:
    """Relays TCP to a database, counting what passes. ``url`` leads through it."""

    def __init__(self, url):
        self._target = "127.0.0.1", int(psycopg.conninfo.conninfo_to_dict(url)["port"])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = via(url, self._listener.getsockname()[1])
        self.connections = self.round_trips = self.bytes = 0
        self.stalled = False  # accepts and reads, but passes nothing on
        self.cut_at = None  # a request with these bytes gets through, but its answer does not
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def cost_of(self, act):
        """The round trips and bytes that it takes."""
        self.round_trips = self.bytes = 0
        act()
        return self.round_trips, self.bytes

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=self._listener.accept()[:1], daemon=True).start()

    def _relay(self, client):
        self.connections += 1
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            last, doomed = server, False
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 16)) or (doomed and source is server):
                    return
                if not self.stalled:
                    self.round_trips += source is client and last is server
                    self.bytes += len(data)
                    last, doomed = source, bool(source is client and self.cut_at and self.cut_at in data)
                    (server if source is client else client).sendall(data)


_shared = []


@pytest.fixture(scope="session")
def postgres():
    """One server for the whole run, however many folders import this fixture."""
    if _shared:
        yield _shared[0]
        return
    # Without fsync the log still outlives a crash of the server, though not of the machine.
    with running(fsync="off") as server:
        _shared.append(server)
        yield server


@pytest.fixture
def url(postgres):
    return postgres.database()


@pytest.fixture
def link(url):
    with Link(url) as made:
        yield made
