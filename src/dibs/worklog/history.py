"""The versions of files that ``dibs history`` lists, one a line in ``history/versions.jsonl``.

Writers hold the local store's lock.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.store import records
from dibs.system import files
from dibs.worklog import objects
from dibs.worklog.revisions import Cause, Mode
from dibs.workspace import Place, Workspace


@dataclass(frozen=True)
class Version:
    id: str = ""
    path: str = ""
    agent: str = ""
    at: float = 0.0
    label: str = ""
    worktree: str = ""
    content: str = ""  # see ``objects``
    size: int = 0
    executable: bool = False
    symlink: bool = False
    bulk: bool = False  # build output, or a content that git has: the first to go when space is short
    cause: Cause | None = None  # of the revision that brought it
    before: str = ""  # the content that it replaced

    @property
    def mode(self) -> Mode:
        return Mode.SYMLINK if self.symlink else Mode.EXECUTABLE if self.executable else Mode.FILE


def new_version(place: Place, content: str, size: int, mode: Mode, author: Actor, now: float) -> Version:
    who, root = (author.name, now, author.label), place.workspace.repo.root
    kind = (mode == Mode.EXECUTABLE, mode == Mode.SYMLINK)
    return Version(os.urandom(4).hex(), place.path, *who, root, content, size, *kind)


def add(state: str, new: Sequence[Version]) -> int:
    """List these versions, whose contents are stored already. Returns the size of the list in bytes."""
    return files.append_lines(_list(state), [records.dump(version) for version in new], 0o600)


def rewrite(state: str, kept: Sequence[Version]) -> int:
    """Make these, newest first, the whole list. Returns its size in bytes."""
    lines = files.encode_lines(map(records.dump, reversed(kept)))
    files.write_atomic(_list(state), lines, 0o600)
    return len(lines)


def read_checked(state: str, version: Version) -> bytes:
    if (data := objects.read(state, version.content)) is None:
        raise DibsError(
            f"the content of version {version.id} is damaged or gone; `dibs history` lists others"
        )
    return data


def versions(state: str, since: int = 0) -> list[Version]:
    """Newest first. ``since`` is an earlier size of the list, for only those added after it."""
    stored = files.decode_lines((files.read_if_possible(_list(state)) or b"")[since:])
    return [version for version in reversed(records.load_all(Version, stored)) if version.id]


def versions_under(workspace: Workspace, place: Place | None) -> list[Version]:
    """Those of a file or folder in its worktree, or with None all. A removed worktree's show everywhere."""
    kept = versions(workspace.state)
    if place is None:
        return kept
    root = place.workspace.repo.root
    removed = {each for each in {version.worktree for version in kept} if not os.path.isdir(each)}
    return [each for each in kept if each.worktree in (root, *removed) and place.contains(each.path)]


def _list(state: str) -> str:
    return os.path.join(state, "history", "versions.jsonl")
