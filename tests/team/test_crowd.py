"""Fifty clients with skewed clocks, some killed, a server crash in mid-run, and a check of their history."""

import json
import os
import signal
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path

import pytest

from dibs.store import LEASES, NOTES
from dibs.store.postgres import PostgresStore
from tests.support.postgres import skewed, sql
from tests.support.world import eventually

pytestmark = pytest.mark.full

CROWD = Path(__file__).with_name("crowd.py")


def violations(history, leases, notes, now):
    """``leases`` and ``notes`` are the ids in the store at ``now``, when all clients have stopped."""
    found = Counter()
    grants = []
    current = {}
    for entry in sorted(history, key=lambda entry: entry["at"]):
        match entry["what"]:
            case "grant":
                # It is certainly held from the answer until its time is up or its release is asked for.
                current[entry["id"]] = {**entry, "end": entry["until"]}
                grants.append(current[entry["id"]])
            case "releasing":
                grant = current[entry["id"]]
                grant["end"] = min(grant["end"], entry["at"])
            case "released" if not entry["found"] and entry["at"] < current[entry["id"]]["until"]:
                found["lost claim"] += 1
            case "note" if entry["id"] not in notes:
                found["lost note"] += 1
    found["lost claim"] += sum(grant["end"] > now and key not in leases for key, grant in current.items())
    found["overlap"] += sum(clash(*pair) for pair in combinations(grants, 2))
    return +found


def clash(first, second):
    outer, inner = sorted([first["path"] + "/", second["path"] + "/"], key=len)
    at_once = max(first["at"], second["at"]) < min(first["end"], second["end"])
    return first["by"] != second["by"] and inner.startswith(outer) and at_once


class Crowd:
    def __init__(self, folder):
        self.folder, self.killed = folder, set()

    def history(self, what=None):
        lines = (line for path in self.folder.iterdir() for line in path.read_text().split("\n")[:-1])
        return [entry for entry in map(json.loads, lines) if what in (None, entry["what"])]

    def let_run(self, grants):
        goal = len(self.history("grant")) + grants
        eventually(lambda: time.sleep(0.2) or len(self.history("grant")) >= goal, 120)

    def kill(self, every=1):
        alive = [entry["pid"] for entry in self.history("start") if entry["pid"] not in self.killed]
        for pid in alive[::every]:
            self.killed.add(pid)
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def violations(self, url):
        view = PostgresStore(url, "shop", str(self.folder.parent)).snapshot()
        notes = {note["id"] for note in view.all(NOTES).values()}
        return violations(self.history(), view.all(LEASES), notes, time.monotonic())


@contextmanager
def crowd_of(world, clone, url, size, machines):
    """``machines`` gives the project and the clock's error of each clone."""
    crowd = Crowd(world.root / "history")
    crowd.folder.mkdir()
    parents = []
    for number, (project, skew) in enumerate(machines):
        names = " ".join(f"client-{number}-{each}" for each in range(size))
        env = {"DIBS_STORE": url, "DIBS_PROJECT": project, **skewed(skew)}
        parents.append(
            world.start(f"{sys.executable} {CROWD} {crowd.folder} {names}", clone(f"m{number}"), **env)
        )
    try:
        eventually(lambda: len(crowd.history("start")) == size * len(machines), 120)
        yield crowd
    finally:
        crowd.kill()
    assert [parent.communicate(timeout=60)[0] for parent in parents] == [""] * len(machines)  # no traceback


def test_no_two_grants_overlap_and_nothing_acknowledged_is_lost(world, clone, postgres, url):
    machines = [("shop", skew) for skew in (0, 30, -30, 86400, -86400)]
    with crowd_of(world, clone, url, 10, machines) as crowd:
        crowd.let_run(grants=60)
        crowd.kill(every=10)
        crowd.let_run(grants=30)
        with postgres.stopped(crash=True):
            eventually(lambda: crowd.history("failure"))
        crowd.let_run(grants=60)
        crowd.kill(every=10)
        crowd.let_run(grants=60)
    assert crowd.violations(url) == {}
    assert all(crowd.history(what) for what in ("denial", "note", "released"))


def test_the_checker_catches_clones_that_do_not_share_and_a_store_that_forgets(world, clone, url):
    with crowd_of(world, clone, url, 6, [("shop", 0), ("apart", 0)]) as crowd:
        crowd.let_run(grants=150)
    sql(url, "DELETE FROM dibs.records")
    assert set(crowd.violations(url)) == {"overlap", "lost claim", "lost note"}
