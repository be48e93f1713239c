"""The index, as one side of a merge with a new base."""

from collections.abc import Iterator, Mapping

from dibs import limits
from dibs.conflicts.model import ConflictingFile
from dibs.git.blobs import Blob
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import LAZY_FETCH, git
from dibs.sync.carry.tree_merge import Incoming, MergedFile, merge_file
from dibs.system.paths import Fold
from dibs.textdiff.content import Content, Mode


class StagedFiles:
    """See ``tree_merge.Uncommitted``."""

    def __init__(self, repo: Repo, base: str, renames: Mapping[str, str]) -> None:
        """Of the working files' ``renames``, only those count that have been staged."""
        self._repo = repo
        self.fold: Fold = str  # an index tells all spellings apart
        self.entries = {path: each.new for path, each in Index(repo.root).differences_from(base).items()}
        self.renames = {
            old: new
            for old, new in renames.items()
            if self.entries.get(old) == Blob() and self.entries.get(new)
        }

    def is_changed(self, path: str) -> bool:
        return path in self.entries

    def has_already(self, incoming: Incoming) -> bool:
        paths = {incoming.old_path, incoming.new_path} - {""}
        return len(paths) == 1 and self.entries.get(paths.pop()) == incoming.new

    def merge(self, incoming: Incoming, path: str) -> MergedFile | ConflictingFile:
        versions = (incoming.old, self.entries[path], incoming.new)
        if self.entries[path] in (incoming.old, incoming.new):
            return incoming.new or None
        if incoming.old == incoming.new:
            return self.entries[path] or None
        if any(each.is_submodule for each in versions):
            return ConflictingFile(path, "submodule")
        if any(int(self._cat_file("-s", each)) > limits.HISTORY_FILE_BYTES for each in versions if each):
            return ConflictingFile(path, "too large to merge")
        return merge_file(path, *map(self._content, versions))

    def in_the_way(self, path: str) -> Iterator[str]:
        for other, blob in self.entries.items():
            if blob and (f"{other}/".startswith(f"{path}/") or path.startswith(f"{other}/")):
                yield other

    def holds(self, path: str, version: Content | Blob) -> bool:
        entry = self.entries[path]
        return version == (entry if isinstance(version, Blob) else self._content(entry))

    def stored(self, version: MergedFile) -> Blob:
        """A merge of blobs is in git's form already, so it passes through no filter."""
        if isinstance(version, Content):
            written = git(self._repo.root, "hash-object", "-w", "--no-filters", "--stdin", stdin=version.data)
            return Blob(written.decode().strip(), version.mode.value)
        return version or Blob()

    def _content(self, blob: Blob) -> Content | None:
        return Content(self._cat_file("blob", blob), Mode.of(blob.mode)) if blob else None

    def _cat_file(self, what: str, blob: Blob) -> bytes:
        return git(self._repo.root, "cat-file", what, blob.id, env=LAZY_FETCH, timeout=limits.HOUR)
