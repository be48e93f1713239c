"""Adding a revision to the log of each file that was found changed, and listing its content in the history."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from dibs import limits
from dibs.agents import calls
from dibs.agents.calls import OpenCall, Target
from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.events import WriteKind
from dibs.git.blobs import Blob
from dibs.store import Snapshot, Transaction
from dibs.worklog.record import renames, scan
from dibs.worklog.record.authorship.in_flight import InFlight
from dibs.worklog.record.authorship.reports import CallReport
from dibs.worklog.record.new_revisions import NewRevisions
from dibs.worklog.record.scan import ScannedFile
from dibs.worklog.storage import disk, history, logs, objects, pruning
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.recorded import Explanation, Recorded
from dibs.worklog.storage.revisions import ABSENT, PERSON, Cause, FileLog
from dibs.workspace import Workspace

_BATCH = 200  # files between releases of the local lock, so that others' edits get their turn
_MANY = 200  # new files, from which on a command's work looks like a build
_LARGE = 256 * limits.KB


@dataclass
class Recording:
    """What came of recording some files."""

    logs: dict[str, FileLog] = field(default_factory=dict)  # by path, whether or not they could be saved
    recorded: list[Recorded] = field(default_factory=list)
    overwritten: list[Version] = field(default_factory=list)  # see ``_with_overwritten_save_listed``
    failure: str = ""  # why something could not be saved
    left_locked: bool = False  # a changed file was passed over, since another call may be writing it


@dataclass(frozen=True)
class Recorder:
    """Records the changes in one worktree's files."""

    workspace: Workspace
    actor: Actor  # files that others have locked are left alone, since they may be half written
    opening: str = ""  # the key of a call that has its locks but has not run yet
    ending: str = ""  # the key of a call whose end has just been reported
    known: Explanation | None = None  # where the caller knows who made the changes
    report: CallReport | None = None  # of the call that is ending

    def record(self, found: Sequence[ScannedFile]) -> Recording:
        """Add a revision for each changed file.

        If saving fails, as on a full disk, the result still has the new logs.
        """
        if not _is_worth_a_write(found):
            return Recording()
        outcome, moves = Recording(), self._moves(found)
        is_build = sum(each.base == Blob() and not each.log for each in found) > _MANY
        listed = 0
        for start in range(0, len(found), _BATCH):
            batch = found[start : start + _BATCH]
            revisions = self._explain(batch, moves)
            try:
                with self.workspace.local.transaction() as transaction:
                    decided = self._decide(transaction, batch, revisions)
                    if decided.overwritten:
                        with suppress(OSError):
                            history.add(self.workspace.state, decided.overwritten)
                    by_path = {each.place.path: each for each in batch}
                    listed = self._save(transaction, decided.logs, by_path, is_build) or listed
                    if listed and start + _BATCH >= len(found):  # once, since pruning reads every log
                        added = sum(each.on_disk.size for each in found)
                        pruning.prune_if_due(self.workspace.state, transaction, listed, added)
            except StoreUnavailable as error:
                outcome.failure = str(error)
                decided = self._decide(self.workspace.local.snapshot(), batch, revisions)
            outcome.logs |= decided.logs
            outcome.recorded += decided.recorded
            outcome.left_locked |= decided.left_locked
        return outcome

    def preview(self, found: Sequence[ScannedFile]) -> Recording:
        """What ``record`` would return for these scanned files, without saving anything."""
        return self._decide(self.workspace.local.snapshot(), found, self._explain(found, self._moves(found)))

    def in_flight(self, view: Snapshot) -> InFlight:
        return InFlight(view, opening=self.opening, ending=self.ending, report=self.report)

    def own_targets(self, view: Snapshot) -> list[Target]:
        own = (call for call in calls.in_flight(view, self.actor) if call.key == self.ending)
        return [
            each for call in own for each in call.locks.targets if each.worktree == self.workspace.repo.root
        ]

    def _moves(self, found: Sequence[ScannedFile]) -> dict[str, ScannedFile]:
        if all(each.content != ABSENT for each in found):
            return {}
        announced = {each.moved_to: each.path for each in self.own_targets(self.workspace.local.snapshot())}
        return renames.among(found, announced, self.workspace)

    def _explain(self, found: Sequence[ScannedFile], moves: Mapping[str, ScannedFile]) -> NewRevisions:
        """Explain the changes before the store is locked, since that may take git and a comparison of texts."""
        in_flight = self.in_flight(self.workspace.local.snapshot())
        return NewRevisions(self.workspace, found, moves, in_flight, self.known, has_ended=bool(self.ending))

    def _decide(self, view: Snapshot, found: Sequence[ScannedFile], revisions: NewRevisions) -> Recording:
        in_flight = calls.in_flight(view, besides=self.opening)
        holding = [
            call for call in in_flight if call.actor.key != self.actor.key and call.holds_locks(view.now)
        ]
        if not self.known:  # a job's files are half written until it is settled, whoever's job it is
            holding += [call for call in in_flight if call.is_job]
        locked = {target.key: (call, target) for call in holding for target in call.locks.targets}
        if not self.known and any(call.locks.on_checkout(self.workspace.repo.root) for call in holding):
            # Commit hooks have put edits aside. A call's own writes are recorded, or a roll-back would go unnoticed.
            own = {target.path for target in self.own_targets(view)}
            found = [each for each in found if each.place.path in own]
        outcome = Recording()
        for each in found:
            lock = locked.get(calls.file_key(each.place))
            if lock and _may_be_half_written(each, *lock):
                outcome.left_locked |= each.differs
                continue
            latest = logs.load(view, each.place)
            each = _brought_up_to_date(each, latest)
            if latest and not each.differs:
                outcome.logs[each.place.path] = _signed(latest, each)
            else:
                added = revisions.of(each, view.now)
                added = _with_overwritten_save_listed(added, view.now, outcome)
                added[-1] = replace(added[-1], after=_signed(added[-1].after, each))
                outcome.logs[each.place.path] = added[-1].after
                outcome.recorded += [step for step in added if step.before.revisions]
        return outcome

    def _save(
        self,
        transaction: Transaction,
        changed: dict[str, FileLog],
        found: Mapping[str, ScannedFile],
        is_build: bool,
    ) -> int:
        """Save the logs and list their versions. Returns the size of that list, or 0 if nothing was added to it."""
        versions = {
            path: _version(found[path], log, transaction.now, is_build=is_build)
            for path, log in changed.items()
            if found[path].stored and log.content == found[path].content and not log.version
        }
        for path, log in changed.items():
            if version := versions.get(path):
                changed[path] = replace(log, version=version.id, bulk=version.bulk)
            if changed[path] != found[path].log:
                logs.save(transaction, changed[path])
        with suppress(OSError):  # then the logs cannot be written either, which is reported
            return history.add(self.workspace.state, list(versions.values())) if versions else 0
        return 0


