"""Watching working files: noticing that one has changed, and keeping it with its author."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from dibs import health
from dibs.agents import actors, calls
from dibs.agents.calls import OpenCall, Target
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.git import ignore
from dibs.globs import glob
from dibs.store import Snapshot, records
from dibs.store.files import FileTransaction
from dibs.worklog import blame, history
from dibs.worklog.authorship import ABSENT, NOBODY, Change, Tracked
from dibs.worklog.disk import OnDisk, on_disk, read_if_keepable
from dibs.workspace import CALLS, FILES, Place, Workspace, by_worktree


@dataclass(frozen=True)
class Drift:
    """A change that has been noticed."""

    place: Place
    before: Tracked
    after: Tracked
    writer: Actor | None  # who is known to have made it
    how: str
    suspects: list[OpenCall]  # otherwise, the commands that were running

    @property
    def may_move_work(self) -> bool:
        """Whether a call has removed a file with authors. An edit does that only as a patch's "Move to"."""
        removed = self.how == "remove" or (self.how == "edit" and self.after.content == ABSENT)
        return removed and bool(self.before.changes)


class Watcher:
    """Use through ``watching``, which holds the local store's lock."""

    def __init__(self, workspace: Workspace, transaction: FileTransaction) -> None:
        self.workspace = workspace
        self.transaction = transaction
        self.calls = calls.in_flight(transaction)
        self.drifts: list[Drift] = []
        self._hows: dict[tuple[str, int], dict[str, str]] = {}  # a call may have thousands of targets

    def observe(
        self, place: Place, closing: OpenCall | None = None, editor: Actor | None = None
    ) -> Tracked | None:
        return self.observe_all([place], closing, editor)[0]

    def observe_all(
        self, places: Sequence[Place], closing: OpenCall | None = None, editor: Actor | None = None
    ) -> list[Tracked | None]:
        """Bring each file's record up to date. None for a file that git ignores.

        ``closing`` is a call that has just ended, and ``editor`` an actor whose hooks have just run.
        """
        found: dict[str, Tracked | None] = {}
        changed = []
        for place in {place.file: place for place in places}.values():
            known, disk = load(self.transaction, place), on_disk(place.file, self.transaction.now)
            if known and self._is_kept(place, known, disk):
                found[place.file] = replace(known, signature=disk.signature)
            else:
                changed.append((place, known, disk))
        ignored = ignored_among(place for place, _, _ in changed)
        for place, known, disk in changed:
            if place.file not in ignored:
                found[place.file] = self.record(place, known, disk, closing, editor)
            elif known:
                self.transaction.delete(FILES, calls.file_key(place))
        return [found.get(place.file) for place in places]

    def _is_kept(self, place: Place, known: Tracked, disk: OnDisk) -> bool:
        if not known.signature:  # it was recorded too soon after its write, so only its bytes can tell
            data = read_if_keepable(place, disk)
            return data is not None and data == history.read(self.workspace.state, known.content)
        if disk.signature != known.signature:
            return False
        return not known.version or history.has(self.workspace.state, known.content, disk.size)

    def record(
        self,
        place: Place,
        known: Tracked | None,
        disk: OnDisk,
        closing: OpenCall | None = None,
        editor: Actor | None = None,
    ) -> Tracked:
        """Like ``observe``, for a file that is known not to be ignored."""
        before = known or Tracked(place.workspace.repo.root, place.path)
        data = read_if_keepable(place, disk)
        earlier = history.read(self.workspace.state, before.content) if before.version else None
        content = before.content if data is not None and data == earlier else _identify(data, disk)
        after = replace(before, content=content, signature=disk.signature)
        if content == before.content and (known or content == ABSENT):
            if data is not None and not history.has(self.workspace.state, content, len(data)):
                after = self._keep(place, after, data, disk, None)
                self.save(place, after)
            return after
        writer, how = self.writer_of(place, closing)
        suspects = [] if writer else blame.suspects(self.calls, place, disk, self.transaction.now)
        # Beside a running command, only what a formatter plainly did is the editor's.
        if not writer and (not suspects or (blame.is_layout(earlier, data) and not before.was_last(content))):
            writer, how = blame.formatter(before, earlier, data, disk, editor), "format"
            suspects = [] if writer else suspects
        author = writer
        if len(runners := {call.actor.key for call in suspects}) == 1:
            after = replace(after, touched=tuple(dict.fromkeys([*runners, *after.touched]))[:10])
            author = blame.tidier(before, earlier, data, *runners)
        after = self._keep(place, after, data, disk, author)
        if author and how != "restore" and not is_generated(place):
            by_hand = how == "edit" and blame.is_layout(earlier, data)
            change = Change(author, self.transaction.now, before.content, content, by_hand)
            after = after.with_change(change, self._last_landmark(place)).without_refusal(author)
        self.save(place, after)
        if known or writer or suspects:
            self.drifts.append(Drift(place, before, after, writer, how if writer else "", suspects))
        return after

    def remember(self, place: Place, data: bytes | None) -> None:
        """Start a file's record with what it held before a change that has already happened."""
        content = ABSENT if data is None else history.content_id(data)
        tracked = Tracked(place.workspace.repo.root, place.path, content)
        self.save(place, self._keep(place, tracked, data, on_disk(place.file, self.transaction.now), None))

    def observe_targets(self, call: OpenCall) -> None:
        """A fault here costs the record of that call alone. Were it raised, the call could never be closed."""
        # What it wrote under a commit's lock is recorded too, or a roll-back would lose it unnoticed.
        taken = calls.locked_by_others(call.actor, self.calls, self.transaction.now)
        try:
            places = (self.place_of(target) for target in call.targets if target.key not in taken)
            self.observe_all(list(filter(None, places)), call)
        except (DibsError, OSError, ValueError) as error:
            health.note_fault(self.workspace.state, call.actor.host, error)

    def close(self, call: OpenCall) -> None:
        """Record what a call wrote, and free its locks."""
        self.observe_targets(call)
        self.calls = [other for other in self.calls if other.key != call.key]
        self.transaction.delete(CALLS, call.key)
        if call.background and not call.is_abandoned(self.transaction.now):
            ticket = OpenCall(f"{call.key}-on", call.actor, call.started_at, call.cwd, command=call.command)
            calls.save(self.transaction, replace(ticket, lingering=True, anonymous=call.anonymous))

    def close_abandoned(self) -> None:
        for call in [call for call in self.calls if call.is_abandoned(self.transaction.now)]:
            self.close(call)

    def is_busy(self, target: Target, actor: Actor) -> bool:
        """Whether someone else may be half way through writing it."""
        wanted = OpenCall(actor=actor, targets=(target,))
        return calls.in_the_way(wanted, self.calls, self.transaction.now) is not None

    def place_of(self, target: Target | Tracked) -> Place | None:
        there = self.workspace.at_root(target.worktree)
        return Place(there, target.path) if there else None

    def save(self, place: Place, tracked: Tracked) -> None:
        self.transaction.put(FILES, calls.file_key(place), records.dump(tracked))

    def _keep(
        self, place: Place, tracked: Tracked, data: bytes | None, disk: OnDisk, by: Actor | None
    ) -> Tracked:
        if data is None:
            return replace(tracked, version="")
        now = self.transaction.now
        kept = history.keep(place, data, tracked.content, by or NOBODY, now, executable=disk.executable)
        return replace(tracked, version=kept.id)

    def writer_of(self, place: Place, closing: OpenCall | None = None) -> tuple[Actor | None, str]:
        """The actor whose open call has this file as a target, and how it writes it."""
        key = calls.file_key(place)
        for call in filter(None, [closing, *reversed(self.calls)]):
            if (index := (call.key, len(call.targets))) not in self._hows:
                self._hows[index] = call.hows()
            if how := self._hows[index].get(key):
                return call.actor, how
        return None, ""

    def _last_landmark(self, place: Place) -> float:
        """When an actor last started or the index last changed: edits on either side must stay apart."""
        index = os.path.join(place.workspace.repo.git_dir, "index")
        staged_at = os.path.getmtime(index) + blame.CLOCK_TICK if os.path.exists(index) else 0.0
        return max(actors.latest_start(self.transaction), staged_at)


