"""Running a package manager's lock command on one version of a project, in a folder of its own."""

import os
import posixpath
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping

from dibs import limits
from dibs.git.run import LOCATORS
from dibs.ownlines.derived import manifests, package_managers
from dibs.ownlines.derived.package_managers import PackageManager
from dibs.ownlines.tree_version import TreeVersion
from dibs.system import environment, files, temporary
from dibs.text import clip, without_colours

_PATIENCE = 2 * limits.MINUTE
_PATH_UPWARDS = re.compile(rb"\.\./[\w./-]*")
_WITHHELD = (
    b"[dibs withholds this file\n"  # it parses in no format, so only a command that needs the file fails
)


class CannotRelock(Exception):
    """The lockfile cannot be made to match its manifests. The message says why."""


def inputs(manager: PackageManager, version: TreeVersion) -> dict[str, bytes]:
    """By path, the files that the command may see."""
    read = re.compile("|".join(filter(None, (re.escape(manager.manifest), manager.reads))))
    wanted = [path for path in version.paths if read.fullmatch(posixpath.basename(path))]
    settings = {
        path: keys
        for path in version.paths
        for name, keys in manager.settings.items()
        if f"/{path}".endswith(f"/{name}")
    }
    found = version.read([*wanted, *settings])
    for path in settings.keys() & found.keys():
        found[path] = manifests.with_only(settings[path], path, found[path])
    there = (path for path in version.paths if manager.finds and re.search(f"(^|/){manager.finds}$", path))
    return dict.fromkeys(there, b"") | found


def run(manager: PackageManager, lockfile: str, project: Mapping[str, bytes]) -> dict[str, bytes]:
    """The lockfile and the manifest beside it, as the command leaves them. ``project`` has all of its files."""
    env = {name: value for name, value in environment.variables().items() if name not in LOCATORS}
    if not (program := shutil.which(manager.command[0], path=env.get("PATH"))):
        raise CannotRelock(f"{manager.command[0]} is not on the PATH")
    results = (lockfile, posixpath.join(posixpath.dirname(lockfile), manager.manifest))
    with temporary.folder() as root:
        for path, data in _without_hazards(manager, project, results).items():
            files.write_atomic(os.path.join(root, path), data)
        folder = os.path.join(root, posixpath.dirname(lockfile))
        env |= {**manager.variables, "GIT_ALLOW_PROTOCOL": "none", "PWD": folder}
        _start(manager, os.path.abspath(program), folder, env)
        found = {path: files.read_bytes(os.path.join(root, path)) or b"" for path in results}
    if package_managers.of_lockfile(lockfile, found[lockfile]) is not manager:
        raise CannotRelock(f"the {manager.command[0]} on the PATH writes another format")
    # A tool records an absolute path as one from the project, which would be wrong outside this folder.
    if {*_PATH_UPWARDS.findall(found[lockfile])} - {*_PATH_UPWARDS.findall(project[lockfile])}:
        raise CannotRelock("it names a package outside the repository")
    return found


def _without_hazards(
    manager: PackageManager, project: Mapping[str, bytes], essential: tuple[str, ...]
) -> dict[str, bytes]:
    safe = dict(project)
    for path, data in project.items():
        is_setting = not path.endswith(".npmrc") and path.endswith(tuple(manager.settings))
        if path in essential or is_setting or posixpath.basename(path) == manager.manifest:
            if (why := manifests.hazard(manager, path, data)) and path in essential:
                raise CannotRelock(f"{clip(path, 200)} {why}")
            safe[path] = _WITHHELD if why else data
    return safe


def _start(manager: PackageManager, program: str, folder: str, env: Mapping[str, str]) -> None:
    shown = f"`{shlex.join(manager.command)}`"
    try:
        done = subprocess.run(
            [program, *manager.command[1:]],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_PATIENCE,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CannotRelock(f"{shown} did not finish: {clip(str(error), 200)}") from None
    if done.returncode:
        output = " ".join(without_colours(done.stdout.decode(errors="replace")).split())
        raise CannotRelock(f"{shown} failed: {clip(output, 300)}")
