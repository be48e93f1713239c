"""What every store guarantees."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dibs import limits
from dibs.store import AGENTS, LEASES, NOTES, WAITERS
from dibs.store.files import FileStore
from dibs.store.postgres import PostgresStore
from tests.support.postgres import sql
from tests.support.suites import full

ODD = "nul \0, lone \udc80, emoji 🦜, 'quotes\", \\u0000 \\ %s $$ ; --\n"


@pytest.fixture(params=["files", full("postgres"), full("pgbouncer")])
def store(request, tmp_path):
    if request.param == "files":
        yield FileStore(str(tmp_path / "state"))
    elif request.param == "postgres":
        yield PostgresStore(request.getfixturevalue("url"), "project", str(tmp_path))
    else:
        with request.getfixturevalue("postgres").pooled(request.getfixturevalue("url")) as pooled:
            yield PostgresStore(pooled, "project", str(tmp_path))


def put(store, kind, key, record):
    with store.transaction() as transaction:
        transaction.put(kind, key, record)


def log(store, *numbers, **more):
    with store.transaction() as transaction:
        for number in numbers:
            transaction.log({"n": number, **more})


def numbers_after(store, cursor=None):
    events, cursor = store.events(cursor)
    return [event["n"] for event in events][::-1], cursor


def odd_number(record):
    return record["n"] if record["n"] % 2 else None


def test_a_new_store_is_empty_and_tells_the_time(store):
    view = store.snapshot()
    assert (view.get(LEASES, "a"), view.all(LEASES), view.keys(NOTES)) == (None, {}, [])
    assert numbers_after(store)[0] == []
    assert abs(view.now - time.time()) < 30


def test_it_behaves_like_a_dictionary_with_rollback(store):
    kinds, keys = (LEASES, NOTES), st.sampled_from(["a", "B", "@c", "é"])
    change = st.tuples(st.sampled_from(kinds), keys, st.none() | st.fixed_dictionaries({"n": st.integers()}))
    model = {kind: {} for kind in kinds}

    def agrees(view, expected):
        for kind, records in expected.items():
            assert view.all(kind) == records
            odd = {key: each["n"] for key, each in records.items() if each["n"] % 2}
            assert view.decoded(kind, odd_number) == odd
            assert view.keys(kind) == sorted(records)
            assert view.keys(kind, after="B") == sorted(key for key in records if key > "B")
            assert view.get(kind, "a") == records.get("a")

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(st.lists(change, max_size=6), st.booleans())
    def step(changes, fails):
        draft = {kind: dict(records) for kind, records in model.items()}
        try:
            with store.transaction() as transaction:
                for kind, key, record in changes:
                    if record is None:
                        transaction.delete(kind, key)
                        draft[kind].pop(key, None)
                    else:
                        transaction.put(kind, key, record)
                        draft[kind][key] = record
                agrees(transaction, draft)
                agrees(store.snapshot(), model)  # which also shows that a snapshot needs no lock
                if fails:
                    raise InterruptedError
            model.update(draft)
        except InterruptedError:
            pass
        agrees(store.snapshot(), model)

    step()


def test_a_failed_transaction_journals_nothing(store):
    def fail():
        with store.transaction() as transaction:
            transaction.log({"n": 1})
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    log(store, 2)
    assert numbers_after(store)[0] == [2]


def test_records_can_be_deleted_while_going_through_them(store):
    with store.transaction() as transaction:
        for key in "abc":
            transaction.put(LEASES, key, {"n": 1})
        for key in transaction.all(LEASES):
            transaction.delete(LEASES, key)
    assert store.snapshot().all(LEASES) == {}


@pytest.mark.parametrize("text", [ODD, "x" * 3_000_000], ids=["odd", "large"])
def test_any_text_comes_back_as_it_was(store, text):
    record = {"text": text, ODD: [1, 2.5, None, True]}
    put(store, AGENTS, "it's \\ ü \udc80", record)
    log(store, 1, **record)
    assert store.snapshot().all(AGENTS) == {"it's \\ ü \udc80": record}
    assert list(store.events()[0]) == [{"n": 1, **record}]


def test_transactions_run_one_at_a_time_and_a_follower_misses_nothing(store):
    def increment(_):
        with store.transaction() as transaction:
            number = (transaction.get(AGENTS, "counter") or {"n": 0})["n"] + 1
            transaction.put(AGENTS, "counter", {"n": number})
            transaction.log({"n": number})

    heard, cursor = [], None
    with ThreadPoolExecutor(8) as threads:
        jobs = [threads.submit(increment, number) for number in range(160)]
        while not all(job.done() for job in jobs):
            new, cursor = numbers_after(store, cursor)
            heard += new
    assert [job.result() for job in jobs] == [None] * 160
    assert heard + numbers_after(store, cursor)[0] == list(range(1, 161))


def test_the_journal_reads_newest_first_from_any_cursor(store):
    start = store.events()[1]
    log(store, *range(1200))
    everything, cursor = numbers_after(store, start)
    assert everything == list(range(1200))
    assert numbers_after(store, cursor) == ([], cursor)
    log(store, 1200, 1201)
    assert numbers_after(store, cursor)[0] == [1200, 1201]


def test_the_journal_is_bounded_and_keeps_the_newest(store, monkeypatch):
    monkeypatch.setattr(limits, "JOURNAL_FILE_BYTES", 1000)
    for number in range(150):
        log(store, number, padding="x" * 80)
    kept = numbers_after(store)[0]
    assert 20 < len(kept) < 50
    assert kept == list(range(150 - len(kept), 150))


def test_tidying_drops_only_what_nobody_has_written_lately(store, monkeypatch, request):
    put(store, AGENTS, "old", {"n": 1})
    time.sleep(1.1)
    if isinstance(store, PostgresStore):
        sql(request.getfixturevalue("url"), "UPDATE dibs.projects SET tidied_at = now() - interval '2 hours'")
    monkeypatch.setattr(limits, "RECORD_AGE", 1.0)
    with store.transaction() as transaction:
        transaction.put(AGENTS, "new", {"n": 2})
        transaction.tidy()
    assert store.snapshot().keys(AGENTS) == ["new"]


def revision_at_rest(store):
    put(store, LEASES, "first", {"n": 1})
    time.sleep(0.05)  # a file's time must have settled
    with store.transaction() as transaction:
        return transaction.revision


def seconds_waited(store, revision, timeout):
    began = time.monotonic()
    store.wait(revision, timeout)
    return time.monotonic() - began


@pytest.mark.parametrize("kind", [LEASES, WAITERS])
def test_a_waiter_wakes_for_a_change_during_or_before_its_wait(store, kind):
    revision = revision_at_rest(store)
    writer = threading.Timer(0.2, put, (store, kind, "second", {"n": 2}))
    began = time.monotonic()
    writer.start()
    store.wait(revision, 60)
    assert 0.15 < time.monotonic() - began < 30
    writer.join()
    assert seconds_waited(store, revision, 60) < 30


def test_a_waiter_sleeps_through_other_changes(store):
    revision = revision_at_rest(store)
    put(store, NOTES, "note", {"n": 1})
    assert seconds_waited(store, revision, 0.3) >= 0.29
    assert seconds_waited(store, revision, -1) < 30
