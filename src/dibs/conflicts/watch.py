"""The check after every edit, which asks git only if another worktree's copy of the file stands out.

A copy is quiet if it holds what ours held before we began to edit it, or if git has found it
unchanged since the merge base. That verdict is remembered for as long as the copy is not rewritten.
"""

import os
import stat
import time
import zlib
from contextlib import suppress
from functools import lru_cache
from typing import Any

from dibs.conflicts.model import Conflict, Side
from dibs.git.repo import Repo
from dibs.system import files
from dibs.system.files import Json, Signature

_FORMAT = 1
_SLOTS = 4096  # files share this many records, which bounds the cache; a collision costs one run of git
_ABSENT: Signature = []


def after_edit(repo: Repo, state: str, path: str, earlier: bytes | None) -> list[Conflict]:
    """The conflicts of ``path`` with other worktrees, ``repo`` being ``ours``. May raise DibsError.

    ``earlier`` is the content before this edit, or None if the file is new.
    """
    others = _others(repo, _registrations(repo))
    if not others:
        return []
    key = f"{repo.root}\0{repo.head()}\0{path}"
    record_file = f"{state}/cache/conflicts/{zlib.crc32(os.fsencode(key)) % _SLOTS:03x}.json"
    saved = files.read_record(record_file)
    record = _current(saved, key, _moves(repo), earlier)
    quiet: dict[str, Signature | None] = {}
    suspects: dict[Repo, Signature | None] = {}
    for other in others:
        mark, is_quiet = _look(f"{other.root}/{path}", record["quiet"].get(other.root), record["start"])
        if is_quiet:
            quiet[other.root] = mark
        elif os.path.lexists(other.file(".git")):  # or its folder was deleted behind git's back
            suspects[other] = mark
    rivals = _rivals(repo, list(suspects), path) if suspects else []
    quiet |= {other.root: mark for other, mark in suspects.items() if other not in rivals}
    record["quiet"] = quiet
    if record != saved:
        with suppress(OSError):
            files.write_record(record_file, record)
    if not rivals:
        return []
    from dibs.conflicts.prediction import predict_file

    return predict_file(repo, rivals, path)


def parting(repo: Repo, other: Side) -> str:
    """The commit at which we last had the same history."""
    from dibs.git.run import try_git
    from dibs.git.status import commit_of

    return (try_git(repo.root, "merge-base", "HEAD", commit_of(other.root, "HEAD")) or b"").decode().strip()


def _registrations(repo: Repo) -> tuple[int, ...]:
    """Changes when a worktree is added, moved or removed, and is far cheaper than listing them."""
    folder = f"{repo.common_dir}/worktrees"
    try:
        return tuple(os.stat(f"{folder}/{name}/gitdir").st_mtime_ns for name in os.listdir(folder))
    except OSError:  # there are none, or one is half made: look afresh
        return (time.time_ns(),) if os.path.isdir(folder) else ()


@lru_cache(maxsize=64)
def _others(repo: Repo, _as_of: tuple[int, ...]) -> list[Repo]:
    return repo.other_checkouts()


def _current(saved: Any, key: str, moves: int, earlier: bytes | None) -> Json:
    """A new record, with as much of the saved one as still holds."""
    record = {"v": _FORMAT, "key": key, "moves": moves, "start": _digest(earlier), "quiet": {}}
    with suppress(TypeError, KeyError, AttributeError):
        if (saved["v"], saved["key"]) != (_FORMAT, key):
            return record
        if saved["moves"] == moves:
            return record | {"start": list(saved["start"]), "quiet": dict(saved["quiet"].items())}
        # Others can now merge what we committed and then undo it, so old content proves nothing.
        # A file that has not been rewritten at all still does.
        record["quiet"] = {root: mark for root, mark in saved["quiet"].items() if mark}
    return record


def _moves(repo: Repo) -> int:
    """A number that changes with each commit, merge or reset."""
    try:
        return os.stat(f"{repo.git_dir}/logs/HEAD").st_size
    except OSError:
        return 0


def _look(file: str, known: Signature | None, start: list[int]) -> tuple[Signature | None, bool]:
    """How to recognise this copy again (None if it cannot be), and whether it is quiet."""
    try:
        found = os.lstat(file)
        mark = files.signature(found)
        if mark == known:
            return mark, True
        may_match = stat.S_ISREG(found.st_mode) and start[:1] == [found.st_size]
        is_quiet = may_match and _digest(files.read_bytes(file)) == start
    except FileNotFoundError:
        return _ABSENT, known == _ABSENT or not start
    except OSError:  # such as a file where we have a folder
        return None, False
    can_be_trusted = files.settled(found, time.time()) and not stat.S_ISDIR(found.st_mode)
    return mark if can_be_trusted else None, is_quiet


def _digest(content: bytes | None) -> list[int]:
    return [] if content is None else [len(content), zlib.crc32(content)]


def _rivals(repo: Repo, suspects: list[Repo], path: str) -> list[Repo]:
    """Those that changed the file, or put a folder or a file in its way. The rest are only behind."""
    from dibs.conflicts.unmerged import changed_in

    def meets(changed: str) -> bool:
        return f"{changed}/".startswith(f"{path}/") or path.startswith(f"{changed}/")

    # A file that stands where we have a folder shows only from further up.
    has_folder = all(os.path.isdir(os.path.dirname(other.file(path))) for other in suspects)
    found = changed_in(repo, suspects, [path if has_folder else path.partition("/")[0]])
    cleared = {each.worktree.root for each in found if not any(map(meets, each.paths))}
    return [other for other in suspects if other.root not in cleared]
