"""Bringing kept versions back."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs import journal
from dibs.agents.identity import Actor
from dibs.claims import leases
from dibs.claims.lease import Conflict
from dibs.errors import DibsError
from dibs.system import paths
from dibs.text import clip
from dibs.textdiff.content import Content
from dibs.worklog import writer
from dibs.worklog.overwrite import loss_reports
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import disk, history, logs
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.writer import FileUpdate, Job, Source, Stored
from dibs.workspace import Place, Workspace, by_worktree

_OF_A_COPY = (None, Cause.FOUND)  # the causes of a version that stands for no change


@dataclass(frozen=True)
class Kept:
    version: Version
    place: Place  # where it came from, or that path in this checkout if its worktree is gone
    data: bytes | None = None  # what to restore, if not exactly that version

    @property
    def source(self) -> Source:
        version = self.version
        return (
            Stored(version.content, version.mode) if self.data is None else Content(self.data, version.mode)
        )

    @property
    def permissions(self) -> int | None:
        """If the file has been made more private since this version, it stays so."""
        log = logs.load(self.place.workspace.local.snapshot(), self.place)
        then, last = self.version.permissions, log.permissions if log else None
        return then & (last | 0o700) if then and last else then or last

    def read(self) -> bytes:
        if self.data is not None:
            return self.data
        return history.read_checked(self.place.workspace.state, self.version)


def listed(workspace: Workspace, place: Place | None) -> list[Version]:
    """The versions to show for a file or folder, newest first.

    A file may be copied again though it has not changed: when it is touched, when its copy grows old, or when its log
    begins. Such a copy is left out, in favour of the version that says who wrote that content, or else the first.
    """
    shown: dict[str, Version] = {}
    latest: dict[tuple[str, str], Version] = {}
    for version in reversed(history.versions_under(workspace, place)):
        last = latest.get(file := (version.worktree, version.path))
        if last and _holds_the_same(last, version):
            if version.cause in _OF_A_COPY:
                continue
            if last.cause in _OF_A_COPY:
                shown.pop(last.id, None)
        shown[version.id] = latest[file] = version
    return list(reversed(shown.values()))


def _holds_the_same(one: Version, other: Version) -> bool:
    return (one.content, one.mode, one.permissions) == (other.content, other.mode, other.permissions)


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


def claims_against(workspace: Workspace, actor: Actor, chosen: Sequence[Kept]) -> list[Conflict]:
    changed = (there.repo.file(path) for there, updates in _updates(chosen) for path in updates)
    places = [place for file in changed for place in workspace.places(os.path.normpath(file))]
    return [
        Conflict(path, lease)
        for there, named in by_worktree(places)
        for lease, covered in leases.covering(there, there.store.snapshot(), named)
        if not leases.lets_in(there, lease, actor)
        for path in covered
    ]


def restore(actor: Actor, chosen: Sequence[Kept]) -> dict[str, str]:
    """Put versions back, all or none in each worktree. Returns, by file, the version that keeps what was replaced.

    Files that stand where a version's file or its folders must go are removed, and kept too.
    """
    replaced: dict[str, str] = {}
    for workspace, updates in _updates(chosen):
        before = tracking.track_files(Recorder(workspace, actor), list(updates)).logs
        versions = writer.run(workspace, actor, Job("restore", updates)).versions
        replaced |= {workspace.repo.file(path): version for path, version in versions.items()}
        for path, log in before.items():
            loss_reports.report_restore(Place(workspace, path), actor, log)
    for kept in chosen:
        journal.record(
            kept.place.workspace, "restore", actor, paths=[kept.version.path], version=kept.version.id
        )
    return replaced


def _updates(chosen: Sequence[Kept]) -> Iterator[tuple[Workspace, dict[str, FileUpdate]]]:
    by_file = {kept.place.file: kept for kept in chosen}
    for workspace, restored in by_worktree(kept.place for kept in chosen):
        updates: dict[str, FileUpdate] = {}
        for path in restored:
            kept = by_file[workspace.repo.file(path)]
            for other in _in_the_way(kept):
                updates.setdefault(other, FileUpdate(writer.look(workspace, other), None))
            updates[path] = FileUpdate(
                writer.look(workspace, path), kept.source, permissions=kept.permissions
            )
        yield workspace, updates


def _in_the_way(kept: Kept) -> list[str]:
    """The files that must go for a version to come back. A link to a folder and another repository stay."""
    place = kept.place
    is_inside = paths.relative(os.path.normpath(place.file), place.workspace.repo.root)
    if is_inside and not disk.is_behind_a_link(place):
        others = writer.in_the_way(place.workspace, place.path)
        if not any(".git" in other.split("/") for other in others):
            return others
    raise DibsError(
        f"{clip(place.path, 200)} lies behind a link, or is now a repository; "
        f"move that, or use `dibs history show {kept.version.id}`"
    )
