"""Bringing the inventory up to date: keeping small ignored files, and finding those that a script has damaged."""

import os
from collections.abc import Sequence
from dataclasses import replace

from dibs import limits
from dibs.agents import calls
from dibs.agents.identity import Actor
from dibs.events import WriteKind
from dibs.git import artifacts
from dibs.store import Snapshot
from dibs.system import files
from dibs.textdiff import lines
from dibs.worklog.ignored import damage, inventory, search
from dibs.worklog.ignored.damage import Damage
from dibs.worklog.ignored.inventory import IgnoredFile, Inventory
from dibs.worklog.record.authorship.in_flight import InFlight, actors_of
from dibs.worklog.storage import copies, disk, logs, objects
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.revisions import ABSENT, PERSON
from dibs.workspace import Place, Workspace

_FOLDER = "folder"  # the signature of a large folder, whose changes are not followed


def run(workspace: Workspace, ignored: Sequence[str]) -> None:
    """``ignored`` are the outermost ignored paths. While no such file changes, nothing is read or written."""
    known = inventory.load(view := workspace.local.snapshot(), workspace)
    found = search.search(
        workspace,
        artifacts.without_output_folders(ignored),
        limits.IGNORED_FILES,
        limits.IGNORED_FOLDER_ENTRIES,
    )
    present = {
        **{path: IgnoredFile(path, _FOLDER) for path in found.unsearched},
        **{path: IgnoredFile(path, each.signature, each.size) for path, each in found.files.items()},
    }
    due = [
        each for path, each in present.items() if not _is_current(workspace, known.get(path), each, view.now)
    ]
    if not due and present.keys() == known.keys():
        return
    stored = copies.store_all(Place(workspace, each.path) for each in _to_keep(present, due))
    with workspace.local.transaction() as transaction:
        update = _Update(workspace, transaction, present)
        for each in due:
            update.note(each, stored.get(Place(workspace, each.path)))
        update.drop_the_missing()
        inventory.save(transaction, workspace, update.files.values())
        copies.add_to_history(workspace.state, transaction, update.versions)
    damage.report(workspace, update.damaged)


def _is_current(workspace: Workspace, known: IgnoredFile | None, found: IgnoredFile, now: float) -> bool:
    """Whether the file is unchanged, and any version of it is in no danger of having been pruned."""
    if not known or known.signature != found.signature:
        return False
    is_fresh = now - known.noted_at < limits.HISTORY_AGE / 2
    return not known.version or (is_fresh and objects.has(workspace.state, known.content))


def _to_keep(present: Inventory, due: Sequence[IgnoredFile]) -> list[IgnoredFile]:
    """Of the due files, those that are among the checkout's smallest."""
    room, small = limits.IGNORED_BYTES, set()
    for each in sorted(present.values(), key=lambda each: each.size):
        room -= each.size
        if room >= 0 and 0 < each.size <= limits.IGNORED_FILE_BYTES:
            small.add(each.path)
    return [each for each in due if each.path in small]


