"""The image's entry point: dibs, as whoever owns the mounted repository.

State written by root would lock that owner out.
"""

import os
import sys
from contextlib import suppress

from dibs.__main__ import main
from dibs.errors import DibsError
from dibs.git.repo import discover


def become_the_owner() -> None:
    owner = os.stat(".")
    with suppress(DibsError):  # a command that needs the repository says what is wrong with it
        owner = os.stat(discover(".").common_dir)
    if owner.st_uid != 0:
        os.setgroups([])
        os.setgid(owner.st_gid)
        os.setuid(owner.st_uid)


if __name__ == "__main__":
    if os.geteuid() == 0:
        become_the_owner()
    # Git refuses to run if it may not look into HOME.
    if not os.access(os.environ.get("HOME", ""), os.W_OK):
        os.environ["HOME"] = "/tmp"
    sys.exit(main())
