import time

import pytest

from dibs.agents.identity import Actor
from dibs.inbox.notified import NOTICES, REFUSALS, TopicLog
from dibs.names import fingerprint
from dibs.store.files import FileStore
from dibs.times import format_time
from dibs.workspace import MARKS

ANN = Actor("ann")
A, B, C = map(fingerprint, "abc")


@pytest.fixture
def store(tmp_path):
    return FileStore(str(tmp_path / "local"), (MARKS,))


def add(store, log, topics, attempt=""):
    with store.transaction() as transaction:
        log.add(transaction, ANN, topics, attempt)


def test_a_call_that_reaches_two_hooks_is_no_repetition(store):
    add(store, REFUSALS, ["a"], "first")
    add(store, REFUSALS, ["a"], "first")
    assert REFUSALS.raised(store.snapshot(), ANN, "first") == set()
    add(store, REFUSALS, ["a", "b"], "second")
    assert REFUSALS.raised(store.snapshot(), ANN, "second") == {A}
    assert REFUSALS.raised(store.snapshot(), Actor("bob")) == NOTICES.raised(store.snapshot(), ANN) == set()


def test_the_topic_raised_longest_ago_is_forgotten_first(store):
    log = TopicLog("small", 2)
    for topic in "abac":
        add(store, log, [topic])
    assert log.raised(store.snapshot(), ANN) == {A, C}


def test_the_records_of_earlier_releases_are_kept_and_refusals_lapse(store):
    refused = [
        {"topic": A, "attempt": "first", "at": format_time(time.time() - 60)},
        {"topic": B, "attempt": "first", "at": format_time(time.time() - 90_000)},
    ]
    with store.transaction() as transaction:
        transaction.put(MARKS, "told-ann", {"v": 1, "topics": [B, 7]})
        transaction.put(MARKS, "refused-ann", {"v": 1, "refused": refused})
    add(store, NOTICES, ["c"])
    add(store, REFUSALS, ["c"])
    assert NOTICES.raised(store.snapshot(), ANN) == {B, C}
    assert REFUSALS.raised(store.snapshot(), ANN) == {A, C}
