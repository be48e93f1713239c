"""What one file becomes in an undo, and at which path."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import distinct
from dibs.ownlines import refusals, reversal, selection, soundness
from dibs.ownlines.selection import Part
from dibs.ownlines.undo import needed_lines
from dibs.ownlines.undo.committed import CommittedVersions
from dibs.ownlines.undo.overwritten import Overwritten, UndoTarget
from dibs.ownlines.work import Work
from dibs.text import printable
from dibs.textdiff import lines
from dibs.textdiff.content import Content
from dibs.worklog import writer
from dibs.worklog.blame.contents import Contents
from dibs.worklog.storage import disk, history
from dibs.worklog.storage.revisions import ABSENT, TOO_LARGE, FileLog, Revision, shown
from dibs.worklog.uncommitted import FileBlame
from dibs.worklog.writer import FileUpdate, Fingerprint, Source, Stored
from dibs.workspace import Place, Workspace


class CannotUndo(Exception):
    """One file cannot be undone. The message says why."""


@dataclass(frozen=True)
class FileUndo:
    own: Part
    updates: Mapping[str, FileUpdate]  # two for a rename
    staying: Part | None = None  # the file's other changes, where it is undone by lines
    kept_imports: needed_lines.KeptImports | None = None

    @property
    def remaining(self) -> Part:
        return self.kept_imports.remaining if self.kept_imports else self.own.rest()


class FilePlanner:
    def __init__(
        self, workspace: Workspace, work: Work, target: UndoTarget, committed: CommittedVersions
    ) -> None:
        self._workspace, self._work, self._target, self._committed = workspace, work, target, committed
        self._contents = Contents(workspace)

    def plan(self, own: Part) -> FileUndo:
        blame, overwritten = own.blame, Overwritten(own.blame, self._target, self._committed)
        is_listed = blame.path in self._work.status.by_path
        has_lines = not blame.is_whole and bool(blame.base or blame.current)
        version = overwritten.whole_version()
        if version and not (has_lines and self._has_lines(blame.log, version)):
            return self._undone(own, self._path_before(own), self._kept(blame.log, version))
        if not is_listed and not (has_lines and overwritten.has_removed_lines()):
            return FileUndo(own, {})
        tangles = list(selection.tangles(blame, self._work.is_own, self._target.since))
        going = overwritten.widened(own) if has_lines else own
        if going is None or any(not each.line for each in tangles):
            others = [author for each in tangles for author in each.authors if not self._work.is_own(author)]
            flags = refusals.with_flags(distinct(others))
            raise CannotUndo(f"it has lines with more than one author; `{flags}` undoes the others' too")
        going = replace(going, lines=going.lines | self._moved_here(own))
        path = self._path_before(own)
        if not going and path == blame.path:
            return FileUndo(own, {})
        if not is_listed:  # an ignored file has no own lines, but they must give way to what comes back
            going |= reversal.since(selection.own(blame, self._work.is_own), self._target.since)
        staying = going.rest()
        self._require_sound(own, staying)
        kept = needed_lines.kept_imports(own.rest(), staying)
        undone = self._undone(own, path, kept.content if kept else self._source(staying))
        return replace(undone, staying=staying, kept_imports=kept)

    def _moved_here(self, own: Part) -> set[int]:
        """Others' lines that the owner has moved to this file. They go, since they come back where they were."""
        going = {each.number for line in filter(own.touches, own.blame.lines) for each in line.revisions}
        moved = {
            line.index: line.carried_by.old_path
            for line in own.blame.lines
            if line.carried_by and line.carried_by.revision.number in going
            if self._target.has(own.blame.log, line.carried_by.revision)
        }
        if left_out := next((path for path in moved.values() if not self._work.covers(path)), None):
            raise CannotUndo(
                f"it has others' lines that were moved from {printable(left_out)}; name that file too"
            )
        return set(moved)

    def _require_sound(self, own: Part, staying: Part) -> None:
        """Raises ``CannotUndo`` if others' later lines are in the owner's new block, or would not parse alone."""
        blame, rest = own.blame, own.rest()
        first = min(
            (each.number for piece in filter(own.has, blame.pieces) for each in piece.revisions), default=0
        )
        later = [
            each
            for each in blame.revisions()
            if each.number > first and not self._target.has(blame.log, each)
        ]
        if blame.is_whole or not own.lines or not later:
            return
        if tangles := list(soundness.inside_others_blocks(rest)):
            why = "others have written in a block that would go"
            authors = [author for each in tangles for author in each.authors]
        elif soundness.breaks_the_syntax(blame, staying.content()):
            why, authors = "the others' changes alone would not parse", rest.authors
        else:
            return
        flags = refusals.with_flags(distinct(each for each in authors if not self._work.is_own(each)))
        raise CannotUndo(f"{why}; `{flags}` undoes the others' too")

    def _has_lines(self, log: FileLog, revision: Revision) -> bool:
        """Whether the version can come back line by line, which an absent, empty or binary one cannot."""
        found = self._contents.lines_or_whole(revision.content, log.path)
        return bool(found) and not lines.whole_content_id(found[0])

    def _path_before(self, own: Part) -> str:
        """Where the file was before the owner moved it, whether or not HEAD has it."""
        log = own.blame.log
        if own.blame.renamed_from or own.blame.base:
            return own.rest().committed_path
        moves = [each for each in log.revisions if each.renamed_from and not each.undone]
        own_moves = [each.renamed_from for each in moves if self._target.has(log, each)]
        is_last_mover = bool(moves) and self._target.has(log, moves[-1])
        if (
            is_last_mover
            and log.content != ABSENT
            and not os.path.lexists(self._workspace.repo.file(own_moves[0]))
        ):
            return own_moves[0]
        return log.path

    def _source(self, staying: Part) -> Source | None:
        """The file's new content.

        The log has no bytes of an oversized file, so those come from git or from the disk.
        """
        blame, content = staying.blame, staying.content()
        if (
            not content
            or not blame.is_whole
            or (content.data and len(content.data) <= limits.HISTORY_FILE_BYTES)
        ):
            return content
        if staying.lines or not any(line.changed for line in blame.lines):
            return writer.Copy(self._workspace.repo.file(blame.path), content.mode)
        in_head = staying.paths[0]
        return self._work.applied_blobs([in_head])[in_head]

    def _kept(self, log: FileLog, revision: Revision) -> Source | None:
        if revision.content == ABSENT:
            return None
        if (data := self._contents.data(revision.content, log.path)) is not None:
            return Content(data, revision.mode)
        for version in reversed(history.versions_under(self._workspace, Place(self._workspace, log.path))):
            if revision.content.startswith(f"{TOO_LARGE}{version.size}:") and version.at >= revision.at:
                return Stored(version.content, revision.mode)
        writers = " or ".join(map(shown, log.authors_of(revision)))
        raise CannotUndo(f"no copy is kept of what {writers} had there before")

    def _undone(self, own: Part, path: str, new: Source | None) -> FileUndo:
        blame, old = own.blame, self._found(own.blame)
        if path != blame.path:
            updates = {
                blame.path: FileUpdate(old, None),
                path: FileUpdate(None, new, permissions=blame.log.permissions),
            }
        else:
            updates = {} if new == old else {path: FileUpdate(old, new)}
        return FileUndo(own, updates)

    def _found(self, blame: FileBlame) -> Content | Fingerprint | None:
        if not blame.log.content.startswith(TOO_LARGE):
            return blame.current
        found = writer.look(self._workspace, blame.path)
        if disk.identify(None, disk.look(self._workspace.repo.file(blame.path))) != blame.log.content:
            raise writer.Stale(printable(blame.path))
        if not found.can_be_kept:
            most = limits.REPLACED_FILE_BYTES // limits.MB
            raise CannotUndo(f"it is over {most} MB, so no copy could be kept; remove or restore it yourself")
        return found
