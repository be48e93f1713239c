"""Where each file's log is kept: in the local store, by the checkout's git identity and the file's path."""

import os

from dibs.git.repo import Repo
from dibs.names import fingerprint
from dibs.store import Snapshot, Transaction, records
from dibs.store.records import Json
from dibs.worklog.storage.revisions import FileLog
from dibs.workspace import LOGS, Place

_FORMAT = 2


def checkout_of(repo: Repo) -> str:
    """The name that git has for a linked worktree, which outlasts a move; empty for the main one."""
    return "" if repo.git_dir == repo.common_dir else os.path.basename(repo.git_dir)


def key_of(place: Place) -> str:
    return fingerprint(f"{checkout_of(place.workspace.repo)}/{place.workspace.fold(place.path)}")


def new(place: Place) -> FileLog:
    """A log with no revision yet."""
    repo = place.workspace.repo
    return FileLog(key_of(place), checkout_of(repo), place.path, repo.root)


def load(view: Snapshot, place: Place) -> FileLog | None:
    return _decode(view.get(LOGS, key_of(place)))


def everywhere(view: Snapshot) -> list[FileLog]:
    return list(view.decoded(LOGS, _decode).values())


def in_checkout(view: Snapshot, repo: Repo) -> dict[str, FileLog]:
    """The logs of one worktree's files, by path."""
    checkout = checkout_of(repo)
    return {log.path: log for log in everywhere(view) if log.checkout == checkout}


def damaged(view: Snapshot) -> list[str]:
    """The keys of the logs that cannot be read."""
    return [key for key in view.keys(LOGS) if _decode(view.get(LOGS, key)) is None]


def save(transaction: Transaction, log: FileLog) -> None:
    transaction.put(LOGS, log.key, records.dump(log) | {"v": _FORMAT})


def delete(transaction: Transaction, log: FileLog) -> None:
    transaction.delete(LOGS, log.key)


def _decode(stored: Json | None) -> FileLog | None:
    log = records.load(FileLog, stored)
    return log if log and log.key.isalnum() and log.path and log.revisions else None
