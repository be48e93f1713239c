"""Putting one file in the place of another, so that whatever was there at that instant survives.

A plain rename destroys its target, and with it a save that landed just after the target was last read.
"""

import ctypes
import errno
import os
import sys
from contextlib import suppress

_ASIDE = ".aside"
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EPERM}
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
_NO_REPLACE = 4 if sys.platform == "darwin" else 1
_AT_FDCWD = -100


def swap(spare: str, file: str) -> None:
    """Give each name what the other has, which may be nothing. ``spare`` is a name that only the caller uses.

    Raises FileExistsError or FileNotFoundError if ``file`` comes or goes meanwhile. After a kill or an error,
    call ``mend``.
    """
    if not os.path.lexists(spare):
        os.rename(file, spare)
    elif not os.path.lexists(file):
        _move_without_replacing(spare, file)
    elif not _rename_with(_EXCHANGE, spare, file):
        os.rename(file, spare + _ASIDE)
        _move_without_replacing(spare, file)
        os.rename(spare + _ASIDE, spare)


def mend(spare: str, file: str) -> None:
    """Where a swap takes several steps and was interrupted, complete it or take it back."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if os.path.samestat(os.lstat(spare), os.lstat(file)):
            os.unlink(spare)
    if not os.path.lexists(aside := spare + _ASIDE):
        return
    if not os.path.lexists(spare):
        os.rename(aside, spare)
    else:
        with suppress(FileExistsError):  # a new file has been saved there, so the old one stays aside
            _move_without_replacing(aside, file)


def can_rename_between(first: str, second: str) -> bool:
    """Whether two folders are on one mount. A bind mount has the same device, so the kernel is asked too."""
    if os.stat(first).st_dev != os.stat(second).st_dev:
        return False
    missing = os.urandom(8).hex()
    try:
        os.rename(os.path.join(first, missing), os.path.join(second, missing))
    except OSError as error:
        return error.errno != errno.EXDEV
    return True


def _move_without_replacing(source: str, target: str) -> None:
    if sys.platform == "win32":
        os.rename(source, target)
    elif not _rename_with(_NO_REPLACE, source, target):
        try:
            os.link(source, target, follow_symlinks=False)
        except OSError as error:
            if os.path.lexists(target):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target) from None
            if error.errno not in _UNSUPPORTED:
                raise
            os.rename(source, target)  # this disk has no links either, and so no safer way
        else:
            os.unlink(source)


def _rename_with(flag: int, source: str, target: str) -> bool:
    """False if the system or the disk has no such rename. Python has no function for it."""
    library = None if sys.platform == "win32" else ctypes.CDLL(None, use_errno=True)
    old, new = os.fsencode(source), os.fsencode(target)
    sys.audit("os.rename", source, target, -1, -1)
    if rename := getattr(library, "renameat2", None):
        failed = rename(_AT_FDCWD, old, _AT_FDCWD, new, flag)
    elif rename := getattr(library, "renamex_np", None):
        failed = rename(old, new, flag)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), target)
    return not failed
