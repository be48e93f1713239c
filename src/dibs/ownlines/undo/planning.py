"""Which files an undo changes, and which it must leave alone."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor, distinct
from dibs.errors import DibsError
from dibs.git import blobs, operations
from dibs.ownlines import owners, patches, refusals, unsure
from dibs.ownlines.needs.definitions import Need
from dibs.ownlines.patches import Patch
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Part
from dibs.ownlines.undo import needed_lines, shared_lockfiles
from dibs.ownlines.undo.committed import CommittedVersions
from dibs.ownlines.undo.files import CannotUndo, FilePlanner, FileUndo
from dibs.ownlines.undo.overwritten import UndoTarget
from dibs.ownlines.work import Scope, Work, gather, path_of
from dibs.text import printable
from dibs.textdiff.content import Content
from dibs.worklog import writer
from dibs.worklog.blame.contents import Contents
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import ABSENT, PERSON, shown
from dibs.worklog.uncommitted import FileBlame, blame_file
from dibs.worklog.writer import FileUpdate
from dibs.workspace import Place, Workspace


@dataclass(frozen=True)
class UndoPlan:
    work: Work
    target: UndoTarget
    files: Sequence[FileUndo]
    authors: Sequence[Actor]
    settled: Sequence[str]  # the files in which none of the target's revisions will be left
    left_out: Mapping[str, str]  # by path, why a file cannot be undone
    patch: Patch  # the lines that go, as the change that once brought them
    needs: Sequence[Need]  # others' uses of definitions that go

    @property
    def updates(self) -> dict[str, FileUpdate]:
        return _joined(self.files)


def plan(workspace: Workspace, caller: Actor, scope: Scope) -> UndoPlan:
    """What an undo would do. Raises ``Refused`` if the lines are not the caller's to undo, or no file can be undone."""
    work = gather(workspace, caller, scope, most_bytes=limits.HISTORY_FILE_BYTES)
    # What a merge has brought is staged, and counts as the lines of whoever ran it.
    if any(work.status.by_path[path].staged for part in work.parts for path in part.paths):
        operations.require_none_in_progress(workspace.repo, "undo")
    unsure.ask_once(workspace, caller, scope, work, "Nothing was undone")
    planner = _Planner(workspace, work, scope)
    files = shared_lockfiles.matching(work, planner.files(), planner.left_out)
    authors = planner.authors(files)
    if not owners.is_person(caller):
        _require_entitled(caller, work, authors)
        files = planner.unclaimed(files, caller)
    files = planner.unobstructed(files)
    if not files:
        raise planner.why_nothing()
    settled = [log.path for log in planner.touched if log.path not in planner.left_out]
    needs = needed_lines.find(work, (each.remaining for each in files))
    return UndoPlan(
        work, planner.target, files, authors, settled, planner.left_out, _patch(workspace, work, files), needs
    )


def describe_left_out(left_out: Mapping[str, str]) -> list[str]:
    return [f"Left {printable(path)} as it is: {reason}." for path, reason in left_out.items()]


class _Planner:
    def __init__(self, workspace: Workspace, work: Work, scope: Scope) -> None:
        self._workspace, self._work, self._contents = workspace, work, Contents(workspace)
        self.target = UndoTarget(work.is_own, scope.since)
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
        committed = CommittedVersions(workspace, min(times, default=0))
        self._file_planner = FilePlanner(workspace, work, self.target, committed)

    def authors(self, files: Sequence[FileUndo]) -> list[Actor]:
        """The actors whose changes would go, even if they have only removed others' lines."""
        changed = [each.own.blame.log for each in files]
        behind = (
            log.authors_of(each) for log in changed for each in log.revisions if self.target.has(log, each)
        )
        return distinct([*self._work.authors, *(author for authors in behind for author in authors)])

    def files(self) -> list[FileUndo]:
        parts, found = {part.blame.path: part for part in self._work.parts}, []
        touched = {*parts, *(log.path for log in self.touched), *(each.path for each in self._work.tangles)}
        for blame in (*(each for each in self._work.blames if each.path in touched), *self._unlisted()):
            try:
                found.append(self._file_planner.plan(parts.get(blame.path) or Part(blame)))
            except (CannotUndo, PermissionError) as reason:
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
        bases |= {path: blob for path, blob in self._work.applied.files.items() if path in bases}
        self._contents.prefetch((blob.id, path) for path, blob in bases.items())
        return (blame_file(self._contents, log, bases[log.path]) for log in candidates)


def _joined(files: Sequence[FileUndo]) -> dict[str, FileUpdate]:
    """The updates by path. Where one file leaves a path and another takes it, the two become one update."""
    joined: dict[str, FileUpdate] = {}
    for path, update in (item for each in files for item in each.updates.items()):
        other = joined.get(path, update)
        joined[path] = replace(update, old=update.old or other.old, new=update.new or other.new)
    return joined


def _patch(workspace: Workspace, work: Work, files: Sequence[FileUndo]) -> Patch:
    """The patch of what the undo takes out, without oversized files."""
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
