"""The paths that one side changed, and where two sides' changes can meet. Nothing here runs git."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from dibs.system.paths import folders_above


@dataclass
class Changes:
    """The paths that one side of a merge has changed. A rename counts as a deletion and an addition."""

    paths: set[str] = field(default_factory=set)
    added: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)

    def note(self, path: str, letters: str) -> None:
        """Add a changed path, with git's status letters for it."""
        self.paths.add(path)
        if "A" in letters:
            self.added.add(path)
        if "D" in letters:
            self.deleted.add(path)

    def __or__(self, other: "Changes") -> "Changes":
        return Changes(self.paths | other.paths, self.added | other.added, self.deleted | other.deleted)

    @cached_property
    def folders(self) -> set[str]:
        return _folders(self.paths)

    @cached_property
    def grown(self) -> set[str]:
        return _folders(self.added)

    @cached_property
    def shrunk(self) -> set[str]:
        return _folders(self.deleted)


def contested(ours: Changes, theirs: Changes) -> set[str]:
    """The files and folders at which a merge could fail. If there are none, it cannot."""
    same_file = ours.paths & theirs.paths
    file_against_folder = (ours.paths & theirs.folders) | (ours.folders & theirs.paths)
    added_to_a_moved_folder = (ours.grown & theirs.shrunk) | (ours.shrunk & theirs.grown)
    return same_file | file_against_folder | added_to_a_moved_folder


def within(path: str, places: set[str]) -> bool:
    return path in places or not places.isdisjoint(folders_above(path))


def _folders(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in folders_above(path)}
