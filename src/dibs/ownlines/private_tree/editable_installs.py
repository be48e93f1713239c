"""Python's editable installs, which lead back into the checkout from wherever a command runs.

A virtual environment that is known beforehand is mirrored with its paths relocated, which holds even under
``python -I``. Any other Python is reached as it starts, by ``python_startup/sitecustomize.py``.
"""

import glob
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from dibs import limits
from dibs.system import files, paths

_SITE_PACKAGES = ("lib/*/site-packages", "Lib/site-packages")
_STARTUP = os.path.join(os.path.dirname(__file__), "python_startup")


def startup_variables(checkout: str, tree: str, env: Mapping[str, str]) -> dict[str, str]:
    given = [each for each in env.get("PYTHONPATH", "").split(os.pathsep) if each]
    search = os.pathsep.join(dict.fromkeys([_STARTUP, *given]))
    return {"PYTHONPATH": search, "DIBS_TRY_CHECKOUT": checkout, "DIBS_TRY_TREE": tree}


def poetry_variables(
    checkout: str, cwd: str, command: Sequence[str], env: Mapping[str, str]
) -> dict[str, str]:
    """Poetry knows its environment by the project's path, and would make an empty one for the tree."""
    folders = (each for each in paths.ancestors(cwd) if paths.relative(each, checkout) is not None)
    is_locked = any(os.path.isfile(os.path.join(each, "poetry.lock")) for each in folders)
    is_used = is_locked or any("poetry" in word for word in command)
    if is_used and not env.get("VIRTUAL_ENV") and (poetry := shutil.which("poetry", path=env.get("PATH"))):
        with suppress(OSError, subprocess.SubprocessError):
            question = [poetry, "env", "info", "--path"]
            answer = subprocess.run(
                question, cwd=cwd, env=env, input=b"", capture_output=True, timeout=limits.MINUTE, check=True
            )
            if os.path.isdir(found := os.fsdecode(answer.stdout).strip()):
                return {"VIRTUAL_ENV": found}
    return {}


def outside_environments(checkout: str, command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """The active or named virtual environments outside the checkout that import from it."""
    programs = [shutil.which(name, path=env.get("PATH")) or "" for name in (*command[:1], "python3")]
    around = (os.path.dirname(os.path.dirname(each)) for each in (*programs, *command))
    named = {os.path.realpath(each) for each in (env.get("VIRTUAL_ENV", ""), *around) if os.path.isabs(each)}
    return [
        each
        for each in sorted(named)
        if paths.relative(each, checkout) is None
        and os.path.isfile(os.path.join(each, "pyvenv.cfg"))
        and any(os.fsencode(checkout) in (files.read_if_possible(file) or b"") for file in _path_files(each))
    ]


def _path_files(environment: str) -> Iterable[str]:
    for folder in _SITE_PACKAGES:
        for name in ("*.pth", "*editable*.py"):
            yield from glob.glob(os.path.join(glob.escape(environment), folder, name))
