"""Who is behind each uncommitted line of a checkout. Every command and guard that needs to know asks here."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, compress

from dibs.agents.identity import Actor, distinct
from dibs.git import blobs
from dibs.git.blobs import Blob
from dibs.store import Transaction
from dibs.textdiff import lines
from dibs.textdiff.content import Content, Mode
from dibs.worklog.applied_status import against_applied
from dibs.worklog.blame import base_version, checkpoints, line_authors, passages
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.blame.line_history import UNDONE, Change, LineHistory, Mask, locate
from dibs.worklog.blame.moved_lines import MovedLines
from dibs.worklog.record import tracking
from dibs.worklog.record.authorship import files
from dibs.worklog.record.authorship.file_changes import FileChange
from dibs.worklog.record.recording import Recorder
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import disk, logs, objects
from dibs.worklog.storage.revisions import ABSENT, PERSON, Cause, FileLog, Revision
from dibs.workspace import Place, Workspace


@dataclass(frozen=True)
class FileBlame:
    """How one file differs from a base version. The data of a file that is too large to keep is empty."""

    log: FileLog
    history: LineHistory
    lines: Sequence[Line]  # those of both versions, in order
    base: Content | None
    current: Content | None
    renamed_from: str = ""  # then the base is the version at that path

    @property
    def path(self) -> str:
        return self.log.path

    @cached_property
    def is_whole(self) -> bool:
        """Whether a version is binary or oversized, so that one line stands for all of it."""
        return any(lines.whole_content_id(line.text) for line in self.lines)

    @cached_property
    def pieces(self) -> Sequence[Line]:
        """What can be committed or undone apart: whole lines, and words where two authors meet."""
        return passages.pieces(self.lines)

    @cached_property
    def numbered(self) -> Mapping[int, tuple[int, Line]]:
        """By index, each line with its number in the working file. A deleted one has that of the next."""
        numbers = accumulate((line.present for line in self.lines), initial=1)
        return {line.index: (number, line) for line, number in zip(self.lines, numbers, strict=False)}

    def authors(self, line: Line) -> tuple[Actor, ...]:
        """Those behind a changed line, the latest first."""
        numbers = tuple(each.number for each in line.revisions)
        if numbers not in self._authors:
            self._authors[numbers] = self._actors(line.revisions)
        return self._authors[numbers]

    @cached_property
    def _authors(self) -> dict[tuple[int, ...], tuple[Actor, ...]]:
        """By the numbers of the revisions behind a line, which thousands of lines may share."""
        return {}

    def is_uncertain(self, line: Line) -> bool:
        """Whether an unsure change is behind it."""
        return any(revision.is_unsure for revision in line.revisions)

    @property
    def creator(self) -> tuple[Actor, ...]:
        """Who created, deleted or renamed the file; nobody if the base has it at this path too."""
        if (self.base is None) == (self.current is None) and not self.renamed_from:
            return ()
        return self._actors([line_authors.creator(self.log.revisions) or self.log.last])

    @property
    def mode_changer(self) -> tuple[Actor, ...]:
        if not self.base or not self.current or self.base.mode == self.current.mode:
            return ()
        return self._actors(filter(None, [line_authors.mode_changer(self.log.revisions)]))

    def revisions(self) -> list[Revision]:
        """All that are behind some difference, the latest first. An empty revision stands for the person."""
        found = {
            each.number: each
            for line in self.pieces
            if line.changed
            for each in line.revisions or [Revision()]
        }
        whole = [line_authors.creator(self.log.revisions) or self.log.last] if self.creator else []
        whole += [line_authors.mode_changer(self.log.revisions) or Revision()] if self.mode_changer else []
        return sorted((found | {each.number: each for each in whole}).values(), key=lambda each: -each.number)

    def data_with(self, applied: Callable[[Line], bool]) -> bytes:
        """The exact bytes of the base with those of the changed pieces that are ``applied``."""
        chosen = [line for line in self.pieces if line.is_there(applied)]
        if self.is_whole:
            side = self.current if any(line.present for line in chosen) else self.base if chosen else None
            return side.data if side else b""
        is_new = any(line.changed and line.present for line in chosen) or not self.base
        sample = self.current if is_new and self.current else self.base
        return lines.join(
            passages.lines_with(self.lines, applied), lines.encoding_of(sample.data if sample else b"")
        )

    def _actors(self, revisions: Iterable[Revision]) -> tuple[Actor, ...]:
        found = (actor for each in revisions for actor in self.log.authors_of(each) or (PERSON,))
        return tuple(distinct(found)) or (PERSON,)


def blame_files(
    workspace: Workspace, caller: Actor, under: Sequence[str] = (), base: str = "HEAD", *, save: bool = True
) -> list[FileBlame]:
    """Every file that differs from the commit ``base``, or those at or ``under`` some paths.

    The checkout is recorded first, unless ``save`` is false. What applied branches add to HEAD counts as committed.
    """
    checkout = tracking.track_checkout(Recorder(workspace, caller), save=save)
    return blame_checkout(against_applied(checkout) if base == "HEAD" else checkout, under, base)


def blame_checkout(
    checkout: TrackedCheckout, under: Sequence[str] = (), base: str = "HEAD"
) -> list[FileBlame]:
    workspace, entries = checkout.workspace, checkout.status.by_path
    bases = {path: entry.head for path, entry in entries.items()}
    if base != "HEAD":
        bases |= blobs.changed_between(workspace.repo, base, "HEAD")
    places = [Place(workspace, path) for path in under]
    wanted = [path for path in sorted(bases) if not under or any(place.contains(path) for place in places)]
    found = {path: log_of(checkout, path) for path in wanted}
    sources = {path: moved_from(log, bases) for path, log in found.items()}
    contents = Contents(workspace)
    contents.prefetch((bases[sources[path] or path].id, path) for path in wanted)
    blames = (
        replace(
            blame_file(contents, log, bases[sources[path] or path], mode_of(checkout, log)),
            renamed_from=sources[path],
        )
        for path, log in found.items()
    )
    moved = MovedLines(contents, checkout.logs.values())
    changed = (each for each in blames if each.base != each.current or each.renamed_from or each.revisions())
    return [_with_moved_lines(each, moved) for each in changed]


def _with_moved_lines(blame: FileBlame, moved: MovedLines) -> FileBlame:
    log, found = moved.credited(blame.log, blame.lines)
    return blame if found is blame.lines else replace(blame, log=log, lines=found)


def blame_file(contents: Contents, log: FileLog, base: Blob, mode: Mode | None = None) -> FileBlame:
    """One file's last revision against any version that git has."""
    committed = contents.of_blob_in(log, base.id)
    history, found = base_version.compare(contents, log, committed)
    sides = ((committed, Mode.of(base.mode)), (log.content, mode or log.last.mode))
    old, new = (Content(contents.data(each, log.path) or b"", kind) if each else None for each, kind in sides)
    return FileBlame(log, history, found, old, new)


