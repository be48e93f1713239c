"""Bringing kept versions back."""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass

from dibs import journal, limits
from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.claims import leases
from dibs.claims.lease import Conflict
from dibs.errors import DibsError
from dibs.system import files, paths
from dibs.worklog import history, tracking
from dibs.worklog.history import Version
from dibs.workspace import Place, Workspace, by_worktree


@dataclass(frozen=True)
class Kept:
    version: Version
    place: Place  # where it came from, or that path in this checkout if its worktree is gone

    def read(self) -> bytes:
        return history.read_checked(self.place.workspace.state, self.version)


def find(workspace: Workspace, version_id: str) -> Kept:
    """A submodule has a history of its own, but an agent is given the id wherever it is."""
    for each in workspace.nested:
        for version in history.versions(each.state):
            if version.id == version_id:
                return _kept(each, version)
    raise DibsError(f"there is no version {version_id[:40]!r}; `dibs history` lists the ones that are kept")


def latest_by(workspace: Workspace, name: str, before: float) -> list[Kept]:
    """For each file, the last version that this agent wrote before then."""
    latest: dict[str, Kept] = {}
    for each in {each.state: each for each in (*workspace.submodules(), workspace)}.values():
        for version in history.versions(each.state):
            if name in (version.agent, version.label) and version.at < before:
                kept = _kept(each, version)
                latest.setdefault(kept.place.file, kept)
    return sorted(latest.values(), key=lambda kept: kept.place.file)


def _kept(workspace: Workspace, version: Version) -> Kept:
    there = workspace.at_root(version.worktree)
    return Kept(
        version, Place(there if there and there.state == workspace.state else workspace, version.path)
    )


def restorable(kept: Kept) -> bytes:
    """Its content, or DibsError if that is damaged or cannot go back."""
    file = os.path.normpath(kept.place.file)
    inside = os.path.realpath(file) == file and paths.relative(file, kept.place.workspace.repo.root)
    if not inside or os.path.isdir(file):
        raise DibsError(
            f"{file} is now a link or a folder; move it, or use `dibs history show {kept.version.id}`"
        )
    return kept.read()


def claims_against(workspace: Workspace, actor: Actor, chosen: Sequence[Kept]) -> list[Conflict]:
    places = [place for kept in chosen for place in workspace.places(os.path.normpath(kept.place.file))]
    return [
        Conflict(path, lease)
        for there, named in by_worktree(places)
        for lease, covered in leases.covering(there, there.store.snapshot(), named)
        if not leases.lets_in(there, lease, actor)
        for path in covered
    ]


def restore(actor: Actor, kept: Kept) -> str:
    """Returns the id of the version that keeps what was replaced; empty if there was no file."""
    version, place = kept.version, kept.place
    data = restorable(kept)
    target = calls.target_at(place, "restore")
    call = OpenCall(actor.key + calls.id_suffix(version.id), actor, targets=(target,))
    with tracking.when_unlocked(place.workspace, call, limits.EDIT_LOCK_WAIT) as (watcher, holder):
        if holder:
            raise DibsError(f"{holder.actor.shown} is writing {version.path} right now; try again shortly")
        replaced = watcher.observe(place)
        if os.path.exists(place.file) and not (replaced and replaced.version):
            raise DibsError(
                f"{version.path} cannot be kept first (it is ignored or too large, or the disk is full); "
                "move it away and try again"
            )
        _write(place.file, data, executable=version.executable)
        watcher.close(call)
    journal.record(place.workspace, "restore", actor, paths=[version.path], version=version.id)
    return replaced.version if replaced else ""


def _write(file: str, data: bytes, *, executable: bool) -> None:
    mode = stat.S_IMODE(os.stat(file).st_mode) if os.path.exists(file) else None
    files.write_atomic(file, data, 0o777 if executable else 0o666)
    if mode is not None:
        os.chmod(file, mode | (mode & 0o444) >> 2 if executable else mode & ~0o111)
