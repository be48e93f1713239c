"""The revisions by which a file's log comes to hold what the file was found to hold."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from dibs.agents import calls
from dibs.events import WriteKind
from dibs.git.blobs import Blob
from dibs.git.run import GitError
from dibs.textdiff.content import Mode
from dibs.worklog.blame.contents import Contents
from dibs.worklog.record.authorship import files
from dibs.worklog.record.authorship.file_changes import FileChange
from dibs.worklog.record.authorship.files import ExplainedStep
from dibs.worklog.record.authorship.in_flight import InFlight
from dibs.worklog.record.scan import ScannedFile
from dibs.worklog.storage import disk, logs, objects
from dibs.worklog.storage.disk import CLOCK_TICK, last_touched
from dibs.worklog.storage.recorded import Explanation, Recorded
from dibs.worklog.storage.revisions import PERSON, Cause, FileLog, Read, Revision
from dibs.workspace import Place, Workspace


class NewRevisions:
    """For some scanned files in one worktree."""

    def __init__(
        self,
        workspace: Workspace,
        found: Sequence[ScannedFile],
        moves: Mapping[str, ScannedFile],
        in_flight: InFlight,
        known: Explanation | None,
        *,
        has_ended: bool,
    ) -> None:
        """``moves`` is as ``renames.among`` gives it. ``has_ended`` says that a call's end has just been reported."""
        self._workspace, self._found, self._moves = workspace, found, moves
        self._in_flight, self._known, self._has_ended = in_flight, known, has_ended
        self._sources = {each.place.path for each in moves.values()}
        self._explained = {id(each): self._explain(each) for each in found if each.differs}

    def of(self, scanned: ScannedFile, now: float) -> list[Recorded]:
        """Oldest first. The first ``before`` has no revision if nothing is known of the file's past."""
        log, changed_at, steps = self._explained.get(id(scanned)) or self._explain(scanned)
        source, is_source = self._source(scanned), scanned.place.path in self._sources
        at = round(now if changed_at is None else min(now, changed_at + CLOCK_TICK), 6)  # as it is stored
        added = []
        for step in steps:
            content = scanned.content if step.result is None else objects.content_id(step.result)
            origin = source.place.path if source and step is steps[0] else ""
            revision = Revision(0, at, content=content, mode=scanned.on_disk.mode, renamed_from=origin)
            after = _revised(log, revision, step.explanation, scanned)
            added.append(Recorded(scanned.place, log, after, step.explanation, is_source))
            log = after
        return added

    def _explain(self, scanned: ScannedFile) -> tuple[FileLog, float | None, list[ExplainedStep]]:
        """The log to add to, when the file changed, and the steps by which it did."""
        place, source, on_disk = scanned.place, self._source(scanned), scanned.on_disk
        if source or (self._has_ended and not scanned.log and scanned.base == Blob()):
            on_disk = disk.with_time_of_arrival(place, on_disk)
        changed_at = last_touched(place.file, on_disk)
        # On a disk that keeps whole seconds, as exFAT does, a rename may change neither a file's times nor a folder's.
        is_moved = source or place.path in self._sources
        if scanned.former_path or (is_moved and changed_at and not changed_at % 1):
            changed_at = None
        declared = self._known or self._in_flight.declaration(calls.target_at(place), changed_at)
        log = _start(
            scanned, source, is_new=bool(declared and declared.target and not declared.target.existed)
        )
        if self._known:
            is_git = scanned.by_git and not self._known.target
            return (
                log,
                on_disk.changed_at,
                [ExplainedStep(replace(self._known, cause=Cause.GIT) if is_git else self._known)],
            )
        change = FileChange(
            place,
            changed_at,
            log.content if log.revisions else None,
            scanned.content,
            lambda content: self._contents.data(content, place.path),
            log.revisions,
            scanned.by_git,
            scanned.from_git,
        )
        steps = files.explain(change, self._in_flight)
        return log, on_disk.changed_at, steps if self._keep(scanned, steps[:-1]) else [_as_one(steps)]

    def _keep(self, scanned: ScannedFile, steps: Sequence[ExplainedStep]) -> bool:
        """Store what the file held after each of these steps. Nothing is stored for a mere preview."""
        state, results = self._workspace.state, [step.result or b"" for step in steps]
        return all(
            scanned.stored
            and objects.put(
                state,
                objects.content_id(data),
                data,
                scanned.content,
                private=objects.is_private(state, scanned.content),
            )
            for data in results
        )

    def _source(self, scanned: ScannedFile) -> ScannedFile | None:
        """The scan of the path from which the file was moved."""
        if scanned.former_path:
            return replace(scanned, place=Place(self._workspace, scanned.former_path))
        return self._moves.get(scanned.place.path)

    @cached_property
    def _contents(self) -> Contents:
        contents = Contents(self._workspace)
        with suppress(GitError):
            contents.prefetch(
                (each.base.id, each.place.path) for each in self._found if each.base and not each.log
            )
        return contents


def _as_one(steps: Sequence[ExplainedStep]) -> ExplainedStep:
    """The whole change, as one that any of the steps' authors may have made."""
    authors = {actor.key: actor for step in steps for actor in step.explanation.authors if actor != PERSON}
    return ExplainedStep(Explanation(Cause.COMMAND, (*authors.values(), PERSON)))


def _start(scanned: ScannedFile, moved_from: ScannedFile | None, *, is_new: bool) -> FileLog:
    """The log that the new revisions are added to. It has no revision if nothing is known of the file's past."""
    new, source = logs.new(scanned.place), moved_from or scanned
    if moved_from and source.log:
        return replace(source.log, key=new.key, path=new.path)
    if source.log:
        return source.log
    base = Blob() if is_new and not moved_from else source.base
    return new if base is None else new.with_revision(Revision(content=base.id, mode=Mode.of(base.mode)))


def _revised(log: FileLog, revision: Revision, explanation: Explanation, scanned: ScannedFile) -> FileLog:
    target = explanation.target
    log = replace(log, version="", bulk=False, worktree=scanned.place.workspace.repo.root)
    if not log.revisions and not target:
        first = replace(revision, cause=Cause.GIT if scanned.by_git else Cause.FOUND, renamed_from="")
        return log.with_revision(first, [] if scanned.by_git else [PERSON])
    revision = replace(
        revision,
        cause=explanation.cause,
        spans=target.spans if target else (),
        evidence=explanation.evidence,
        bystanders=tuple(actor.key for actor in explanation.bystanders),
    )
    log = log.with_revision(revision, explanation.authors)
    # Whoever writes a whole file has seen every line of it.
    if target and target.how == WriteKind.REPLACE and explanation.cause == Cause.TOOL:
        return log.with_reads([Read(explanation.authors[0].key, log.last.number)])
    return log
