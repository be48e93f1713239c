"""Untracked files that come by the thousand, such as an unignored ``node_modules``.

They get no log and their content is not kept. Each is attributed whole, to the command that was running
when it last changed, so that bulk costs little and still has an author.
"""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from dibs import limits
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.git import artifacts
from dibs.store import Snapshot, records
from dibs.worklog.storage.disk import CLOCK_TICK
from dibs.workspace import MARKS, Workspace

_KEY = "bulk-commands"
_REMEMBERED = 100
_DRAFTS = 200


@dataclass(frozen=True)
class Run:
    """A command during which such files changed."""

    actor: Actor = Actor()
    started_at: float = 0.0
    ended_at: float = 0.0

    def covers(self, changed_at: float) -> bool:
        return self.started_at - CLOCK_TICK <= changed_at <= self.ended_at


@dataclass(frozen=True)
class _Runs:
    """The latest such commands, oldest first."""

    runs: tuple[Run, ...] = ()


def folders_among(untracked: Collection[str]) -> dict[str, list[str]]:
    """The deepest folders that hold too many of these paths, each with its paths."""
    if len(untracked) <= limits.UNTRACKED_FILES:
        return {}
    by_depth: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in untracked:
        by_depth[path.count("/")][path.rpartition("/")[0]].append(path)
    found = {}
    for depth in range(max(by_depth), -1, -1):
        for folder, paths in by_depth[depth].items():
            if len(paths) > limits.UNTRACKED_FILES:
                drafts = _drafts(folder, paths)
                found[folder or "."] = [path for path in paths if path not in drafts]
            elif depth:
                by_depth[depth - 1][folder.rpartition("/")[0]] += paths
    return found


def _drafts(folder: str, paths: Collection[str]) -> set[str]:
    """The few paths in a crowded folder that lie apart from the many, in another subfolder or with another ending."""
    groups = defaultdict(list)
    for path in paths:
        first, is_subfolder, _ = path[len(folder) :].lstrip("/").partition("/")
        if not artifacts.is_replaceable_file(path):
            groups[first if is_subfolder else "", os.path.splitext(path)[1]].append(path)
    for largest in (_DRAFTS, 20, 5, 1):
        drafts = {path for some in groups.values() if len(some) <= largest for path in some}
        if len(drafts) <= _DRAFTS:
            return drafts
    return set()


def runs(view: Snapshot) -> tuple[Run, ...]:
    return (records.load(_Runs, view.get(MARKS, _KEY)) or _Runs()).runs


def note_run(workspace: Workspace, call: OpenCall) -> None:
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        latest = (*runs(transaction), Run(call.actor, call.started_at, transaction.now))[-_REMEMBERED:]
        transaction.put(MARKS, _KEY, records.dump(_Runs(latest)))
