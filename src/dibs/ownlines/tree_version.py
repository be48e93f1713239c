"""Reading the files of a commit that has not been made yet."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from dibs.git import blobs, index
from dibs.git.blobs import Blob
from dibs.git.repo import Repo
from dibs.git.run import git, split_z
from dibs.ownlines.selection import Contents
from dibs.textdiff.content import Mode

_REGULAR = (Mode.FILE, Mode.EXECUTABLE)


@dataclass(frozen=True)
class TreeVersion:
    """A commit with some files changed. Only its regular files count, and git's filters are not run."""

    repo: Repo
    parent: str  # empty on an unborn branch
    changes: Contents

    @cached_property
    def paths(self) -> list[str]:
        unchanged = (path for path in self._blobs if path not in self.changes)
        return [*unchanged, *(path for path, each in self.changes.items() if each and each.mode in _REGULAR)]

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Those that are missing or oversized are left out."""
        wanted = set(paths).intersection(self.paths)
        ids = {path: self._blobs[path].id for path in wanted - self.changes.keys()}
        stored = blobs.read(self.repo, ids.values())
        found = {path: stored[blob] for path, blob in ids.items() if blob in stored}
        return found | {path: each.data for path, each in self.changes.items() if each and path in wanted}

    @cached_property
    def _blobs(self) -> dict[str, Blob]:
        listed = split_z(git(self.repo.root, "ls-tree", "-z", "-r", index.tree_of(self.repo, self.parent)))
        entries = ((*fields.split(), path) for fields, _, path in (line.partition("\t") for line in listed))
        # Git checks out no path with such a part, though a tree can hold one.
        return {
            path: Blob(blob, mode)
            for mode, _, blob, path in entries
            if mode in _REGULAR and not {"..", ".git", ""} & {*path.replace("\\", "/").split("/")}
        }
