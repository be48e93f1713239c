"""Bringing kept versions back."""

import os
import stat
from collections.abc import Sequence

from dibs import limits
from dibs.errors import DibsError
from dibs.rules.identity import Actor
from dibs.rules.leases import Conflict
from dibs.services import journal
from dibs.services.claiming import leases
from dibs.services.work import calls, history, tracking
from dibs.services.work.calls import OpenCall
from dibs.services.work.history import Version
from dibs.services.workspace import Place, Workspace
from dibs.system import files, paths


def latest_by(workspace: Workspace, name: str, before: float) -> list[Version]:
    """For each file, the last version that this agent wrote before then."""
    latest: dict[tuple[str, str], Version] = {}
    for version in history.versions(workspace.state):
        if name in (version.agent, version.label) and version.at < before:
            latest.setdefault((version.worktree, version.path), version)
    return sorted(latest.values(), key=lambda version: version.path)


def destination(workspace: Workspace, version: Version) -> Place:
    """Where the version came from, or this worktree if that one is gone."""
    there = workspace.at_root(version.worktree)
    place = Place(there if there and there.state == workspace.state else workspace, version.path)
    file = os.path.normpath(place.file)
    inside = os.path.realpath(file) == file and paths.relative(file, place.workspace.repo.root)
    if not inside or os.path.isdir(file):
        raise DibsError(f"{file} is now a link or a folder; move it, or use `dibs history show {version.id}`")
    return place


def claims_against(workspace: Workspace, actor: Actor, versions: Sequence[Version]) -> list[Conflict]:
    held = leases.covering(workspace, workspace.store.snapshot(), [version.path for version in versions])
    return [
        Conflict(path, lease)
        for lease, covered in held
        if not leases.lets_in(workspace, lease, actor)
        for path in covered
    ]


def restore(workspace: Workspace, actor: Actor, version: Version) -> str:
    """Returns the id of the version that keeps what was replaced; empty if there was no file."""
    data = history.read_checked(workspace.state, version)
    place = destination(workspace, version)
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
    journal.record(workspace, "restore", actor, paths=[version.path], version=version.id)
    return replaced.version if replaced else ""


def _write(file: str, data: bytes, *, executable: bool) -> None:
    mode = stat.S_IMODE(os.stat(file).st_mode) if os.path.exists(file) else None
    files.write_atomic(file, data, 0o777 if executable else 0o666)
    if mode is not None:
        os.chmod(file, mode | (mode & 0o444) >> 2 if executable else mode & ~0o111)
