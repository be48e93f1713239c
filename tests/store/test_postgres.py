"""What is particular to the PostgreSQL store: its costs, its schema, its mirror and its connections."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from dibs.errors import StoreUnavailable
from dibs.store import LEASES, NOTES
from dibs.store import postgres as stores
from dibs.store.postgres import PostgresStore
from dibs.store.postgres.failures import Declined
from dibs.store.postgres.project import _REPLY_TIME
from tests.support.postgres import PASSWORD, sql
from tests.support.world import eventually


@pytest.fixture
def open_store(tmp_path):
    return lambda url, project="project", **more: PostgresStore(url, project, str(tmp_path / project), **more)


def put(store, *keys, kind=LEASES):
    with store.transaction() as transaction:
        for key in keys:
            transaction.put(kind, str(key), {"text": "x" * 100})


def start_afresh():
    """As a new process would."""
    stores._mirrors.clear()


def test_costs_do_not_grow_with_the_project(link, open_store):
    store = open_store(link.url)
    put(store, "a")
    store.snapshot()
    trips, small = link.cost_of(store.snapshot)
    assert trips == 1
    put(store, *range(2000))
    put(store, *range(2000), kind=NOTES)
    store.snapshot()
    assert link.cost_of(store.snapshot) == (1, pytest.approx(small, abs=10))
    assert link.cost_of(lambda: put(store, "b"))[0] == 2
    start_afresh()
    assert link.cost_of(store.snapshot)[1] < small + 300
    assert len(store.snapshot().all(LEASES)) == 2002


@pytest.mark.parametrize("damage", [b"", b"{", b'{"v": 1, "epoch": "", "revision": 1, "records": {"a": 1}}'])
def test_a_damaged_cache_changes_nothing(url, open_store, tmp_path, damage):
    store = open_store(url)
    put(store, *range(100))
    store.snapshot()
    (tmp_path / "project/cache/team.json").write_bytes(damage)
    start_afresh()
    assert len(store.snapshot().all(LEASES)) == 100


def test_a_damaged_record_costs_only_itself(url, open_store):
    put(open_store(url), "a", "b")
    sql(url, "UPDATE dibs.records SET body = '{' WHERE key = 'a'")
    start_afresh()
    assert open_store(url).snapshot().keys(LEASES) == ["b"]


def test_deletions_are_forgotten_in_time_and_a_reader_that_slept_through_them_catches_up(url, open_store):
    sleeper, writer = open_store(url), open_store(url + "?application_name=writer")
    put(sleeper, 0)
    assert sleeper.snapshot().keys(LEASES) == ["0"]
    for number in range(2100):
        with writer.transaction() as transaction:
            transaction.delete(LEASES, str(number))
            transaction.put(LEASES, str(number + 1), {})
    assert sql(url, "SELECT count(*) FROM dibs.records")[0][0] < 1200
    assert sleeper.snapshot().keys(LEASES) == ["2100"]


def test_a_mirror_does_not_outlive_a_failover_that_lost_writes(postgres, url, open_store):
    store = open_store(url)
    put(store, "kept")
    put(store, "lost")
    assert store.snapshot().keys(LEASES) == ["kept", "lost"]
    sql(url, "UPDATE dibs.records SET key = 'other' WHERE key = 'lost'")  # another history, equally long
    with postgres.stopped(crash=True):
        pass
    assert store.snapshot().keys(LEASES) == ["kept", "other"]  # over a connection that has gone stale, too


def test_a_dropped_schema_comes_back_empty(url, open_store):
    store = open_store(url)
    put(store, "a")
    store.snapshot()
    sql(url, "DROP SCHEMA dibs CASCADE")
    put(store, "b")
    assert store.snapshot().keys(LEASES) == ["b"]


def test_projects_share_neither_records_nor_journal_nor_lock(url, open_store):
    first, second = open_store(url, "one"), open_store(url, "o'né")
    with first.transaction() as transaction:
        transaction.put(LEASES, "a", {})
        transaction.log({"n": 1})
        put(second, "b")
    assert (first.snapshot().keys(LEASES), second.snapshot().keys(LEASES)) == (["a"], ["b"])
    assert list(second.events()[0]) == []


def test_many_clients_may_create_the_schema_at_once(url, open_store):
    with ThreadPoolExecutor(12) as threads:
        list(threads.map(lambda number: put(open_store(url), number), range(12)))
    assert len(open_store(url).snapshot().all(LEASES)) == 12
    assert sql(url, "SELECT version FROM dibs.version") == [(1,)]


@pytest.mark.parametrize("more", ["", "DROP FUNCTION dibs.news"])
def test_a_newer_schema_is_left_alone(url, open_store, more):
    store = open_store(url)
    put(store, "a")
    sql(url, f"UPDATE dibs.version SET version = 2; {more}")
    for act in (store.snapshot, store.events, lambda: put(store, "b")):
        with pytest.raises(StoreUnavailable, match=r"schema version 2.*upgrade dibs"):
            act()
    assert sql(url, "SELECT key FROM dibs.records") == [("a",)]


def test_a_role_needs_only_its_own_schema(postgres, url, open_store):
    sql(postgres.admin, f"CREATE ROLE least LOGIN PASSWORD '{PASSWORD}'")
    store = open_store(postgres.url("least", "team"))
    with pytest.raises(StoreUnavailable, match=r"permission denied.*grant the role"):
        store.snapshot()
    sql(postgres.url("postgres", "team"), "CREATE SCHEMA dibs AUTHORIZATION least")
    put(store, "a")
    assert store.snapshot().keys(LEASES) == ["a"]


def test_the_documented_role_for_agents_is_enough(postgres, url, open_store):
    open_store(url).snapshot()
    [grants] = re.findall(r"```sql(.*?)```", (Path(__file__).parents[2] / "docs/teams.md").read_text(), re.S)
    sql(postgres.url("postgres", "team"), grants.replace("another secret", PASSWORD))
    store = open_store(postgres.url("dibs_agent", "team"))
    with store.transaction() as transaction:
        transaction.put(LEASES, "a", {})
        transaction.log({"n": 1})
    assert (store.snapshot().keys(LEASES), list(store.events()[0])) == (["a"], [{"n": 1}])


def test_a_hook_that_may_not_write_goes_on_reading(url, open_store):
    put(open_store(url), "a")
    read_only = url + "?options=-c%20default_transaction_read_only%3Don"
    reader = open_store(read_only, hook_began=time.monotonic() + 30)
    with pytest.raises(StoreUnavailable, match=r"^the team's database .* refused: .*read-only"):
        put(reader, "b")
    assert reader.snapshot().keys(LEASES) == ["a"]


def test_a_stricter_default_isolation_loses_no_update(url, open_store):
    store = open_store(url + "?options=-c%20default_transaction_isolation%3Dserializable")

    def add(_):
        with store.transaction() as transaction:
            transaction.put(LEASES, str(len(transaction.all(LEASES))), {})

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(40)))
    assert len(store.snapshot().all(LEASES)) == 40


@pytest.mark.parametrize("pooled", [False, True])
def test_a_frozen_client_loses_its_turn_and_its_writes(postgres, url, open_store, pooled):
    def freeze(store):
        with store.transaction() as frozen:
            frozen.put(LEASES, "stale", {})
            put(store, "prompt")  # it gets in once the server has given up on the other

    with postgres.pooled(url) as pooler:
        store = open_store(pooler if pooled else url)
        with pytest.raises(StoreUnavailable, match="unconfirmed"):
            freeze(store)
        assert store.snapshot().keys(LEASES) == ["prompt"]


def test_a_busy_project_is_no_outage(url, open_store, monkeypatch):
    # The hook waits no longer for the lock than it ever does, but a slow machine has time to connect and reply.
    monkeypatch.setattr("dibs.store.postgres.project._REPLY_TIME", _REPLY_TIME + 30)
    with open_store(url).transaction():
        with pytest.raises(Declined):
            put(open_store(url, hook_began=time.monotonic() + 30), "a")
        assert open_store(url, hook_began=time.monotonic() + 30).snapshot().keys(LEASES) == []


def test_a_waiter_listens_and_does_not_poll(link, url, open_store):
    store = open_store(link.url)
    store.wait(0, 0)
    assert link.cost_of(lambda: store.wait(0, 1))[0] == 3
    waiter = threading.Thread(target=store.wait, args=(0, 60))
    waiter.start()
    eventually(lambda: sql(url, "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'BEGIN; LISTEN%'"))
    put(open_store(url), "a")
    waiter.join(30)
    assert not waiter.is_alive()


def test_nothing_stays_behind_in_a_pooled_session(postgres, url, open_store):
    with postgres.pooled(url, size=1) as pooler:
        store = open_store(pooler)
        put(store, "a")
        waiter = threading.Thread(target=store.wait, args=(1, 0.5))
        waiter.start()
        with psycopg.connect(pooler, autocommit=True, prepare_threshold=None) as other:
            while waiter.is_alive():
                left = other.execute("""
                    SELECT pg_listening_channels() UNION SELECT name FROM pg_prepared_statements
                    UNION SELECT name FROM pg_settings WHERE source = 'session' AND name LIKE '%timeout'
                    UNION SELECT mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
                """)
                assert left.fetchall() == []
