"""Deleting the state folder."""

import os
import re
import shutil

from dibs.errors import DibsError
from dibs.install import Site

_OURS = re.compile(
    r"leases|waiters|agents|notes|alerts|local|cache|health|history|lock|(refs)?\.lock|tidied|\.tmp-\w+"
    r"|journal.*\.jsonl|(config|clone|installed|worktrees|pending|outage)\.json"
)


def purge(site: Site, *, dry_run: bool = False) -> bool:
    """Delete the state folder. Returns whether there was one."""
    if not os.path.isdir(site.state):
        return False
    # DIBS_STATE_DIR can name any folder, the user's home included.
    if site.state != site.git_file("dibs").path or os.path.islink(site.state):
        names = os.listdir(site.state)
        if os.path.islink(site.state) or not all(map(_OURS.fullmatch, names)):
            raise DibsError(f"{site.state} may hold files that are not dibs's; look, and delete it yourself")
    if not dry_run:
        shutil.rmtree(site.state)
    return True
