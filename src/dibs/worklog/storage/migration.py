"""Bringing the work log of an earlier release up to date. Every hook asks, so the conversion is a module apart."""

import os

from dibs.worklog.storage import format_1
from dibs.workspace import Workspace


def migrate(workspace: Workspace) -> None:
    """Convert the records of format 1, which are in ``local/files``. With none, this costs one system call."""
    if os.access(workspace.local.path("files"), os.F_OK):
        format_1.convert(workspace)
