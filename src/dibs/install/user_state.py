"""The folder in which dibs records a user-level install. Hooks import this module, so it must stay small."""

import glob
import os

from dibs.system import environment


def folder() -> str:
    base = environment.variables().get("XDG_STATE_HOME") or os.path.join(
        environment.home(), ".local", "state"
    )
    return os.path.join(base, "dibs")


def marker(host: str) -> str:
    """The file that exists while the host has our user-level hooks."""
    return os.path.join(folder(), f"{host}.txt")


def has_hooks(host: str) -> bool:
    return os.access(marker(host), os.F_OK)


def markers() -> list[str]:
    return glob.glob(os.path.join(glob.escape(folder()), "*.txt"))
