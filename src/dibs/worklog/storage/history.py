"""The versions of files that ``dibs history`` lists, one a line in ``history/versions.jsonl``.

Writers hold the local store's lock.
"""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.store import records
from dibs.system import files
from dibs.textdiff.content import Mode
from dibs.worklog.storage import objects
from dibs.worklog.storage.revisions import Cause
from dibs.workspace import Place, Workspace


@dataclass(frozen=True)
class Version:
    """One kept content of one file, and who wrote it."""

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
    permissions: int | None = None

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


def keep_only(state: str, ids: Container[str]) -> None:
    """Take every other version off the list, and any damaged line."""
    kept = (line for line, version in _decoded(_lines(state)) if version.id in ids)
    files.write_in_pieces(_list(state), kept, 0o600)


def size(state: str) -> int:
    """The size of the list in bytes."""
    return os.path.getsize(_list(state))


def read_checked(state: str, version: Version) -> bytes:
    if (data := objects.read(state, version.content)) is None:
        raise DibsError(
            f"the content of version {version.id} is damaged or gone; `dibs history` lists others"
        )
    return data


def restorable(state: str, ids: Iterable[str]) -> set[str]:
    """Those of the versions that are still listed, and whose contents are there."""
    wanted = set(ids) - {""}
    as_bytes = {each.encode() for each in wanted}
    with suppress(PermissionError):
        # Decoding every line would make each notice cost as much as the whole history.
        likely = (
            (line for line in _lines(state) if not as_bytes.isdisjoint(line.split(b'"'))) if wanted else ()
        )
        listed = (each for _, each in _decoded(likely) if each.id in wanted)
        return {each.id for each in listed if objects.has(state, each.content)}
    return set()


def versions(state: str) -> list[Version]:
    """Every listed version, newest first."""
    with suppress(PermissionError):
        return list(oldest_first(state))[::-1]
    return []


def oldest_first(state: str, since: int = 0) -> Iterator[Version]:
    """The listed versions, decoded one at a time.

    With ``since``, an earlier size of the list, only those added later.
    """
    return (version for _, version in _decoded(_lines(state, since)))


def versions_under(workspace: Workspace, place: Place | None) -> list[Version]:
    """The versions of a file or folder, or with None all. Those of a removed worktree are listed in every other."""
    kept = versions(workspace.state)
    if place is None:
        return kept
    root = place.workspace.repo.root
    removed = {each for each in {version.worktree for version in kept} if not os.path.isdir(each)}
    return [each for each in kept if each.worktree in (root, *removed) and place.contains(each.path)]


def _lines(state: str, since: int = 0) -> Iterator[bytes]:
    with suppress(FileNotFoundError, NotADirectoryError), open(_list(state), "rb") as listed:
        listed.seek(since)
        yield from listed


def _decoded(lines: Iterable[bytes]) -> Iterator[tuple[bytes, Version]]:
    for line in lines:
        if (version := records.load(Version, files.decode_record(line))) and version.id:
            yield line, version


def _list(state: str) -> str:
    return os.path.join(state, "history", "versions.jsonl")
