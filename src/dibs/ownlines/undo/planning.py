"""Working out what an undo would do to each file, and which files it must leave alone."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.git import blobs, operations
from dibs.ownlines import owners, patches, refusals, reversal, selection
from dibs.ownlines.patches import Patch
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Part
from dibs.ownlines.undo.committed import CommittedVersions
from dibs.ownlines.undo.overwritten import Overwritten, Target
from dibs.ownlines.work import Scope, Work, gather, path_of
from dibs.text import printable
from dibs.textdiff import lines
from dibs.textdiff.content import Content
from dibs.worklog import writer
from dibs.worklog.blame.contents import Contents
from dibs.worklog.storage import disk, history, logs
from dibs.worklog.storage.revisions import ABSENT, PERSON, TOO_LARGE, FileLog, Revision, shown
from dibs.worklog.uncommitted import FileBlame, blame_file
from dibs.worklog.writer import FileUpdate, Fingerprint, Source, Stored
from dibs.workspace import Place, Workspace


class _CannotUndo(Exception):
    """Says why, for one file."""


@dataclass(frozen=True)
class FileUndo:
    own: Part
    updates: Mapping[str, FileUpdate]  # two for a rename
    staying: Part | None = None  # the file's other changes, where it is undone by lines


@dataclass(frozen=True)
class UndoPlan:
    work: Work
    target: Target
    files: Sequence[FileUndo]
    authors: Sequence[Actor]
    settled: Sequence[str]  # the files in which none of the target's revisions will be left
    left_out: Mapping[str, str]  # by path, why a file cannot be undone
    patch: Patch  # the lines that go, as the change that once brought them

    @property
    def updates(self) -> dict[str, FileUpdate]:
        return _joined(self.files)


def plan(workspace: Workspace, caller: Actor, scope: Scope) -> UndoPlan:
    """What an undo would do. Raises ``Refused`` if the lines are not the caller's to undo, or no file can be undone."""
    work = gather(workspace, caller, scope, most_bytes=limits.HISTORY_FILE_BYTES)
    # What a merge has brought is staged, and counts as the lines of whoever ran it.
    if any(work.status.by_path[path].staged for part in work.parts for path in part.paths):
        operations.require_none_in_progress(workspace.repo, "undo")
    planner = _Planner(workspace, work, scope)
    files = planner.files()
    authors = planner.authors(files)
    if not owners.is_person(caller):
        _require_entitled(caller, work, authors)
        files = planner.unclaimed(files, caller)
    files = planner.unobstructed(files)
    if not files:
        raise planner.why_nothing()
    settled = [log.path for log in planner.touched if log.path not in planner.left_out]
    return UndoPlan(
        work, planner.target, files, authors, settled, planner.left_out, _patch(workspace, work, files)
    )


def describe_left_out(left_out: Mapping[str, str]) -> list[str]:
    return [f"Left {printable(path)} as it is: {reason}." for path, reason in left_out.items()]


