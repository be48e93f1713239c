"""Bringing logs up to date, for a few files or a whole checkout, and telling whoever lost work meanwhile."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from dibs.agents import actors, calls
from dibs.errors import StoreUnavailable
from dibs.git import status
from dibs.git.run import GitError
from dibs.store import Snapshot
from dibs.textdiff.content import Mode
from dibs.worklog.blame import contents
from dibs.worklog.overwrite import loss_reports
from dibs.worklog.record import bulk, letter_case, scan
from dibs.worklog.record.authorship.git_facts import GitFacts
from dibs.worklog.record.authorship.in_flight import InFlight
from dibs.worklog.record.recording import Recorder, Recording
from dibs.worklog.record.scan import ScannedFile
from dibs.worklog.storage import disk, history, logs, migration, objects
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import PERSON, FileLog
from dibs.workspace import Place, Workspace

_PATHSPECS = 100  # with more, the status of the whole checkout is quicker


@dataclass(frozen=True)
class TrackedCheckout:
    """A worktree as it has just been found."""

    workspace: Workspace
    status: status.GitStatus
    logs: Mapping[str, FileLog]  # by path
    outcome: Recording = field(default_factory=Recording)
    bulk: Mapping[str, Sequence[str]] = field(default_factory=dict)  # see ``bulk.folders_among``
    out_of_time: bool = False  # some changed files have not been recorded

    @cached_property
    def in_flight(self) -> InFlight:
        """The calls by which to judge a file that has no log."""
        return InFlight(self.workspace.local.snapshot())


def track_files(recorder: Recorder, paths: Sequence[str], *, only_news: bool = False) -> Recording:
    """Record some files of one worktree. The outcome has every one that has a log by then.

    Git is started only for a change that no call had announced. With ``only_news``, a file gets its first
    revision only for an uncommitted change made since some live actor started.
    """
    migration.migrate(recorder.workspace)
    workspace, view = recorder.workspace, recorder.workspace.local.snapshot()
    current, found = {}, []
    spelled = {path: letter_case.on_disk(workspace, path) for path in paths}
    for place in (Place(workspace, path) for path in dict.fromkeys(spelled.values())):
        log, on_disk = logs.load(view, place), disk.look(place.file)
        if log and log.path == place.path and scan.is_current(workspace.state, log, on_disk):
            current[place.path] = log
        elif log or (on_disk.exists and (not only_news or _is_news(view, on_disk.changed_at))):
            found.append(
                _with_former_path(scan.of_file(place, log, on_disk, keep=bool(log) or not only_news))
            )
    found = _with_git_facts(recorder, view, found)
    if only_news:
        found = [each if each.log else scan.kept(each) for each in found if each.log or each.base is not None]
    outcome = _record(recorder, found)
    latest = current | {each.place.path: each.log for each in found if each.log} | outcome.logs
    outcome.logs = {path: latest[on_disk] for path, on_disk in spelled.items() if on_disk in latest}
    return outcome


def track_checkout(recorder: Recorder, *, save: bool = True) -> TrackedCheckout:
    """Record every file that is uncommitted or has a log. Without ``save``, nothing is written."""
    migration.migrate(recorder.workspace)
    workspace, repo, view = recorder.workspace, recorder.workspace.repo, recorder.workspace.local.snapshot()
    known = {letter_case.on_disk(workspace, path): log for path, log in logs.in_checkout(view, repo).items()}
    looks = {path: disk.look(repo.file(path)) for path in known}
    stale = {path for path, log in known.items() if not scan.is_current(workspace.state, log, looks[path])}
    stale |= {path for path, log in known.items() if log.path != path}
    in_git = status.read(repo.root, timeout=min(60, max(workspace.time_left(), 1)))
    now = letter_case.status_on_disk(workspace, in_git, [each.path for each in recorder.own_targets(view)])
    git = GitFacts(workspace, now, recorder.in_flight(view))
    crowded = bulk.folders_among(
        [entry.path for entry in now.entries if entry.untracked and entry.path not in known]
    )
    unlogged = {*now.by_path, *git.just_committed}.difference(known, *crowded.values())
    due = sorted(stale) + sorted(
        unlogged, key=lambda path: (path in now.by_path and now.by_path[path].untracked, path)
    )
    found = []
    for path in due:
        if workspace.time_left() < 0:
            break
        on_disk = looks.get(path) or disk.look(repo.file(path))
        scanned = scan.of_file(Place(workspace, path), known.get(path), on_disk, keep=save)
        found.append(_with_former_path(scanned, now.by_path.get(path)))
    found = git.judged(found, stale)
    outcome = _record(recorder, found) if save else recorder.preview(found)
    in_git, by_path = letter_case.as_in_git(workspace, in_git, known | outcome.logs)
    return TrackedCheckout(workspace, in_git, by_path, outcome, crowded, len(found) < len(due))


def _with_former_path(scanned: ScannedFile, entry: status.StatusEntry | None = None) -> ScannedFile:
    """The scan, marked as a rename if the file's log, or else git, knows the file under another spelling."""
    known_as = scanned.log.path if scanned.log else entry.former_path if entry else ""
    is_renamed = scanned.on_disk.exists and known_as not in ("", scanned.place.path)
    return replace(scanned, former_path=known_as) if is_renamed else scanned


