"""The versions of files that recent commits hold. What was removed after it was committed is not lost work."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from dibs.git import blobs
from dibs.git.blobs import RAW_FORMAT, Difference
from dibs.git.run import try_git
from dibs.worklog.blame.contents import Contents
from dibs.worklog.storage.revisions import ABSENT
from dibs.workspace import Workspace

_VERSIONS_READ = 50  # of one file


class CommittedVersions:
    """Each file before and after every commit since some instant. Git is asked only when that is needed."""

    def __init__(self, workspace: Workspace, since: float) -> None:
        self._repo, self._contents, self._since = workspace.repo, Contents(workspace), since

    def ids(self, path: str, *, anywhere: bool) -> set[str]:
        """The content ids of a file's committed versions. ``anywhere`` includes other branches and stashes."""
        changes = (self._anywhere if anywhere else self._in_head).get(path, ())
        found = list(dict.fromkeys(blob.id for each in changes for blob in (each.new, each.old)))[
            :_VERSIONS_READ
        ]
        self._contents.prefetch((blob, path) for blob in found if blob)
        return {self._contents.of_blob(blob, path) if blob else ABSENT for blob in found}

    def has_come_back(self, path: str) -> bool:
        """Whether commits have changed the file and then returned it to what it was."""
        changes = self._in_head.get(path, [])
        return any(each.old.id == changes[0].new.id != each.new.id for each in changes)

    def texts(self, path: str, *, anywhere: bool) -> list[str]:
        return ["".join(self._contents.lines(each, path) or ()) for each in self.ids(path, anywhere=anywhere)]

    @cached_property
    def _in_head(self) -> Mapping[str, list[Difference]]:
        return self._changes("HEAD")

    @cached_property
    def _anywhere(self) -> Mapping[str, list[Difference]]:
        return self._changes("--all", "--reflog")

    def _changes(self, *tips: str) -> Mapping[str, list[Difference]]:
        """The changes of the recent commits that lead to these tips, by path and the latest first."""
        commits = try_git(self._repo.root, "rev-list", f"--max-age={int(self._since) - 1}", *tips, "--")
        flags = ("--stdin", "-r", "-m", "--root", "--no-commit-id", *RAW_FORMAT)
        raw = try_git(self._repo.root, "diff-tree", *flags, stdin=commits) if commits else None
        found: dict[str, list[Difference]] = defaultdict(list)
        for path, each in blobs.each_difference(raw or b""):
            found[path].append(each)
        return found
