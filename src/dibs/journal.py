"""The record of who did what."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from dibs import limits
from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.globs import glob
from dibs.globs.overlap import Comparer
from dibs.store import Transaction, records
from dibs.store.records import Json
from dibs.times import format_time, parse_time
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Filter:
    by: str = ""  # a name or a label
    patterns: tuple[str, ...] = ()
    since: float = 0.0

    def keeps(self, event: Json) -> bool:
        if not all(isinstance(event.get(key), str) for key in ("at", "event", "agent")):
            return False
        if self.by and self.by not in (event["agent"], event.get("label")):
            return False
        if self.since and time_of(event) < self.since:
            return False
        comparer = Comparer()
        return not self.patterns or any(
            comparer.overlap(ours, theirs) for theirs in _globs(event) for ours in self.patterns
        )


EVERYTHING = Filter()


def time_of(event: Json) -> float:
    """0 if it cannot be read."""
    try:
        return parse_time(event["at"])
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return 0.0


def add(transaction: Transaction, event: str, actor: Actor, **details: Any) -> None:
    who = {"agent": actor.name, "label": actor.label or actor.name}
    if actor.machine:
        who["machine"] = actor.machine
    kept = {key: value for key, value in details.items() if value}
    at = format_time(transaction.now)
    transaction.log({"v": records.VERSION, "at": at, "event": event, **who, "details": kept})


def record(workspace: Workspace, event: str, actor: Actor, **details: Any) -> None:
    """Journal an event in a transaction of its own. If the store is unavailable, the entry is dropped."""
    with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
        add(transaction, event, actor, **details)


def recent(workspace: Workspace, count: int | None, wanted: Filter = EVERYTHING) -> tuple[list[Json], Any]:
    """The last ``count`` events, oldest first, and the cursor after them."""
    events, cursor = workspace.store.events()
    if wanted.since:  # with a day's margin, in case the clock was set back
        events = takewhile(lambda event: not 0 < time_of(event) < wanted.since - limits.DAY, events)
    return list(islice(filter(wanted.keeps, events), count))[::-1], cursor


def since(workspace: Workspace, cursor: Any, wanted: Filter = EVERYTHING) -> tuple[list[Json], Any]:
    events, cursor = workspace.store.events(cursor)
    return list(filter(wanted.keeps, events))[::-1], cursor


def follow(workspace: Workspace, cursor: Any, wanted: Filter = EVERYTHING) -> Iterator[Json]:
    while True:
        time.sleep(0.2)
        with suppress(StoreUnavailable):
            events, cursor = since(workspace, cursor, wanted)
            yield from events


def _globs(event: Json) -> Iterator[str]:
    details = event.get("details")
    for key, spell in (("patterns", str), ("paths", glob.escape)):
        values = details.get(key) if isinstance(details, dict) else None
        if isinstance(values, list):
            yield from filter(glob.is_valid, (spell(str(value)) for value in values))