def _is_worth_a_write(found: Sequence[ScannedFile]) -> bool:
    """Whether to save these files' logs.

    An unchanged file's new signature is saved only if that spares much reading.
    """
    return len(found) >= 20 or any(
        each.differs
        or each.on_disk.size >= 50_000
        or (each.stored and not (each.log and each.log.version))
        or (each.log and each.on_disk.permissions not in (None, each.log.permissions))
        for each in found
    )


def _brought_up_to_date(scanned: ScannedFile, log: FileLog | None) -> ScannedFile:
    """The scanned file with the current log. If another hook has added a revision meanwhile, the file is read again."""
    if log == scanned.log:
        return scanned
    if (log and log.last) == (scanned.log and scanned.log.last):
        return replace(scanned, log=log)
    again = scan.of_file(scanned.place, log, disk.look(scanned.place.file))
    return replace(again, by_git=scanned.by_git and again.content == scanned.content)


def _with_overwritten_save_listed(added: list[Recorded], now: float, outcome: Recording) -> list[Recorded]:
    """List a version of a content that a Write replaced before any hook had seen it, so that it can be restored."""
    last = added[-1]
    target, log = last.explanation.target, last.before
    if not (
        added[1:] and target and target.how == WriteKind.REPLACE and last.explanation.cause == Cause.TOOL
    ):
        return added
    size = len(objects.read(last.place.workspace.state, log.content) or b"")
    version = history.new_version(last.place, log.content, size, log.last.mode, log.author_of(log.last), now)
    outcome.overwritten.append(replace(version, cause=log.last.cause, permissions=log.permissions))
    return [*added[:-1], replace(last, before=replace(log, version=version.id))]


def _may_be_half_written(scanned: ScannedFile, call: OpenCall, target: Target) -> bool:
    """Whether the call may still be writing the locked file. A command that has gone on to its tests is not."""
    is_momentary = target.how == WriteKind.MODIFY and not target.delayed and scanned.on_disk.size > 0
    return not (call.reach.waits and (is_momentary or scanned.content == target.expected != ABSENT))


def _signed(log: FileLog, scanned: ScannedFile) -> FileLog:
    """The log with the file's signature, unless the file could change unnoticed or its content is not stored."""
    is_safe = scanned.on_disk.settled and (scanned.stored or not scanned.content.isalnum())
    permissions = scanned.on_disk.permissions or log.permissions
    return replace(log, signature=scanned.on_disk.signature if is_safe else "", permissions=permissions)


def _version(scanned: ScannedFile, log: FileLog, now: float, *, is_build: bool) -> Version:
    author = PERSON if log.last.cause == Cause.GIT else log.author_of(log.last)
    size, is_untracked = scanned.on_disk.size, log.revisions[0].content == ABSENT
    version = history.new_version(scanned.place, log.content, size, log.last.mode, author, now)
    looks_built = is_untracked and (is_build or scanned.binary or size > _LARGE)
    is_bulk = log.last.cause == Cause.COMMAND and (looks_built or is_generated(scanned.place))
    is_committed = scanned.by_git and scanned.base is None
    cause, before = log.last.cause, log.revisions[-2].content if log.revisions[1:] else ABSENT
    return replace(
        version, bulk=is_bulk or is_committed, cause=cause, before=before, permissions=log.permissions
    )