class _Planner:
    def __init__(self, workspace: Workspace, work: Work, scope: Scope) -> None:
        self._workspace, self._work, self._contents = workspace, work, Contents(workspace)
        self.target = Target(work.is_own, scope.since)
        self.left_out: dict[str, str] = {}
        self._refusal: Refused | None = None
        self._logs = logs.in_checkout(workspace.local.snapshot(), workspace.repo)
        places = [Place(workspace, path_of(workspace, word)) for word in scope.paths]
        self.touched = [
            log
            for log in self._logs.values()
            if not places or any(place.contains(log.path) for place in places)
            if any(self.target.has(log, each) for each in log.revisions)
        ]
        times = (each.at for log in self.touched for each in log.revisions if each.authors and each.at)
        self._committed = CommittedVersions(workspace, min(times, default=0))

    def authors(self, files: Sequence[FileUndo]) -> list[Actor]:
        """Those whose changes would go, even if they have only removed others' lines."""
        changed = [each.own.blame.log for each in files]
        behind = (
            log.authors_of(each) for log in changed for each in log.revisions if self.target.has(log, each)
        )
        return selection.distinct(
            [*self._work.authors, *(author for authors in behind for author in authors)]
        )

    def files(self) -> list[FileUndo]:
        parts, found = {part.blame.path: part for part in self._work.parts}, []
        touched = {*parts, *(log.path for log in self.touched), *(each.path for each in self._work.tangles)}
        for blame in (*(each for each in self._work.blames if each.path in touched), *self._unlisted()):
            try:
                found.append(self._file(parts.get(blame.path) or Part(blame)))
            except (_CannotUndo, PermissionError) as reason:
                self.left_out[blame.path] = str(reason)
        return [each for each in found if each.updates]

    def unclaimed(self, files: list[FileUndo], caller: Actor) -> list[FileUndo]:
        try:
            refusals.require_unclaimed(self._workspace, [caller], list(_joined(files)), "Nothing was undone")
        except Refused as refusal:
            self._refusal = refusal
            return self._without(
                files, dict.fromkeys(refusal.details["held"], "it is claimed; `dibs status` says by whom")
            )
        return files

    def unobstructed(self, files: list[FileUndo]) -> list[FileUndo]:
        while obstacles := writer.obstacles(self._workspace, _joined(files)):
            files = self._without(files, obstacles)
        return files

    def why_nothing(self) -> DibsError:
        if self._refusal:
            return self._refusal
        if tangles := [each for each in self._work.tangles if each.path in self.left_out]:
            return refusals.entangled(replace(self._work, tangles=tangles), "Nothing was undone")
        if self.left_out:
            return Refused(
                "\n".join(["Nothing was undone.", *describe_left_out(self.left_out)]),
                {"left_out": self.left_out},
            )
        return DibsError(f"nothing to undo: {self._work.why_empty()}")

    def _without(self, files: list[FileUndo], reasons: Mapping[str, str]) -> list[FileUndo]:
        for each in files:
            for path in each.updates.keys() & reasons.keys():
                self.left_out[each.own.blame.path] = reasons[path]
        return [each for each in files if each.own.blame.path not in self.left_out]

    def _unlisted(self) -> Iterator[FileBlame]:
        """The files that git lists as unchanged, or not at all, in which the owner may have removed others' work."""
        moved = {each.renamed_from for log in self._logs.values() for each in log.revisions}
        candidates = [
            log
            for log in self.touched
            if log.path not in self._work.status.by_path and not (log.content == ABSENT and log.path in moved)
            if any(each.authors and not self.target.has(log, each) for each in log.revisions)
        ]
        bases = blobs.listed(self._workspace.repo, "HEAD", [log.path for log in candidates])
        self._contents.prefetch((blob.id, path) for path, blob in bases.items())
        return (blame_file(self._contents, log, bases[log.path]) for log in candidates)

    def _file(self, own: Part) -> FileUndo:
        blame, overwritten = own.blame, Overwritten(own.blame, self.target, self._committed)
        is_listed = blame.path in self._work.status.by_path
        has_lines = not blame.is_whole and bool(blame.base or blame.current)
        version = overwritten.whole_version()
        if version and not (has_lines and self._has_lines(blame.log, version)):
            return self._undone(own, self._path_before(own), self._kept(blame.log, version))
        tangles = [each for each in self._work.tangles if each.path == blame.path]
        going = overwritten.widened(own) if has_lines else own
        if going is None or any(not each.line for each in tangles):
            others = [author for each in tangles for author in each.authors if not self._work.is_own(author)]
            flags = refusals.with_flags(selection.distinct(others))
            raise _CannotUndo(f"it has lines with more than one author; `{flags}` undoes the others' too")
        path = self._path_before(own)
        if not going and path == blame.path:
            return FileUndo(own, {})
        if not is_listed:  # an ignored file has no own lines, but they must give way to what comes back
            going |= reversal.since(selection.own(blame, self._work.is_own), self.target.since)
        staying = going.rest()
        return replace(self._undone(own, path, self._source(staying)), staying=staying)

    def _has_lines(self, log: FileLog, revision: Revision) -> bool:
        """An absent, empty or binary version can only come back as a whole."""
        found = self._contents.lines_or_whole(revision.content, log.path)
        return bool(found) and not lines.whole_content_id(found[0])

    def _path_before(self, own: Part) -> str:
        """Where the file was before the owner moved it, whether or not HEAD has it."""
        log = own.blame.log
        if own.blame.renamed_from or own.blame.base:
            return own.rest().committed_path
        moves = [each for each in log.revisions if each.renamed_from and not each.undone]
        own_moves = [each.renamed_from for each in moves if self.target.has(log, each)]
        is_last_mover = bool(moves) and self.target.has(log, moves[-1])
        if (
            is_last_mover
            and log.content != ABSENT
            and not os.path.lexists(self._workspace.repo.file(own_moves[0]))
        ):
            return own_moves[0]
        return log.path

    def _source(self, staying: Part) -> Source | None:
        """The log has no bytes of an oversized file, so HEAD's comes from git and the working one from the store."""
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
        return blobs.in_tree(self._workspace.repo, self._work.head, [in_head])[in_head]

    def _kept(self, log: FileLog, revision: Revision) -> Source | None:
        if revision.content == ABSENT:
            return None
        if (data := self._contents.data(revision.content, log.path)) is not None:
            return Content(data, revision.mode)
        for version in reversed(history.versions_under(self._workspace, Place(self._workspace, log.path))):
            if revision.content.startswith(f"{TOO_LARGE}{version.size}:") and version.at >= revision.at:
                return Stored(version.content, revision.mode)
        writers = " or ".join(map(shown, log.authors_of(revision)))
        raise _CannotUndo(f"no copy is kept of what {writers} had there before")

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
            raise _CannotUndo(
                f"it is over {most} MB, so no copy could be kept; remove or restore it yourself"
            )
        return found


def _joined(files: Sequence[FileUndo]) -> dict[str, FileUpdate]:
    """Where one file leaves a path and another takes it, the one update goes from the first to the second."""
    joined: dict[str, FileUpdate] = {}
    for path, update in (item for each in files for item in each.updates.items()):
        other = joined.get(path, update)
        joined[path] = replace(update, old=update.old or other.old, new=update.new or other.new)
    return joined


def _patch(workspace: Workspace, work: Work, files: Sequence[FileUndo]) -> Patch:
    """Oversized files are not in it."""
    before, after = {}, {}
    for path, update in _joined(files).items():
        if isinstance(update.old, Content | None) and isinstance(update.new, Content | None):
            before[path], after[path] = update.old, update.new
    return patches.against(workspace.repo, work.head, before, after)


def _require_entitled(caller: Actor, work: Work, authors: Sequence[Actor]) -> None:
    own, roll = work.roll.own_of([caller]), replace(work.roll, authors=authors)
    for author in (author for author in authors if not own(author)):
        if author.key == PERSON.key:
            raise Refused("Nothing was undone: those lines are the person's. Ask your user to undo them.")
        if roll.is_live(author) or roll.has_live_heir(author):
            raise Refused(
                f"Nothing was undone: {shown(author)} is still at work, and only it or a person may undo its lines. "
                f"Ask it with `dibs note --to {shlex.quote(owners.name_of(author))} MESSAGE`."
            )
