"""Looking claims up in a process that stays, while they change under it."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dibs.claims import leases
from dibs.claims.lease import Lease
from dibs.store import LEASES, records
from dibs.system import files, folder_cache
from dibs.workspace import Workspace


@pytest.fixture
def workspace(world):
    return Workspace.open(str(world.repo))


def lease(key, *patterns):
    return Lease(key, "alice", patterns, expires_at=time.time() + 600, ttl_ms=600_000, named=True)


def save(workspace, *changed):
    with workspace.store.transaction() as transaction:
        for each in changed:
            leases.save(transaction, each)


def holders(workspace, path):
    return sorted(found.id for found, _ in leases.covering(workspace, workspace.store.snapshot(), [path]))


def test_every_change_shows_at_once_whoever_makes_it(world, workspace):
    chance, model = random.Random(1), {}
    save(workspace, lease("first", "other"))
    for _ in range(300):
        for _ in range(chance.choice([1, 1, 1, 2, 3, 40])):
            key, patterns = (
                chance.choice("abcd"),
                chance.choice([(), ("src/**",), ("docs/**",), ("**/*.py",)]),
            )
            model[key], file = patterns, str(world.state / f"leases/{key}.json")
            if chance.random() < 0.8:
                save(workspace, lease(key, *patterns))
            elif patterns:  # as the Go tool does, with no entry in the log of changes
                files.write_record(file, records.dump(lease(key, *patterns)))
            else:
                files.remove(file)
        expected = sorted(key for key, patterns in model.items() if patterns and patterns != ("docs/**",))
        assert holders(workspace, "src/a.py") == expected
        held = leases.live(workspace, workspace.store.snapshot())
        assert {each.id: each.patterns for each in held if each.id in model} == {
            key: patterns for key, patterns in model.items() if patterns
        }


def test_after_one_claim_changes_no_other_is_looked_at(world, workspace, monkeypatch):
    save(workspace, *(lease(f"n{number}", f"area{number}/**") for number in range(200)))
    time.sleep(0.05)  # a folder is remembered once its times can be trusted
    assert holders(workspace, "area7/a") == ["n7"]
    world.ok("dibs claim src --agent bob && dibs release --force area7")
    monkeypatch.setattr(folder_cache, "_rescan", lambda *_: pytest.fail("looked at every lease"))
    assert (len(holders(workspace, "src/a")), holders(workspace, "area7/a")) == (1, [])


@pytest.mark.parametrize("damage", ["", "[]", '{"entries": 3}', '{"entries": [3, {"after": {}}]}'])
def test_a_damaged_log_of_changes_changes_nothing(world, workspace, damage):
    save(workspace, lease("a", "src/**"))
    save(workspace, lease("b", "docs/**"))
    assert holders(workspace, "src/a") == ["a"]
    save(workspace, lease("c", "src/**"))
    (world.state / "cache/leases-changed.json").write_text(damage)
    assert holders(workspace, "src/a") == ["a", "c"]


def test_a_lease_that_is_edited_in_place_shows_within_a_minute(world, workspace, monkeypatch):
    save(workspace, lease("a", "src/**"))
    time.sleep(0.05)
    assert holders(workspace, "src/a") == ["a"]
    (world.state / "leases/a.json").write_text(json.dumps(records.dump(lease("a", "docs/**"))))
    assert holders(workspace, "src/a") == []
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert holders(workspace, "docs/a") == ["a"]


def test_each_thread_sees_its_own_change(workspace):
    def claim_and_release(name):
        for _ in range(40):
            save(workspace, lease(name, f"{name}/**"))
            assert holders(workspace, f"{name}/file") == [name]
            save(workspace, lease(name))
            assert holders(workspace, f"{name}/file") == []

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(claim_and_release, "abcd"))
    assert workspace.store.snapshot().all(LEASES) == {}