def log_of(checkout: TrackedCheckout, path: str) -> FileLog:
    """The file's log. For a file that has none, one is made up from the little that is known."""
    if log := checkout.logs.get(path):
        return log
    place, entry = Place(checkout.workspace, path), checkout.status.by_path.get(path)
    on_disk = disk.look(place.file)
    changed_at, head = on_disk.changed_at or 0.0, entry.head if entry else Blob()
    content = disk.identify(disk.read(place, on_disk), on_disk)
    log = logs.new(place).with_revision(Revision(content=head.id, mode=Mode.of(head.mode)))
    [step] = files.explain(FileChange(place, changed_at, after=content), checkout.in_flight)
    return log.with_revision(
        Revision(0, changed_at, Cause.COMMAND, content=content, mode=on_disk.mode), step.explanation.authors
    )


def moved_from(log: FileLog, bases: dict[str, Blob]) -> str:
    """The path at which the base has a file that has since been moved here."""
    if bases[log.path].id or log.content == ABSENT:
        return ""
    earlier = (each.renamed_from for each in log.revisions if each.renamed_from)
    return next((path for path in earlier if path in bases and bases[path].id), "")


def note_commit(
    workspace: Workspace,
    file: FileBlame,
    applied: Callable[[Line], bool],
    rewritten: Mapping[int, Sequence[str]],
) -> None:
    """After a partial commit, remember exactly which lines went in. Equal lines could not be told apart later.

    ``rewritten`` has what a commit hook made of some of them, by their place in the committed file. Where
    someone had deleted such a line, that deletion is now of its new form.
    """
    history, mask = _located(file, applied)
    chosen = list(compress(range(len(mask)), mask))
    history = history.with_committed(objects.content_id(file.data_with(applied)), mask)
    deleted = {
        chosen[at]: texts
        for at, texts in rewritten.items()
        if not file.is_whole and not history.present[chosen[at]]
    }
    checkpoints.save(
        Place(workspace, file.path), file.log, history.with_texts(deleted) if deleted else history
    )


def note_undo(
    workspace: Workspace,
    file: FileBlame,
    path: str,
    applied: Callable[[Line], bool],
    retyped: Collection[int],
) -> None:
    """After a file has been rewritten at ``path`` with just these changes, remember exactly which lines stayed.

    ``retyped`` are lines that repeated one which someone else had deleted. They are forgotten, so that the
    deletion is that author's again.
    """
    place = Place(workspace, path)
    log = logs.load(workspace.local.snapshot(), place)
    if (
        log
        and log.revisions[-2:-1] == (file.log.last,)
        and log.content == objects.content_id(file.data_with(applied))
    ):
        history, stays = _located(file, applied, retyped)
        checkpoints.save(place, log, history.showing(stays, Change(log.last.number, UNDONE)))


def _located(
    file: FileBlame, applied: Callable[[Line], bool], forgotten: Collection[int] = ()
) -> tuple[LineHistory, Mask]:
    """Which lines the base has with these changes. Those that words make, and the file never had, are added."""
    chosen = {line.index for line in file.lines if line.is_there(applied)}
    mask = [at in chosen for at in range(len(file.history.texts)) if at not in forgotten]
    return locate(file.history.without(forgotten), passages.lines_with(file.lines, applied), [mask])


def reassign(
    transaction: Transaction, is_given_up: Callable[[FileLog, Actor], bool], heir: Actor | None
) -> list[str]:
    """Make some actors' changes another's, or with None nobody's. Returns the paths of the files concerned."""
    paths = []
    for log in logs.everywhere(transaction):
        if keys := {actor.key for actor in log.actors if actor != PERSON and is_given_up(log, actor)}:
            logs.save(transaction, log.reassigned(keys, heir))
            paths.append(log.path)
    return paths


def mode_of(checkout: TrackedCheckout, log: FileLog) -> Mode:
    entry = checkout.status.by_path.get(log.path)
    return Mode.of(entry.mode) if entry and entry.mode else log.last.mode
