"""Where lessons live. Anyone can commit a link there, so nothing is followed out of the worktree."""

import os

from dibs import limits
from dibs.errors import DibsError
from dibs.system import paths

FOLDER = ".dibs/lessons"
SUFFIX = ".md"
LESSON_BYTES = 256 * limits.KB


def locate(root: str) -> str:
    """The real path of the folder, which need not exist."""
    folder = os.path.realpath(os.path.join(root, FOLDER))
    if not _in_worktree(folder, root):
        raise DibsError(f"{FOLDER} is a link that leads out of the worktree; replace it with a folder")
    return folder


def read(root: str, file: str) -> str:
    """The text of a file in the located folder. Errors continue a sentence that begins with its name."""
    if os.path.islink(file) and not _in_worktree(os.path.realpath(file), root):
        raise DibsError("is a link that leads out of the worktree; replace it with the file itself")
    if not os.path.isfile(file):
        raise DibsError("is not a regular file; remove or rename it")
    if os.path.getsize(file) > LESSON_BYTES:
        raise DibsError(f"is over {LESSON_BYTES // limits.KB} KB; shorten or split it")
    try:
        with open(file, encoding="utf-8-sig") as stream:
            text = stream.read()
    except UnicodeDecodeError:
        raise DibsError("is not UTF-8 text; save it as UTF-8") from None
    if not text.strip():
        raise DibsError("is empty; write the lesson or remove the file")
    if "\0" in text:
        raise DibsError("contains NUL bytes; save it as UTF-8 text")
    return text


def is_slug(stem: str) -> bool:
    """Whether a file's stem can name a lesson. Editors and macOS leave hidden files such as ``._name.md``."""
    return bool(stem) and not stem.startswith(".")


def _in_worktree(real: str, root: str) -> bool:
    inside = paths.relative(real, os.path.realpath(root))
    return inside is not None and ".git" not in inside.lower().split("/")
