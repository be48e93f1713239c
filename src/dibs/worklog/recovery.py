"""Bringing kept versions back."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from dibs import journal
from dibs.agents.identity import Actor
from dibs.claims import leases
from dibs.claims.lease import Conflict
from dibs.errors import DibsError
from dibs.system import paths
from dibs.textdiff.content import Content
from dibs.worklog.overwrite import loss_reports
from dibs.worklog.storage import disk, history
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.writer import rewriting
from dibs.workspace import Place, Workspace, by_worktree


@dataclass(frozen=True)
class Kept:
    version: Version
    place: Place  # where it came from, or that path in this checkout if its worktree is gone
    data: bytes | None = None  # what to restore, if not exactly that version

    def read(self) -> bytes:
        if self.data is not None:
            return self.data
        return history.read_checked(self.place.workspace.state, self.version)


def find(workspace: Workspace, version_id: str) -> Kept:
    """The kept version with this id. Submodules are searched too, since each has a history of its own."""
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
    """A kept version's bytes. Raises DibsError if they are damaged, or if its path is now a folder or behind a link."""
    file = os.path.normpath(kept.place.file)
    inside = not disk.is_behind_a_link(kept.place) and paths.relative(file, kept.place.workspace.repo.root)
    if not inside or os.path.isdir(file):
        raise DibsError(
            f"{file} is now a folder, or lies behind a link; move it, or use `dibs history show {kept.version.id}`"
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
    """Put a version back. Returns the id of the version that keeps what was replaced; empty if there was no file."""
    version, place = kept.version, kept.place
    content = Content(restorable(kept), version.mode)
    with rewriting(place.workspace, actor, [place.path]) as files:
        files.write(place.path, content, Cause.GIT)
        if before := files.logs.get(place.path):
            loss_reports.report_restore(place, actor, before)
    journal.record(place.workspace, "restore", actor, paths=[version.path], version=version.id)
    return files.replaced(place.path)
