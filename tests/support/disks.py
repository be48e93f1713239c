"""A real disk that ignores case: exFAT, on a loop device."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from tests.support.suites import require

ADMINISTRATION = {"PATH": "/usr/sbin:/sbin:/usr/bin:/bin"}


@contextmanager
def disk_that_folds_case(folder):
    """Yields its root, which is in ``folder``. Skips the test where none can be made."""
    mkfs = shutil.which("mkfs.exfat", path=ADMINISTRATION["PATH"])
    require(
        sys.platform == "linux" and os.geteuid() == 0 and mkfs, "root on Linux, exfatprogs and exfat-fuse"
    )
    image, disk = folder / "image", folder.resolve() / "disk"
    disk.mkdir()
    _run("truncate", "--size=64M", image)
    _run(mkfs, image)
    _run("mount", "-t", "exfat-fuse", "-o", "loop", image, disk)
    try:
        yield disk
    finally:
        _run("umount", "--lazy", disk)


def _run(*argv):
    subprocess.run(argv, env=ADMINISTRATION, check=True, stdout=subprocess.DEVNULL)
