"""Finding out which files no longer hold what their logs say, and whether git put the new content there.

Nothing here takes a lock or writes a record, so a slow ``git status`` holds nobody up.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dibs.agents.calls import GitUse, OpenCall
from dibs.git import blobs, ignore, operations
from dibs.git import status as git_status
from dibs.git.blobs import Blob
from dibs.git.repo import Repo
from dibs.textdiff import lines
from dibs.worklog.storage import disk, objects
from dibs.worklog.storage.disk import OnDisk
from dibs.worklog.storage.revisions import FileLog
from dibs.workspace import Place


@dataclass(frozen=True)
class Sighting:
    """What a file was found to hold."""

    place: Place
    log: FileLog | None  # as it was by then
    on_disk: OnDisk
    content: str
    stored: bool  # the object store has that content, or had it and has let it go as build output
    binary: bool = False
    base: Blob | None = None  # for a file with no log, what it held before; None if that is not known
    by_git: bool = False
    former_path: str = ""  # see ``spellings``

    @property
    def differs(self) -> bool:
        if not self.log or self.former_path:
            return True
        return (self.log.content, self.log.last.mode) != (self.content, self.on_disk.mode)


def is_current(state: str, log: FileLog | None, on_disk: OnDisk) -> bool:
    """Whether the file is known, without reading it, to hold its log's last revision, and that is kept."""
    if log is None or log.signature != on_disk.signature:
        return False
    is_large = not log.content.isalnum()  # see ``large_files``
    return log.bulk or not log.version or is_large or objects.has(state, log.content)


def sight(place: Place, log: FileLog | None, on_disk: OnDisk, *, keep: bool = True) -> Sighting:
    """Read a file, and with ``keep`` put its content in the object store."""
    return of_data(place, log, on_disk, disk.read(place, on_disk), keep=keep)


def of_data(
    place: Place, log: FileLog | None, on_disk: OnDisk, data: bytes | None, *, keep: bool = True
) -> Sighting:
    """Like ``sight``, for a file whose bytes have been read already."""
    content = disk.identify(data, on_disk)
    if data is None:
        return Sighting(place, log, on_disk, content, stored=False)
    may_be_pruned = bool(log and log.bulk and log.content == content)
    state, like = place.workspace.state, log.content if log else ""
    private = objects.is_private_file(state, place.file, place.workspace.repo.root)
    stored = keep and (may_be_pruned or objects.put(state, content, data, like, private=private))
    return Sighting(place, log, on_disk, content, stored, binary=lines.decode(data[:8000]) is None)


def kept(sighting: Sighting) -> Sighting:
    """Read a sighted file again, and this time store its content."""
    again = sight(sighting.place, sighting.log, disk.look(sighting.place.file))
    return replace(again, base=sighting.base, by_git=sighting.by_git and again.content == sighting.content)


class GitFacts:
    """What git has to do with the changes in one worktree. Beyond the status, it is asked only if need be."""

    def __init__(self, repo: Repo, status: git_status.Status, commands: Sequence[OpenCall]) -> None:
        self._repo, self._status = repo, status
        self._commands = [
            call.running for call in commands if call.running and call.starts_in(repo.root, repo.name)
        ]

    @cached_property
    def just_committed(self) -> Mapping[str, Blob]:
        """The files that a running command has committed, each as it was before."""
        return self._changed_by(GitUse.COMMITS)

    def judged(self, found: Sequence[Sighting], looked_first: Collection[str]) -> list[Sighting]:
        """The sightings with ``base`` and ``by_git`` filled in.

        ``looked_first`` has the paths whose ``lstat`` came before the status. Only of those can it be
        said that the status describes the content that was read.
        """
        entries = self._status.by_path
        unlisted = {each.place.path for each in found if each.differs and each.place.path not in entries}
        clean = unlisted - ignore.among(self._repo, unlisted)
        judged = []
        for each in found:
            path = each.place.path
            if path in self.just_committed:
                judged.append(replace(each, base=self.just_committed[path]))
            elif entry := entries.get(path):
                landed = (entry.unmerged or not entry.unstaged) and self._is_landing
                by_git = each.content == entry.head.id and each.on_disk.mode == entry.head.mode
                judged.append(replace(each, base=entry.head, by_git=by_git or landed or path in self._moved))
            else:
                is_steady = (
                    path in looked_first and disk.look(each.place.file).signature == each.on_disk.signature
                )
                judged.append(replace(each, by_git=path in clean and is_steady))
        return judged

    @cached_property
    def _moved(self) -> Mapping[str, Blob]:
        return self._changed_by(GitUse.MOVES)

    @cached_property
    def _is_landing(self) -> bool:
        return operations.in_progress(self._repo)

    def _changed_by(self, use: GitUse) -> dict[str, Blob]:
        heads = {each.head for each in self._commands if each.git == use} - {"", self._status.head}
        changed = (blobs.changed_between(self._repo, head, self._status.head) for head in heads)
        return {path: blob for each in changed for path, blob in each.items()}
