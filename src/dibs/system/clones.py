"""Copies that share their blocks with the original until either is written, on disks that can do that."""

import sys

if sys.platform == "linux":
    import fcntl
    from contextlib import suppress

    from dibs.system import files

    _FICLONE = 0x40049409

    def clone(source: str, target: str) -> bool:
        """Make ``target``, which must not exist. False if the disk cannot clone, or they are on different disks."""
        with open(source, "rb") as original, open(target, "xb") as copy, suppress(OSError):
            fcntl.ioctl(copy, _FICLONE, original.fileno())
            return True
        files.remove(target)
        return False

elif sys.platform == "darwin":
    import ctypes
    import os

    def clone(source: str, target: str) -> bool:
        return not ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0)

else:

    def clone(source: str, target: str) -> bool:
        return False
