import time

import pytest

from dibs.agents.identity import inside_host, outside_host
from dibs.events import Session
from dibs.inbox import alerts, delivery, notes
from dibs.store.files import FileStore
from dibs.workspace import Workspace


def test_what_waits_is_delivered_once_and_then_nothing_is_locked_or_read(world, monkeypatch):
    workspace, bob = Workspace.open(str(world.repo)), outside_host("bob", str(world.repo))
    actor = inside_host("", str(world.repo), "", Session("claude", "s"))

    def collect():
        return delivery.collect(workspace, actor, workspace.store.snapshot())

    assert collect() == []
    for store, text in ((workspace.local, "local"), (workspace.store, "shared")):
        with store.transaction() as transaction:
            alerts.send(transaction, actor, text)
            alerts.send(transaction, bob, "for bob")
    notes.send(workspace, bob, "hello")
    assert collect() == ["local", "shared", 'Note from bob: "hello"']
    notes.send(workspace, bob, "private", to="carol")
    time.sleep(0.05)
    assert collect() == []
    monkeypatch.setattr(FileStore, "transaction", lambda _: pytest.fail("took the lock"))
    monkeypatch.setattr(notes, "_load", lambda *_: pytest.fail("read a note"))
    assert collect() == []