class _Update:
    """One change to the inventory, made under the local store's lock."""

    def __init__(self, workspace: Workspace, view: Snapshot, present: Inventory) -> None:
        self._workspace, self._view = workspace, view
        self._known = inventory.load(view, workspace)
        self._missing = {path: each for path, each in self._known.items() if path not in present}
        identities = {path: _identity(each) for path, each in present.items()}
        self._moved = {
            _identity(each): each
            for path, each in self._known.items()
            if each.signature != _FOLDER and identities.get(path) != _identity(each)
        }
        self._in_flight = InFlight(view)
        self.files = dict(self._known)
        self.versions: list[Version] = []
        self.damaged: list[Damage] = []

    def note(self, found: IgnoredFile, copy: Version | None) -> None:
        place, earlier = Place(self._workspace, found.path), self._known.get(found.path)
        # Another hook may have noted the file since the search.
        if earlier and _is_current(self._workspace, earlier, found, self._view.now):
            return
        is_same = earlier and (
            earlier.signature == found.signature or (copy and copy.content == earlier.content)
        )
        if source := self._moved.pop(_identity(found), None):
            if self._missing.pop(source.path, None):
                del self.files[source.path]
            makers = source.makers
        else:
            makers = earlier.makers if earlier and is_same else self._makers(place, earlier)
        found = replace(found, makers=makers, noted_at=self._view.now)
        if copy:
            found = replace(found, version=self._list(place, copy, makers), content=copy.content)
        if earlier and not is_same and _has_lost_lines(self._workspace, earlier, found):
            self._note_damage(earlier, is_removed=False)
        self.files[found.path] = found

    def drop_the_missing(self) -> None:
        for path, earlier in self._missing.items():
            if not os.path.lexists(self._workspace.repo.file(path)):
                self._note_damage(earlier, is_removed=True)
            elif self._view.now - earlier.noted_at < limits.HOOK_SECONDS:  # found after this search began
                continue
            del self.files[path]

    def _list(self, place: Place, copy: Version, makers: Sequence[Actor]) -> str:
        """The id of the version that keeps the file. The work log may have listed one already."""
        log = logs.load(self._view, place)
        if log and log.version and log.content == copy.content:
            return log.version
        author = makers[0] if len(makers) == 1 else PERSON
        self.versions.append(replace(copy, agent=author.name, label=author.label))
        return copy.id

    def _makers(self, place: Place, earlier: IgnoredFile | None) -> tuple[Actor, ...]:
        """Who made the file.

        An actor becomes its maker by creating it or openly replacing it, but not by changing it.
        """
        writers = self._writers(place)
        if earlier and not (self._is_announced(earlier) and earlier.announced != WriteKind.MODIFY):
            return _among(
                earlier.makers,
                [*writers, *(call.actor for call in self._in_flight.commands if call.is_lingering)],
            )
        if search.is_hook_file(place):
            return ()
        if folder := inventory.entry_for(self._missing, place.path):
            return folder.makers
        for path, inner in self._missing.items():
            if path.startswith(place.path) and place.path.endswith("/"):
                writers = _among(writers, inner.makers)
        return writers if earlier else self._since_created(place, writers)

    def _writers(self, place: Place) -> tuple[Actor, ...]:
        """The agents that may have made the file's last change."""
        if (log := logs.load(self._view, place)) and log.last.authors != (PERSON.key,) and log.last.authors:
            return log.authors_of(log.last)
        try:
            return self._running_at(place, files.changed_at(os.stat(place.file)))
        except OSError:
            return ()

    def _since_created(self, place: Place, writers: tuple[Actor, ...]) -> tuple[Actor, ...]:
        """Those of the writers that made every revision in the file's log, if it has one."""
        log = logs.load(self._view, place)
        for revision in reversed(log.revisions) if log else ():
            if revision.content == ABSENT:
                break
            writers = tuple(each for each in writers if each.key in revision.authors)
        return writers

    def _running_at(self, place: Place, instant: float) -> tuple[Actor, ...]:
        """The actors whose commands were running then.

        Test runs do not count for credentials, which the person saves.
        """
        target = calls.target_at(place)
        running = [call for call in self._in_flight.around(target, instant) if not call.is_lingering]
        if artifacts.is_credentials(place.path):
            running = [
                call for call in running if not call.reach.waits or call.reach.includes(call.path_of(target))
            ]
        return actors_of(running)

    def _is_announced(self, entry: IgnoredFile) -> bool:
        return any(call.key == entry.announced_by for call in self._in_flight.commands)

    def _note_damage(self, earlier: IgnoredFile, *, is_removed: bool) -> None:
        """Note a loss that no command announced. A file that has a log is skipped, since the work log reports it."""
        place = Place(self._workspace, earlier.path)
        if self._is_announced(earlier) or logs.load(self._view, place):
            return
        suspects = self._running_at(
            place, disk.last_touched(place.file, disk.look(place.file)) or self._view.now
        )
        is_own = any(inventory.is_made_by(self._view, earlier, each) for each in suspects)
        if suspects and not is_own and (earlier.size or earlier.signature == _FOLDER):
            self.damaged.append(Damage(earlier, suspects, is_removed))


def _among(actors: Sequence[Actor], others: Sequence[Actor]) -> tuple[Actor, ...]:
    keys = {each.key for each in others}
    return tuple(each for each in actors if each.key in keys)


def _identity(entry: IgnoredFile) -> str:
    """The part of a signature that a rename leaves alone, which is all but the time of the last change."""
    return entry.signature.rpartition(",")[0]


def _has_lost_lines(workspace: Workspace, earlier: IgnoredFile, found: IgnoredFile) -> bool:
    """Whether a text file has lost lines. A binary one, such as a database, changes whenever it is used."""
    old = objects.read(workspace.state, earlier.content) if earlier.content else None
    new = objects.read(workspace.state, found.content) if found.content else None
    if not old or lines.decode(old) is None or (new is None and found.size):
        return False
    return not set(old.splitlines()) <= set((new or b"").splitlines())
