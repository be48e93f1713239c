"""How each platform spells a path, and when two spellings are one file."""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator

from dibs.system import environment, folder_cache

Fold = Callable[[str], str]


def native(path: str, platform: str = sys.platform) -> str:
    """On Windows, read ``/d/src`` (Git Bash) and ``/D:/src`` (editors) as ``D:/src``."""
    if platform != "win32":
        return path
    return re.sub(r"^/(?:cygdrive/)?([A-Za-z]):?(?:/|$)", lambda drive: f"{drive[1].upper()}:/", path)


def absolute(path: str, cwd: str) -> str:
    """The path as seen from ``cwd``. It is not normalised, since ``link/..`` is for the file system to resolve."""
    return os.path.join(cwd, native(environment.expand_home(path)))


def real(path: str, platform: str = sys.platform) -> str:
    """The one absolute name of a file: with no symlink in it, and spelled as the disk has it.

    On a disk that ignores case, ``Readme.md`` becomes ``README.md``. Windows's own ``realpath`` does that already.
    """
    resolved = os.path.realpath(path)
    if platform == "win32":
        return resolved
    folder = ""
    for name in resolved.split("/")[1:]:
        ignores_case = name != (swapped := name.swapcase()) and os.access(f"{folder}/{swapped}", os.F_OK)
        folder += "/" + (_stored_name(folder or "/", name) if ignores_case else name)
    return _composed(folder) if platform == "darwin" else folder  # as git spells it there


def real_or_link(path: str) -> str:
    """Like ``real``, but where the path names a symlink, it stands for that link and not for its target."""
    folder, name = os.path.split(path)
    return os.path.join(real(folder), name)


def as_stored(root: str, path: str, platform: str = sys.platform) -> str:
    """A path below ``root``, spelled as the disk has it. Unlike ``real``, this follows no link."""
    if not os.path.lexists(os.path.join(root, path)):
        return path
    names: list[str] = []
    for name in path.split("/"):
        names.append(_stored_name(os.path.join(root, *names), name))
    return _composed("/".join(names)) if platform == "darwin" else "/".join(names)


def _stored_name(folder: str, name: str) -> str:
    try:
        names = folder_cache.names(folder)
    except OSError:
        return name
    if name in names or not os.path.lexists(os.path.join(folder, name)):
        return name
    return next((each for each in names if _lower_and_composed(each) == _lower_and_composed(name)), name)


def is_missing(path: str) -> bool:
    """Whether there is certainly no such file. One in a folder that this user may not enter is not missing."""
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        return not isinstance(error, PermissionError)
    return False


def relative(path: str, root: str) -> str | None:
    """A normalised ``path`` as git spells it below ``root``: empty for the root, None outside."""
    folder = os.path.join(root, "")
    if not os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(folder)):
        return None
    return path[len(folder) :].replace(os.sep, "/")


def ancestors(path: str) -> Iterator[str]:
    """The path itself, then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def folders_above(path: str) -> list[str]:
    """The folders of a path as git spells it, the deepest first: ``a/b`` and ``a`` for ``a/b/c``."""
    return [path[:at] for at in range(len(path) - 1, 0, -1) if path[at] == "/"]


def is_behind_a_link(root: str, path: str) -> bool:
    """Whether one of the folders of a path below ``root`` is a symlink, which may lead anywhere."""
    return any(os.path.islink(os.path.join(root, folder)) for folder in folders_above(path))


def folding(root: str, platform: str = sys.platform) -> Fold:
    """A function that gives one spelling to all paths that are one file in the worktree at ``root``."""
    if os.access(os.path.join(root, ".GIT"), os.F_OK):
        return str.lower if platform == "win32" else _lower_and_composed
    return _composed if platform == "darwin" else str


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _lower_and_composed(path: str) -> str:
    return _composed(path.lower())
