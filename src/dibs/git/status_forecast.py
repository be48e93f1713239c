"""What ``git status`` will say part of the way through a shell command, before any of it has run."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from dibs.git import status
from dibs.git.blobs import INDEX
from dibs.git.run import GitError, GitTimeout
from dibs.git.status import GitStatus, StatusEntry
from dibs.system import paths

WORKTREE = ""  # stands for the working files where a revision is asked for


class StatusForecast:
    """Starts from the status of the worktree at ``root``, and is told of each git command in turn."""

    def __init__(self, root: str, now: GitStatus) -> None:
        self._root, self._now = root, now
        self._index: dict[str, str] = {}  # files whose entry will be replaced, and from where
        self._committed: set[str] = set()

    def stage(self, paths: Sequence[str]) -> None:
        self._index |= dict.fromkeys(paths, WORKTREE)

    def unstage(self, paths: Sequence[str]) -> None:
        self._index |= dict.fromkeys(paths, "HEAD")

    def commit(self, paths: Sequence[str]) -> None:
        """Note that these files will have been committed as they are in the working tree."""
        self._committed.update(paths)

    def staged_version(self, path: str) -> str:
        """Where what the index will hold is now: ``INDEX``, ``HEAD`` or the ``WORKTREE``."""
        return self._index.get(path, INDEX)

    def uncommitted(self, folder: str, pathspecs: Sequence[str] = ()) -> list[StatusEntry]:
        entries = self._matching(folder, pathspecs)
        return [self._by_then(entry) for entry in entries if entry.path not in self._committed]

    def _matching(self, folder: str, pathspecs: Sequence[str]) -> Sequence[StatusEntry]:
        """The entries that the pathspecs match.

        Git is asked unless they mean everything, or each names an uncommitted file.
        """
        named = {
            paths.relative(os.path.normpath(os.path.join(folder, each)), self._root) for each in pathspecs
        }
        is_plain = not any(re.search(r"^:|[*?[\\]", each) for each in pathspecs)
        if is_plain and (not pathspecs or "" in named):
            return self._now.entries
        if is_plain and named <= self._now.by_path.keys():
            return [entry for entry in self._now.entries if entry.path in named]
        try:
            return status.uncommitted(folder, pathspecs)
        except GitTimeout:
            raise
        except GitError:  # such as for a path outside the repository, which the command will fail on too
            return []

    def _by_then(self, entry: StatusEntry) -> StatusEntry:
        is_new, version = entry.code[0] in "A?", self.staged_version(entry.path)
        if version == WORKTREE:
            return replace(entry, code="A " if is_new else "M ")
        return entry if version == INDEX else replace(entry, code="??" if is_new else " M")
