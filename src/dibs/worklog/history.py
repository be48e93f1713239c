"""Kept versions of files: ``history/versions.jsonl``, and each content once under ``history/blobs``.

Writers hold the local store's lock.
"""

import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.store import records
from dibs.system import files
from dibs.workspace import Place, Workspace

# Pruning decodes the whole list, so it waits until that has grown by this much, or a large blob overfills it.
_PRUNE_STEP = 64 * limits.KB
_LARGE = 256 * limits.KB


@dataclass(frozen=True)
class Version:
    id: str = ""
    path: str = ""
    agent: str = ""
    at: float = 0.0
    label: str = ""
    worktree: str = ""
    content: str = ""  # see ``content_id``
    size: int = 0
    executable: bool = False


@dataclass(frozen=True)
class _Pruning:
    """How the last one left things."""

    at: float = 0.0
    listed: int = 0  # the size of the list
    kept: int = 0  # and of the blobs


def content_id(data: bytes) -> str:
    """Its length and 96 bits of checksums: ample against accident, without the slow import of hashlib."""
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}{zlib.adler32(data):08x}{len(data):x}"


def keep(place: Place, data: bytes, content: str, author: Actor, now: float, *, executable: bool) -> Version:
    """If it cannot be kept, as on a full disk, the version has no id."""
    state, root = place.workspace.state, place.workspace.repo.root
    version = Version(os.urandom(4).hex(), place.path, author.name, now, author.label, root, content)
    version = replace(version, size=len(data), executable=executable)
    try:
        for folder in (_folder(state), _blob(state, "")):
            if not os.path.isdir(folder):
                os.makedirs(folder, 0o700)
        if read(state, content) != data:
            files.write_atomic(_blob(state, version.content), data, 0o600)
        listed, last = files.append_lines(_list(state), [records.dump(version)], 0o600), _last_pruning(state)
        if abs(listed - last.listed) > _PRUNE_STEP or (len(data) > _LARGE and _is_overfull(state, last)):
            prune(state, now)
    except OSError:
        return replace(version, id="")
    return version


def has(state: str, content: str, size: int | None = None) -> bool:
    try:
        return size in (os.path.getsize(_blob(state, content)), None)
    except (OSError, ValueError):
        return False


def read(state: str, content: str) -> bytes | None:
    return files.read_if_possible(_blob(state, content)) if content.isalnum() else None


def read_checked(state: str, version: Version) -> bytes:
    data = read(state, version.content)
    if data is None or content_id(data) != version.content:
        raise DibsError(
            f"the content of version {version.id} is damaged or gone; `dibs history` lists others"
        )
    return data


def versions(state: str) -> list[Version]:
    """Newest first."""
    stored = files.decode_lines(files.read_bytes(_list(state)) or b"")
    return [version for version in records.load_all(Version, reversed(stored)) if version.id]


def versions_under(workspace: Workspace, place: Place | None) -> list[Version]:
    """Those of a file or folder in its worktree, or with None all. A removed worktree's show everywhere."""
    kept = versions(workspace.state)
    if place is None:
        return kept
    fold, root = workspace.fold, place.workspace.repo.root
    removed = {each for each in {version.worktree for version in kept} if not os.path.isdir(each)}
    here = (version for version in kept if version.worktree == root or version.worktree in removed)
    return [
        each for each in here if not place.path or f"{fold(each.path)}/".startswith(f"{fold(place.path)}/")
    ]


def prune(state: str, now: float) -> None:
    """Drop the oldest versions until the age, size and number limits hold."""
    every = versions(state)
    kept: list[Version] = []
    sizes: dict[str, int] = {}
    total = 0
    for version in every[: limits.HISTORY_VERSIONS]:
        total += 0 if version.content in sizes else version.size
        if total > limits.HISTORY_BYTES:
            break
        if now - version.at <= limits.HISTORY_AGE:
            kept.append(version)
            sizes[version.content] = version.size
    with suppress(OSError):
        if len(kept) < len(every):
            lines = files.encode_lines([records.dump(version) for version in reversed(kept)])
            files.write_atomic(_list(state), lines, 0o600)
        for name in os.listdir(_blob(state, "")):
            if name not in sizes:
                files.remove(_blob(state, name))
        done = _Pruning(now, os.path.getsize(_list(state)), sum(sizes.values()))
        files.write_record(_marker(state), records.dump(done))


def prune_daily(state: str, now: float) -> None:
    """So that age alone removes versions where little is written."""
    with suppress(OSError):
        if abs(now - _last_pruning(state).at) >= limits.DAY and os.path.exists(_list(state)):
            prune(state, now)


def _last_pruning(state: str) -> _Pruning:
    return records.load(_Pruning, files.read_record(_marker(state))) or _Pruning()


def _is_overfull(state: str, last: _Pruning) -> bool:
    since = files.decode_lines((files.read_bytes(_list(state)) or b"")[last.listed :])
    return last.kept + sum(each.size for each in records.load_all(Version, since)) > limits.HISTORY_BYTES


def _folder(state: str) -> str:
    return os.path.join(state, "history")


def _list(state: str) -> str:
    return os.path.join(state, "history", "versions.jsonl")


def _marker(state: str) -> str:
    return os.path.join(state, "history", "pruned")


def _blob(state: str, content: str) -> str:
    return os.path.join(state, "history", "blobs", content)
