"""A lockfile that holds several authors' work, as it would be for just one version of its manifests."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from dibs.agents.identity import Actor, distinct
from dibs.names import fingerprint
from dibs.ownlines import selection
from dibs.ownlines.derived import kept_versions, manifests, package_managers, relocking
from dibs.ownlines.derived.package_managers import PackageManager
from dibs.ownlines.derived.relocking import CannotRelock
from dibs.ownlines.selection import Contents
from dibs.ownlines.tree_version import TreeVersion
from dibs.ownlines.work import Work
from dibs.textdiff import line_ends
from dibs.textdiff.content import Content, Mode
from dibs.worklog import writer
from dibs.worklog.uncommitted import FileBlame
from dibs.workspace import Place


@dataclass(frozen=True)
class Lockfile:
    """A lockfile with uncommitted changes, which a known package manager keeps for the manifest beside it."""

    work: Work
    blame: FileBlame
    manager: PackageManager

    @property
    def path(self) -> str:
        return self.blame.path

    @property
    def manifest(self) -> str:
        return posixpath.join(posixpath.dirname(self.path), self.manager.manifest)

    @cached_property
    def others(self) -> list[Actor]:
        """Whoever else has changed the lockfile or its manifests."""
        paths = [self.path, *(each.path for each in self._changed_manifests)]
        parts = filter(None, map(self.work.others_in, paths))
        branches = [
            branch for path in (self.path, *self._on_branches) for branch in self.work.applied.changing(path)
        ]
        authors = [
            *(each for part in parts for each in part.authors),
            *(each for one in branches for each in one.owners),
        ]
        return distinct(each for each in authors if not self.work.is_own(each))

    def is_affected_by(self, changes: Contents) -> bool:
        """Whether these changes to the applied versions alter the lockfile, or what a manifest requires of it."""
        return changes.get(self.path, self.blame.base) != self.blame.base or self._has_new_manifests(changes)

    def matched(self, version: TreeVersion) -> Contents:
        """What ``version`` must have in place of its lockfile. Raises ``CannotRelock``."""
        if kept := kept_versions.find(self._place, self._own, self._inputs(version)):
            return {self.path: kept}
        try:
            return self.relocked(version)
        except CannotRelock:
            # For the checkout's own manifests, its lockfile is the answer, whoever's command wrote that.
            if self._has_new_manifests(self.work.contents()) and len(self.as_in_checkout(version)) == 1:
                return {self.path: self.blame.current}
            raise

    def relocked(self, version: TreeVersion) -> Contents:
        """The version's own lockfile, if the package manager leaves that unchanged.

        Otherwise the checkout's, pruned.
        """
        project, whole = relocking.inputs(self.manager, version), self.blame.current or Content(b"")
        own = _like(whole, version.read([self.path]).get(self.path, b""))
        if self.manifest not in project:
            raise CannotRelock(f"{self.manifest} is not yours, and is not committed")

        def run_on(start: Content) -> dict[str, bytes]:
            return relocking.run(self.manager, self.path, project | {self.path: start.data})

        if self.manager.completes_manifest:
            made = run_on(own)
            if not self._differ(made[self.manifest], project[self.manifest]):
                del made[self.manifest]
            return {path: _like(whole, data) for path, data in made.items()}
        if own.data and own != whole and self.manager.checks_packages:
            with suppress(CannotRelock):
                if _like(whole, run_on(own)[self.path]) == own:
                    return {self.path: own}
        return {self.path: _like(whole, run_on(whole)[self.path])}

    def as_in_checkout(self, version: TreeVersion) -> Contents:
        """The checkout's lockfile, and those of its manifests that call for another one than ``version``'s do."""
        paths = {*(each.path for each in self._changed_manifests), *self._on_branches}
        there, workspace = version.read(paths), self.work.checkout.workspace
        here = {path: writer.read(workspace, path) for path in paths}
        differing = {path: each for path, each in here.items() if self._differ(_data(each), there.get(path))}
        return {self.path: self.blame.current, **differing}

    def remember(self, version: TreeVersion, made: Content) -> None:
        """Record that the caller's own command has made this lockfile for that version's manifests."""
        kept_versions.remember(self._place, self._own, made, self._inputs(version))

    @property
    def _place(self) -> Place:
        return Place(self.work.checkout.workspace, self.path)

    @property
    def _own(self) -> Content | None:
        return selection.own(self.blame, self.work.is_own).content()

    @cached_property
    def _changed_manifests(self) -> list[FileBlame]:
        every = (each for each in self.work.everyones if self._is_manifest(each.path))
        return [each for each in every if self._differ(_data(each.base), _data(each.current))]

    @property
    def _on_branches(self) -> list[str]:
        return list(filter(self._is_manifest, self.work.applied.files))

    def _differ(self, one: bytes | None, other: bytes | None) -> bool:
        """Whether two versions of a manifest call for different lockfiles."""
        return manifests.locked_part(self.manager, one) != manifests.locked_part(self.manager, other)

    def _has_new_manifests(self, changes: Contents) -> bool:
        changed = (each for each in self._changed_manifests if each.path in changes)
        return any(self._differ(_data(each.base), _data(changes[each.path])) for each in changed)

    def _inputs(self, version: TreeVersion) -> str:
        found = sorted(version.read(filter(self._is_manifest, version.paths)).items())
        return fingerprint(ascii([(path, manifests.locked_part(self.manager, data)) for path, data in found]))

    def _is_manifest(self, path: str) -> bool:
        """Whether this is a manifest of the lockfile's project.

        One beside a lockfile of its own is another project's.
        """
        (folder, name), (top, lockfile) = posixpath.split(path), posixpath.split(self.path)
        if name != self.manager.manifest or not f"{folder}/".startswith(f"{top}/" if top else ""):
            return False
        return folder == top or not os.path.lexists(
            self._place.workspace.repo.file(posixpath.join(folder, lockfile))
        )


def shared(work: Work) -> list[Lockfile]:
    """The changed lockfiles in which, or in whose manifests, others have changes."""
    return [each for each in _changed(work) if each.others]


def is_its_tool(command: Sequence[str], path: str, content: Content | None) -> bool:
    manager = content and package_managers.of_lockfile(path, content.data)
    return bool(
        manager and manager.command[0] in (os.path.basename(word).partition(".")[0] for word in command)
    )


def _changed(work: Work) -> Iterator[Lockfile]:
    for blame in work.everyones:
        current = blame.current
        if current and current.data and current.mode != Mode.SYMLINK:
            manager = package_managers.of_lockfile(blame.path, current.data)
            lockfile = manager and Lockfile(work, blame, manager)
            if lockfile and os.path.isfile(work.checkout.workspace.repo.file(lockfile.manifest)):
                yield lockfile


def _data(content: Content | None) -> bytes | None:
    return content.data if content else None


def _like(sample: Content, data: bytes) -> Content:
    """The data as a file with the sample's mode and line ends."""
    return replace(sample, data=line_ends.converted(data, line_ends.first(sample.data) or line_ends.LF))
