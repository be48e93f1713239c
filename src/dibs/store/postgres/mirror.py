"""A copy of a project's records at one revision, and the snapshots and transactions over it."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from dibs.store.records import Json
from dibs.system import files
from dibs.system.versioned import NO_RECORDS, Record, Records

Change = tuple[str, str, Json | None]  # a kind, a key, and the record, or None if it was deleted


@dataclass(frozen=True)
class News:
    """The database's answer to "what has changed since my mirror?"."""

    now: float
    epoch: str  # revisions can be compared only within one epoch
    revision: int
    claims_revision: int  # the last revision that changed a lease or a waiter
    complete: bool  # these are all the records, and not only the changed ones
    untidy: bool
    records: list[Change]


@dataclass(frozen=True)
class Writes:
    records: list[Change]
    events: list[Json]
    tidy: bool


@dataclass(frozen=True)
class ProjectMirror:
    epoch: str
    revision: int
    records: Mapping[str, Records[Json]]  # by kind

    def updated(self, news: News) -> "ProjectMirror":
        kept = {} if news.complete else self.records
        changes: dict[str, dict[str, Json | None]] = {}
        for kind, key, record in news.records:
            changes.setdefault(kind, {})[key] = record
        changed = {kind: kept.get(kind, NO_RECORDS).updated(each) for kind, each in changes.items()}
        return ProjectMirror(news.epoch, news.revision, {**kept, **changed})


def load(path: str) -> ProjectMirror:
    """What an earlier process saved; empty if that is missing or damaged."""
    match files.read_record(path):
        case {"v": 1, "epoch": str(epoch), "revision": int(revision), "records": dict(records)} if all(
            isinstance(kind, dict) and all(isinstance(record, dict) for record in kind.values())
            for kind in records.values()
        ):
            return ProjectMirror(epoch, revision, {kind: Records(each) for kind, each in records.items()})
    return ProjectMirror("", 0, {})


def save(path: str, mirror: ProjectMirror) -> None:
    files.write_record(path, {"v": 1, **vars(mirror)})


class MirrorSnapshot:
    def __init__(self, mirror: ProjectMirror, now: float) -> None:
        self._records = mirror.records
        self.now = now

    def get(self, kind: str, key: str) -> Json | None:
        return self._of(kind).get(key)

    def all(self, kind: str) -> Records[Json]:
        return self._records.get(kind, NO_RECORDS)

    def decoded(self, kind: str, decode: Callable[[Json], Record | None]) -> Records[Record]:
        return Records[Record]().updated({key: decode(each) for key, each in self.all(kind).items()})

    def keys(self, kind: str, after: str = "") -> list[str]:
        records = self.all(kind)
        keys = records.derived("sorted keys", lambda: sorted(records))
        return keys[bisect_right(keys, after) :]

    def _of(self, kind: str) -> Mapping[str, Json]:
        return self._records.get(kind, {})


class MirrorTransaction(MirrorSnapshot):
    """A transaction that keeps its changes in its own copy of each kind, until they are sent to the database."""

    def __init__(self, mirror: ProjectMirror, news: News) -> None:
        super().__init__(mirror, news.now)
        self.revision: Any = news.claims_revision
        self._untidy = news.untidy
        self._drafts: dict[str, dict[str, Json]] = {}
        self._touched: set[tuple[str, str]] = set()
        self._events: list[Json] = []
        self._tidy = False

    def all(self, kind: str) -> Records[Json]:
        # A copy of the draft, since callers write while they go through it.
        return Records(self._drafts[kind]) if kind in self._drafts else super().all(kind)

    def put(self, kind: str, key: str, record: Json) -> None:
        self._draft(kind, key)[key] = record

    def delete(self, kind: str, key: str) -> None:
        self._draft(kind, key).pop(key, None)

    def log(self, event: Json) -> None:
        self._events.append(event)

    def tidy(self) -> None:
        self._tidy = self._untidy

    def writes(self) -> Writes:
        changes = [
            (kind, key, self.get(kind, key))
            for kind, key in self._touched
            if key in self._drafts[kind] or key in self._records.get(kind, {})
        ]
        return Writes(changes, self._events, self._tidy)

    def _of(self, kind: str) -> Mapping[str, Json]:
        return self._drafts[kind] if kind in self._drafts else super()._of(kind)

    def _draft(self, kind: str, key: str) -> dict[str, Json]:
        if kind not in self._drafts:
            self._drafts[kind] = dict(self._of(kind))
        self._touched.add((kind, key))
        return self._drafts[kind]
