"""Package managers' commands that take installed packages away."""

import os
import re

from dibs.shell import options
from dibs.shell.programs import known_programs
from dibs.shell.scope import ShellScope
from dibs.system import paths

_NODE_REMOVALS = ("ci", "clean-install", "prune", "remove", "rm", "un", "uninstall")


def record(name: str, arguments: list[str], scope: ShellScope) -> None:
    """Record the folders from which one program removes packages. What ``rm`` removes is a write."""
    name, arguments = known_programs.launched(name, arguments)
    if re.fullmatch(r"python[\d.]*", name) and arguments[:1] == ["-m"] and arguments[1:]:
        name, *arguments = arguments[1:]
    if {"--dry-run", "--help", "-g", "--global", "--package-lock-only"} & {*arguments}:
        return
    operands = [arguments[at] for at in known_programs.operand_places(arguments)]
    match [name, *operands]:
        case ["npm" | "pnpm" | "yarn" | "bun", verb, *_] if verb in _NODE_REMOVALS:
            given = options.parse(arguments, "C|dir|cwd|prefix=")
            _record_nearest(scope.path(given.value("prefix") or "."), ("node_modules",), scope)
        case (
            ["pip" | "pip3", "uninstall", *_]
            | ["uv", "pip", "uninstall", *_]
            | ["uv" | "poetry", "remove", *_]
        ):
            _record_nearest(scope.path("."), (".venv", "venv"), scope)
        case ["venv" | "virtualenv", *folders] | ["uv", "venv", *folders] if "--clear" in arguments:
            scope.forecast.package_folders += filter(None, map(scope.path, folders or [".venv"]))


def _record_nearest(start: str, names: tuple[str, ...], scope: ShellScope) -> None:
    """Record the nearest folder of packages at or above ``start``, which is where a package manager works."""
    for folder in paths.ancestors(start) if start else ():
        found = [path for name in names if os.path.isdir(path := os.path.join(folder, name))]
        if found or os.path.exists(os.path.join(folder, ".git")):
            scope.forecast.package_folders += found[:1]
            return