def as_logged(workspace: Workspace, known: Sequence[FileLog]) -> TrackedCheckout | None:
    """The part of a worktree that these logs cover, which git can tell sooner than the whole.

    None if one of the files has changed since it was recorded, and so may have been moved anywhere.
    """
    places = {log.path: Place(workspace, log.path) for log in known}
    for log in known:
        on_disk = disk.look(places[log.path].file)
        if (
            log.signature != on_disk.signature
            and scan.of_file(places[log.path], log, on_disk, keep=False).differs
        ):
            return None
    sources = (each.renamed_from for log in known for each in log.revisions if each.renamed_from)
    in_git = _status_of(workspace, {*places, *sources})
    return TrackedCheckout(
        workspace, *letter_case.as_in_git(workspace, in_git, {log.path: log for log in known})
    )


def _status_of(workspace: Workspace, paths: Collection[str], timeout: float = 60) -> status.GitStatus:
    """A ``git status`` that covers at least these paths."""
    magic = "literal" if workspace.fold is str else "literal,icase"
    # Git folds only ASCII, so it could miss another spelling of any other name.
    is_few = len(paths) <= _PATHSPECS and (workspace.fold is str or all(map(str.isascii, paths)))
    pathspecs = [f":({magic}){path}" for path in paths] if is_few else []
    return status.read(workspace.repo.root, pathspecs, timeout)


def keep_staged(checkout: TrackedCheckout) -> None:
    """Keep what is only in the index, its file having changed again, since a reset takes that too."""
    workspace, state = checkout.workspace, checkout.workspace.state
    staged = (each for each in checkout.status.entries if each.staged and each.unstaged and not each.unmerged)
    new = [each for each in staged if each.index.id and not objects.has(state, each.index.id)]
    reader = contents.Contents(workspace)
    reader.prefetch((each.index.id, each.path) for each in new)
    ids = {each: reader.of_blob(each.index.id, each.path) for each in new}
    if found := {each: content for each, content in ids.items() if not objects.has(state, content)}:
        with suppress(StoreUnavailable, OSError), workspace.local.transaction() as transaction:
            versions = [
                history.new_version(
                    Place(workspace, each.path),
                    content,
                    len(data),
                    Mode.of(each.index.mode),
                    PERSON,
                    transaction.now,
                )
                for each, content in found.items()
                if (data := reader.data(content, each.path)) and objects.put(state, content, data)
            ]
            history.add(state, versions)


def _record(recorder: Recorder, found: Sequence[ScannedFile]) -> Recording:
    """Add what was found to the files' logs, and tell whoever has lost work by it."""
    outcome = recorder.record(found)
    if outcome.recorded and not recorder.known:
        loss_reports.report(recorder.workspace, [*outcome.recorded, *_moved_over(found, outcome.recorded)])
    return outcome


def _moved_over(found: Sequence[ScannedFile], recorded: Sequence[Recorded]) -> Iterator[Recorded]:
    """What a move did to each file that it landed on, whose own log has given way to the moved file's."""
    replaced = {each.place.path: each.log for each in found if not each.former_path}
    for each in recorded:
        if each.after.last.renamed_from and (log := replaced.get(each.place.path)) and log.content:
            after = log.with_revision(replace(each.after.last, renamed_from=""), each.explanation.authors)
            yield replace(each, before=log, after=after)


def _with_git_facts(recorder: Recorder, view: Snapshot, found: list[ScannedFile]) -> list[ScannedFile]:
    changed = [each for each in found if each.differs and not recorder.known]
    if not changed:
        return found
    in_flight = recorder.in_flight(view)
    unannounced = [
        each.place.path
        for each in changed
        if not in_flight.declaration(calls.target_at(each.place), each.on_disk.changed_at)
        if each.log or _is_news(view, each.on_disk.changed_at)
    ]
    if not unannounced:
        return found
    wanted = set(unannounced)
    with suppress(GitError):  # then they are taken for edits, which protects more and not less
        in_git = _status_of(recorder.workspace, wanted, timeout=5)
        git = GitFacts(recorder.workspace, letter_case.status_on_disk(recorder.workspace, in_git), in_flight)
        judged = git.judged([each for each in found if each.place.path in wanted], wanted)
        return [each for each in found if each.place.path not in wanted] + judged
    return found


def _is_news(view: Snapshot, changed_at: float | None) -> bool:
    """Whether some live actor may remember the file as it was before."""
    earlier = (
        life for life in actors.unended(view) if life.remembers_since < (changed_at or 0) + disk.CLOCK_TICK
    )
    return any(actors.is_live(life, view.now) for life in earlier)