@contextmanager
def watching(workspace: Workspace) -> Iterator[Watcher]:
    """Hold the local lock. Afterwards, whoever lost work in the changes noticed meanwhile is told."""
    with workspace.local.transaction() as transaction:
        watcher = Watcher(workspace, transaction)
        yield watcher
        if any(drift.may_move_work for drift in watcher.drifts):
            from dibs.worklog import moves

            moves.carry_authorship(watcher)
    if alarming := [drift for drift in watcher.drifts if _could_alarm(drift)]:
        from dibs.worklog import alarms

        alarms.raise_for(alarming)


@contextmanager
def when_unlocked(
    workspace: Workspace, wanted: OpenCall, patience: float
) -> Iterator[tuple[Watcher, OpenCall | None]]:
    """Watch as soon as the locks that a call needs are free, or with their holder once patience runs out."""
    deadline = time.monotonic() + patience
    while True:
        with watching(workspace) as watcher:
            watcher.close_abandoned()
            holder = calls.in_the_way(wanted, watcher.calls, watcher.transaction.now)
            if holder is None or time.monotonic() >= deadline:
                yield watcher, holder
                return
        _wait_for_locks(workspace, wanted, deadline)


def _wait_for_locks(workspace: Workspace, wanted: OpenCall, deadline: float) -> None:
    """Only reads. A crowd that kept taking the store's lock would keep it from the release."""
    pause = 0.002
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        view = workspace.local.snapshot()
        if not calls.in_the_way(wanted, calls.in_flight(view), view.now):
            return
        pause = min(pause * 1.3, 0.1)


