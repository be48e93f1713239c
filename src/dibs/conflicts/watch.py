"""Finding the merge conflicts that one edit has created. Git runs only if another worktree may have changed the file.

Another worktree's copy is untouched if it holds what ours held before we began to edit it, or if git has found it
unchanged since the merge base. That is remembered for as long as the copy is not rewritten.
"""

import hashlib
import os
import stat
import time
import zlib
from contextlib import suppress
from functools import lru_cache
from typing import Any

from dibs.conflicts.model import MergeConflict, Side
from dibs.conflicts.prediction import predict_file
from dibs.conflicts.unmerged import changed_in
from dibs.git import ancestry
from dibs.git.repo import Repo
from dibs.system import files, freshness
from dibs.system.files import Json, Signature

_FORMAT = 3
_SLOTS = 4096  # files share this many records, which bounds the cache; a collision costs one run of git
_ABSENT: Signature = []


def after_edit(repo: Repo, state: str, path: str, earlier: bytes | None) -> list[MergeConflict]:
    """The conflicts of ``path`` with other worktrees, ``repo`` being ``ours``. May raise DibsError.

    ``earlier`` is the content before this edit, or None if the file is new.
    """
    others = _others(repo, _worktree_list_version(repo))
    if not others:
        return []
    key = f"{repo.root}\0{repo.branch()}\0{path}"
    record_file = f"{state}/cache/conflicts/{zlib.crc32(os.fsencode(key)) % _SLOTS:03x}.json"
    saved = files.read_record(record_file)
    record = _carried_over(saved, key, repr(repo.head_version()), earlier)
    untouched: dict[str, Signature | None] = {}
    suspects: dict[Repo, Signature | None] = {}
    for other in others:
        mark, is_untouched = _check_copy(
            f"{other.root}/{path}", record["untouched"].get(other.root), record["start"]
        )
        if is_untouched:
            untouched[other.root] = mark
        elif os.path.lexists(other.file(".git")):  # or its folder was deleted behind git's back
            suspects[other] = mark
    changers = _that_changed(repo, list(suspects), path) if suspects else []
    untouched |= {other.root: mark for other, mark in suspects.items() if other not in changers}
    record["untouched"] = untouched
    if record != saved:
        with suppress(OSError):
            files.write_record(record_file, record)
    return predict_file(repo, changers, path) if changers else []


def merge_base(repo: Repo, other: Side) -> str:
    """The merge base of our HEAD and the other worktree's; empty if they have none."""
    return ancestry.merge_base(repo, "HEAD", ancestry.commit_of(other.root, "HEAD"))


def _worktree_list_version(repo: Repo) -> freshness.Version:
    """A value that changes when a worktree is added, moved or removed, and is far cheaper than listing them."""
    folder = f"{repo.common_dir}/worktrees"
    try:
        return freshness.version(*(f"{folder}/{name}/gitdir" for name in os.listdir(folder)))
    except OSError:  # there are none
        return ()


@lru_cache(maxsize=64)
def _others(repo: Repo, _as_of: freshness.Version) -> list[Repo]:
    return repo.other_checkouts()


def _carried_over(saved: Any, key: str, head: str, earlier: bytes | None) -> Json:
    """A new cache record for this edit, which keeps what is still true of the saved record."""
    record = {
        "v": _FORMAT,
        "key": key,
        "head": head,
        "start": _digest(earlier),
        "untouched": {},
    }
    with suppress(TypeError, KeyError, AttributeError):
        if (saved["v"], saved["key"]) != (_FORMAT, key):
            return record
        if saved["head"] == head:
            return record | {"start": list(saved["start"]), "untouched": dict(saved["untouched"].items())}
        # Others can now merge what we committed and then undo it, so old content proves nothing.
        # A file that has not been rewritten at all still does.
        record["untouched"] = {root: mark for root, mark in saved["untouched"].items() if mark}
    return record


def _check_copy(file: str, known: Signature | None, start: list[int | str]) -> tuple[Signature | None, bool]:
    """The signature of another worktree's copy (None if it cannot be trusted), and whether it is untouched."""
    try:
        found = os.lstat(file)
        mark = files.signature(found)
        if mark == known:
            return mark, True
        may_match = stat.S_ISREG(found.st_mode) and start[:1] == [found.st_size]
        is_untouched = may_match and _digest(files.read_bytes(file)) == start
    except FileNotFoundError:
        return _ABSENT, known == _ABSENT or not start
    except OSError:  # such as a file where we have a folder
        return None, False
    can_be_trusted = files.settled(found, time.time()) and not stat.S_ISDIR(found.st_mode)
    return mark if can_be_trusted else None, is_untouched


def _digest(content: bytes | None) -> list[int | str]:
    return [] if content is None else [len(content), hashlib.sha256(content).hexdigest()]


def _that_changed(repo: Repo, suspects: list[Repo], path: str) -> list[Repo]:
    """The worktrees among ``suspects`` that changed the path or put something in its way, not merely lag behind."""

    def collides(changed: str) -> bool:
        return f"{changed}/".startswith(f"{path}/") or path.startswith(f"{changed}/")

    # A file that stands where we have a folder shows only from further up.
    has_folder = all(os.path.isdir(os.path.dirname(other.file(path))) for other in suspects)
    found = changed_in(repo, suspects, [path if has_folder else path.partition("/")[0]])
    cleared = {each.worktree.root for each in found if not any(map(collides, each.paths))}
    return [other for other in suspects if other.root not in cleared]
