"""What a job leaves in the work log: the contents that it replaced, and a revision of each file that it wrote."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dibs import limits
from dibs.agents import calls
from dibs.errors import DibsError
from dibs.system import swapping
from dibs.text import clip
from dibs.textdiff.content import Mode
from dibs.worklog.record import scan, tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.record.scan import ScannedFile
from dibs.worklog.storage import disk, history, logs, objects
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.recorded import Explanation
from dibs.worklog.storage.revisions import PERSON
from dibs.worklog.writer import drafts, fingerprints, progress
from dibs.worklog.writer.fingerprints import Fingerprint
from dibs.worklog.writer.job import FileUpdate, Stale
from dibs.worklog.writer.progress import FileStep, Progress
from dibs.workspace import Place, Workspace


def keep_old(workspace: Workspace, job: Progress, updates: Mapping[str, FileUpdate]) -> dict[str, str]:
    """Put what the files hold into the history. Returns the ids of those versions, by path."""
    recorder = Recorder(workspace, job.actor, opening=progress.call_key(workspace))
    known = tracking.track_files(recorder, [step.path for step in job.files]).logs
    ids, unlisted = {}, []
    for step in (step for step in job.files if step.old):
        if updates[step.path].kept_by_git and step.old.size > limits.HISTORY_FILE_BYTES:
            continue
        if not _store(workspace, step, workspace.repo.file(step.path), step.old):
            raise Stale(clip(step.path, 200))
        log = known.get(step.path)
        if log and log.version and log.content == step.old.content and not log.bulk:
            ids[step.path] = log.version
        else:  # it is too large for a log, or it was taken for build output
            unlisted.append(_version(workspace, step.path, step.old))
    _list(workspace, unlisted)
    return ids | {version.path: version.id for version in unlisted}


def keep_saves(workspace: Workspace, steps: Sequence[FileStep]) -> None:
    """Before the spares go, keep each that holds neither the planned old content nor the draft."""
    versions = []
    for step, spare in _spares(workspace, steps):
        held = fingerprints.of_file(spare)
        if held in (step.old, step.new):
            continue
        if held.can_be_kept and _store(workspace, step, spare, held):
            versions.append(_version(workspace, step.path, held))
        else:
            swapping.swap(spare, f"{workspace.repo.file(step.path)}.saved-{os.urandom(4).hex()}")
    _list(workspace, versions)


def record(workspace: Workspace, job: Progress, steps: Sequence[FileStep]) -> None:
    """Add the job's revisions, with what it wrote even if the file has been saved since."""
    # On a disk that ignores case, the two names of a renamed file share a log. The written one comes last.
    by_log = {workspace.fold(step.path): step for step in steps}
    author = job.actor if job.actor.session else PERSON
    for cause in {step.cause for step in by_log.values()}:
        known = Explanation(cause, (author,), calls.Target(existed=False))
        found = (_as_written(workspace, step) for step in by_log.values() if step.cause == cause)
        outcome = Recorder(workspace, job.actor, known=known).record([each for each in found if each])
        if outcome.failure:
            raise DibsError(outcome.failure)


def _as_written(workspace: Workspace, step: FileStep) -> ScannedFile | None:
    place = Place(workspace, step.path)
    log, on_disk = logs.load(workspace.local.snapshot(), place), disk.look(place.file)
    if not step.new:
        return scan.of_data(place, log, disk.OnDisk(), None) if log else None
    if (data := drafts.as_drafted(workspace, step)) is None:
        return scan.of_file(place, log, on_disk)
    unsigned = disk.OnDisk(
        "", False, on_disk.changed_at or 0.0, step.new.size, step.new.mode, step.new.permissions
    )
    return scan.of_data(place, log, unsigned, data)


def _spares(workspace: Workspace, steps: Sequence[FileStep]) -> Iterator[tuple[FileStep, str]]:
    """All the files that are named after a step's spare."""
    by_spare = {progress.spare_of(workspace, step): step for step in steps}
    for folder in filter(os.path.isdir, {os.path.dirname(spare) for spare in by_spare}):
        for name in os.listdir(folder):
            if step := by_spare.get(os.path.join(folder, name.partition(".")[0])):
                yield step, os.path.join(folder, name)


def _store(workspace: Workspace, step: FileStep, file: str, held: Fingerprint) -> bool:
    """Put the file's content into the object store. False if the file no longer has that fingerprint."""
    if held.mode != Mode.SYMLINK:
        sources = ((workspace.repo.file(step.path), workspace.repo.root), (file, file))
        private = any(objects.is_private_file(workspace.state, *each) for each in sources)
        return objects.put_file(workspace.state, held.content, file, private=private)
    target = os.fsencode(os.readlink(file))
    return objects.content_id(target) == held.content and objects.put(workspace.state, held.content, target)


def _version(workspace: Workspace, path: str, held: Fingerprint) -> Version:
    now = workspace.local.snapshot().now
    version = history.new_version(Place(workspace, path), held.content, held.size, held.mode, PERSON, now)
    # A few large files must not push thousands of small versions out of the history.
    return replace(version, permissions=held.permissions, bulk=held.size > limits.HISTORY_FILE_BYTES)


def _list(workspace: Workspace, versions: Sequence[Version]) -> None:
    if versions:
        with workspace.local.transaction():
            history.add(workspace.state, versions)
