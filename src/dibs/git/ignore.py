"""Whether git ignores a path. Git decides, but is started only if some ignore pattern comes close."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from dibs import limits
from dibs.git.repo import Repo
from dibs.globs import glob
from dibs.system import files

_Rule = tuple[str, str]  # a piece of text that a match must contain, and a pattern that can ignore something

_BREAKS = str.maketrans("*?\\", "///")
# Git reads these otherwise than our globs do, or lower case changes their sense.
_UNUSUAL = ("\\", "{", "[!", "[^", "[:", "[]")


def is_ignored(repo: Repo, state: str, path: str) -> bool:
    return bool(among(repo, state, [path]))


def among(repo: Repo, state: str, paths: Sequence[str]) -> set[str]:
    """The ignored ones, for one start of git at most."""
    general = (f"{repo.common_dir}/info/exclude", _users_list(repo, state))
    by_folder = {"": [rule for each in (*general, _list_in(repo.root)) for rule in _rules_in(each)]}

    def rules_for(folder: str) -> list[_Rule]:
        if folder not in by_folder:
            by_folder[folder] = rules_for(folder.rpartition("/")[0]) + _rules_in(_list_in(repo.file(folder)))
        return by_folder[folder]

    def comes_close(path: str) -> bool:
        lowered = path.lower()
        return any(_comes_close(rule, lowered) for rule in rules_for(path.rpartition("/")[0]))

    if not any(map(comes_close, paths)):
        return set()
    from dibs.git.run import run_git, split_z

    asked = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    answer = run_git(repo.root, "check-ignore", "--stdin", "-z", stdin=asked).stdout
    return {path.removeprefix("./") for path in split_z(answer)}


def _list_in(folder: str) -> str:
    file = f"{folder}/.gitignore"
    return "" if os.path.islink(file) else file  # git does not follow a link either


def _rules_in(file: str) -> list[_Rule]:
    return _rules(files.read_if_possible(file) or b"")


@lru_cache(maxsize=64)
def _rules(data: bytes) -> list[_Rule]:
    lines = (line.strip() for line in os.fsdecode(data).lstrip("\ufeff").lower().splitlines())
    patterns = [line for line in lines if line and line[0] not in "#!"]
    return [(max(line.partition("[")[0].translate(_BREAKS).split("/"), key=len), line) for line in patterns]


def _comes_close(rule: _Rule, path: str) -> bool:
    """True at least whenever git would match: each part of the pattern fits some name in the path."""
    literal, pattern = rule
    if literal not in path:
        return False
    if not path.isascii() or any(syntax in pattern for syntax in _UNUSUAL):
        return True
    parts = [part for part in pattern.split("/") if part]
    return all(
        not glob.is_valid(part) or any(glob.matches(part, name) for name in path.split("/")) for part in parts
    )


def _users_list(repo: Repo, state: str) -> str:
    """``core.excludesFile``. Only git can read its configuration, so the answer is kept for a day."""
    xdg = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    user = os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")
    configs = [user, os.path.join(xdg, "config"), os.path.join(repo.common_dir, "config")]
    today = int(time.time() // limits.DAY)
    basis = [today, *(os.path.exists(each) and os.path.getmtime(each) for each in configs)]
    cache = os.path.join(state, "cache", "excludes.json")
    known = files.read_record(cache) or {}
    if known.get("basis") != basis or not isinstance(known.get("file"), str):
        from dibs.git.run import try_git

        answer = try_git(repo.root, "config", "--path", "core.excludesFile") or b""
        known = {"v": 1, "basis": basis, "file": os.fsdecode(answer).strip()}
        with suppress(OSError):
            files.write_record(cache, known)
    return repo.file(known["file"] or os.path.join(xdg, "ignore"))
