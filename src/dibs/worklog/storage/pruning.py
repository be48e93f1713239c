"""Keeping the history within its limits, and forgetting a file on request. Callers hold the local store's lock."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dibs import limits
from dibs.store import Transaction, records
from dibs.system import files
from dibs.worklog.storage import history, logs, objects
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.revisions import FileLog

# Pruning decodes the whole list, so it waits until that has grown by this much, or a large object overfills it.
_CHECKPOINT_PREFIX = b'{"v": 2, "lines": '  # how every stored line history starts
_STEP = 64 * limits.KB
_LARGE = 256 * limits.KB
_IN_FLIGHT = limits.MINUTE  # an object is stored a moment before anything refers to it


@dataclass(frozen=True)
class _LastPruning:
    """What the last pruning left, which tells when the next one is due."""

    at: float = 0.0
    listed: int = 0  # the size that it left the list
    kept: int = 0  # and the objects


@dataclass(frozen=True, slots=True)
class _Listed:
    """What pruning needs of a version. Thousands of whole ones would leave a server larger for good."""

    id: str
    content: str
    at: float
    bulk: bool

    @classmethod
    def of(cls, version: Version) -> "_Listed":
        return cls(version.id, version.content, version.at, version.bulk)


def prune_if_due(state: str, transaction: Transaction, listed: int, added: int) -> None:
    """Call when versions of ``added`` bytes have been listed. ``listed`` is the list's size with them."""
    last = records.load(_LastPruning, files.read_record(_marker(state))) or _LastPruning()
    has_grown = abs(listed - last.listed) > max(_STEP, last.listed // 8)
    if has_grown or abs(transaction.now - last.at) >= limits.DAY or _is_overfull(state, last, added):
        with suppress(OSError):
            prune(state, transaction)


def prune(state: str, transaction: Transaction) -> None:
    """Drop versions until the limits of age, size and number hold: build output first, then the oldest.

    What the logs need stays whatever the limits, unless it is build output.
    """
    every, now = [_Listed.of(each) for each in history.oldest_first(state)][::-1], transaction.now
    bulk = {each.content for each in every if each.bulk}
    bulk.difference_update(each.content for each in every if not each.bulk)
    every_log = logs.everywhere(transaction)
    current = {log.version for log in every_log}
    needed = _with_bases(state, {content for log in every_log for content in log.contents_needed()} - bulk)
    total = sum(objects.size_of(state, content) for content in needed)
    kept: set[str] = set()
    dropped: set[str] = set()  # contents
    for version in sorted(every, key=lambda each: (each.bulk, each.id not in current)):
        is_pinned = version.id in current and version.content in needed
        more = set() if version.content in needed else _with_bases(state, {version.content}) - needed
        size = sum(objects.size_of(state, content) for content in more)
        fits = len(kept) < limits.HISTORY_VERSIONS and total + size <= limits.HISTORY_BYTES
        if is_pinned or (fits and now - version.at <= limits.HISTORY_AGE):
            kept.add(version.id)
            needed |= more
            total += size
        else:
            dropped.add(version.content)
    for content in objects.listing(state):
        if content not in needed and (
            content in dropped or now - objects.stored_at(state, content) > _IN_FLIGHT
        ):
            objects.remove(state, content)
    objects.remove_drafts(state, now)
    with suppress(OSError):
        if dropped:
            history.keep_only(state, kept)
        files.write_record(_marker(state), records.dump(_LastPruning(now, history.size(state), total)))


def forget(
    state: str, transaction: Transaction, doomed: Sequence[FileLog], is_doomed: Callable[[Version], bool]
) -> list[Version]:
    """Remove these logs and versions, and each of their contents that no other file has. Returns the versions."""
    for log in doomed:
        logs.delete(transaction, log)
    every = history.versions(state)
    dropped, kept = list(filter(is_doomed, every)), [each for each in every if not is_doomed(each)]
    if dropped:
        history.keep_only(state, {version.id for version in kept})
    others = {content for log in logs.everywhere(transaction) for content in log.contents_needed()}
    needed = others | {version.content for version in kept}
    theirs = {version.content for version in dropped}.union(*(log.contents_needed() for log in doomed))
    unwanted = _with_bases(state, theirs) - needed
    for content in needed:
        # A delta is stored afresh, since its base would keep the forgotten text on the disk.
        if objects.base_of(state, content) in unwanted and (data := objects.read(state, content)) is not None:
            private = objects.is_private(state, content)
            objects.remove(state, content)
            objects.put(state, content, data, private=private)
    # Old checkpoints belong to no log any more, and may hold the text too.
    for content in set(objects.listing(state)) - _with_bases(state, needed):
        if content in unwanted or _is_checkpoint(state, content):
            objects.remove(state, content)
    return dropped


def remove_strays(state: str, transaction: Transaction, before: float) -> None:
    """Remove the objects stored before then that nothing refers to, such as a refused write that was sent again."""
    needed = {content for log in logs.everywhere(transaction) for content in log.contents_needed()}
    needed.update(version.content for version in history.oldest_first(state))
    for content in set(objects.listing(state)) - _with_bases(state, needed):
        if objects.stored_at(state, content) < before:
            objects.remove(state, content)
    files.remove_drafts(os.path.join(state, "history", "objects"), before)


def _is_checkpoint(state: str, content: str) -> bool:
    return (objects.read(state, content) or b"").startswith(_CHECKPOINT_PREFIX)


def _with_bases(state: str, contents: Collection[str]) -> set[str]:
    return {*contents, *(objects.base_of(state, content) for content in contents)} - {""}


def _is_overfull(state: str, last: _LastPruning, added: int) -> bool:
    if added < _LARGE:
        return False
    since = {version.content for version in history.oldest_first(state, last.listed)}
    return last.kept + sum(objects.size_of(state, content) for content in since) > limits.HISTORY_BYTES


def _marker(state: str) -> str:
    return os.path.join(state, "history", "pruned")
