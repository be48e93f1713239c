"""The working files, as one side of a merge with a new base. What counts is their bytes, not what git would store."""

import filecmp
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from dibs import limits
from dibs.conflicts.model import ConflictingFile
from dibs.git import conversion
from dibs.git.blobs import Blob
from dibs.git.conversion import Conversion
from dibs.git.status import GitStatus
from dibs.sync.carry.base_files import BaseFiles
from dibs.sync.carry.tree_merge import Incoming, MergedFile, merge_file
from dibs.system import paths
from dibs.textdiff import line_ends
from dibs.textdiff.content import Content, Mode
from dibs.worklog import writer
from dibs.worklog.record import letter_case
from dibs.worklog.storage import disk
from dibs.worklog.writer import folders
from dibs.workspace import Workspace

FILTERED = "content that a filter hides from git"  # a kind of clash


@dataclass(frozen=True)
class WorkingFiles:
    """See ``tree_merge.Uncommitted``. The bases have the files that are needed checked out."""

    workspace: Workspace
    status: GitStatus
    renames: Mapping[str, str]
    changed: frozenset[str]
    old_base: BaseFiles
    new_base: BaseFiles

    @property
    def fold(self) -> paths.Fold:
        return self.workspace.fold

    def is_changed(self, path: str) -> bool:
        return path in self.changed

    def merge(self, incoming: Incoming, path: str) -> MergedFile | ConflictingFile:
        if incoming.new and self.holds(path, incoming.new, incoming.new_path):
            return incoming.new
        versions = [
            self._file(path),
            self.old_base.file(incoming.old_path),
            self.new_base.file(incoming.new_path),
        ]
        if any(disk.look(file).size > limits.HISTORY_FILE_BYTES for file in versions):
            return ConflictingFile(path, "too large to merge")
        base = self._with_line_ends_of(path, self.old_base.content(incoming.old_path, incoming.old))
        theirs = None
        if incoming.new:
            theirs = self._with_line_ends_of(path, self.new_base.content(incoming.new_path, incoming.new))
        on_disk = writer.read(self.workspace, path)
        ours = on_disk and replace(on_disk, mode=self._mode_in_git(path, on_disk, base))
        merged = merge_file(path, base, ours, theirs)
        if isinstance(merged, ConflictingFile):
            return merged if path in self.status.by_path else replace(merged, kind=FILTERED)
        if merged and ours and on_disk and merged.mode == ours.mode:
            return replace(merged, mode=on_disk.mode)
        return merged

    def in_the_way(self, path: str) -> list[str]:
        """Ignored files count too, though git would overwrite them: it has no copy of those."""
        return folders.in_the_way(self.workspace, path) or (
            [path] if disk.look(self._file(path)).exists else []
        )

    def holds(self, path: str, version: Content | Blob, path_in_base: str = "") -> bool:
        if isinstance(version, Content):
            return (
                disk.look(self._file(path)).size == len(version.data)
                and writer.read(self.workspace, path) == version
            )
        file, other = self._file(path), self.new_base.file(path_in_base or path)
        return disk.look(file).mode == disk.look(other).mode and have_same_bytes(file, other)

    def _file(self, path: str) -> str:
        return self.workspace.repo.file(letter_case.on_disk(self.workspace, path))

    def _mode_in_git(self, path: str, on_disk: Content, base: Content) -> Mode:
        """It is not the disk's where ``core.fileMode`` or ``core.symlinks`` is off."""
        if (entry := self.status.by_path.get(path)) and entry.mode:
            return Mode.of(entry.mode)
        return Mode.SYMLINK if on_disk.mode == Mode.SYMLINK else base.mode

    def _with_line_ends_of(self, path: str, content: Content) -> Content:
        """Where git makes no difference between LF and CRLF, the working file's kind is no change."""
        ending = conversion.line_end_of(self._file(path))
        ends_differ = (
            ending and line_ends.first(content.data) not in (ending, "") and b"\0" not in content.data
        )
        if ends_differ and conversion.conversions(self.workspace.repo, [path])[path] == Conversion.LINE_ENDS:
            return replace(content, data=line_ends.converted(content.data, ending))
        return content


def have_same_bytes(file: str, other: str) -> bool:
    """Whether both exist, and hold the same. Files of any size are compared in pieces."""
    first, second = disk.look(file), disk.look(other)
    if not first.exists or not second.exists or os.path.islink(file) != os.path.islink(other):
        return False
    if first.mode == Mode.SYMLINK:
        return os.readlink(file) == os.readlink(other)
    filecmp.clear_cache()
    return filecmp.cmp(file, other, shallow=False)