def _identify(data: bytes | None, disk: OnDisk) -> str:
    if data is not None:
        return history.content_id(data)
    return ABSENT if disk.changed_at is None else f"large:{disk.size}:{disk.changed_at}"


def _could_alarm(drift: Drift) -> bool:
    if drift.how in ("edit", "format", "move") or is_generated(drift.place):
        return False
    writer = drift.writer.key if drift.writer else ""
    return bool(drift.suspects) or any(change.author.key != writer for change in drift.before.changes)


def load(view: Snapshot, place: Place) -> Tracked | None:
    tracked = records.load(Tracked, view.get(FILES, calls.file_key(place)))
    return tracked if tracked and tracked.path else None


def in_checkout(view: Snapshot, root: str) -> list[Tracked]:
    return records.load_all(
        Tracked, (each for each in view.all(FILES).values() if each.get("worktree") == root)
    )


def authored(view: Snapshot, wanted: Callable[[str, str], bool]) -> list[Tracked]:
    """The records that have an author, and whose worktree and path are wanted. The rest are not decoded."""
    stored = (each for each in view.all(FILES).values() if each.get("changes") and each.get("path"))
    chosen = (each for each in stored if wanted(str(each.get("worktree")), str(each["path"])))
    return records.load_all(Tracked, chosen)


def ignored_among(places: Iterable[Place]) -> set[str]:
    """The files that git ignores."""
    return {
        workspace.repo.file(path)
        for workspace, paths in by_worktree(places)
        for path in ignore.among(workspace.repo, workspace.state, paths)
    }


def is_generated(place: Place) -> bool:
    """A pattern that names a folder covers all that is in it."""
    subtrees = (f"{pattern.strip('/')}/**" for pattern in place.workspace.settings.generated)
    return any(glob.matches(subtree, place.path) for subtree in subtrees)
