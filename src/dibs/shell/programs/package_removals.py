"""Package managers' commands that remove or replace installed packages."""

import os
import re

from dibs.shell.programs import known_programs
from dibs.shell.scope import ShellScope
from dibs.system import paths

_NODE_REMOVALS = ("ci", "clean-install", "prune", "r", "remove", "rm", "un", "uninstall")
_ENVIRONMENTS = (".venv", "venv")
_REINSTALLING = {"--reinstall", "--reinstall-package", "--force-reinstall"}
_NOT_HERE = {
    *("--dry-run", "--check", "--help", "--package-lock-only"),
    *("-g", "--global", "--system", "--user", "--target", "--isolated"),
}


def record(argv: list[str], scope: ShellScope) -> None:
    """Record the folders from which one program removes packages. What ``rm`` removes is a write."""
    name, arguments = known_programs.launched(os.path.basename(argv[0]), argv[1:])
    if re.fullmatch(r"python[\d.]*", name) and arguments[:1] == ["-m"] and arguments[1:]:
        name, *arguments = arguments[1:]
    flags = {word.partition("=")[0] for word in arguments}
    if flags & _NOT_HERE:
        return
    project = scope.path(known_programs.folder_of(arguments) or ".")
    operands = [arguments[at] for at in known_programs.operand_places(arguments)]
    match [name, *operands]:
        case ["yarn", "workspace", _, verb, *_] | ["npm" | "pnpm" | "yarn" | "bun", verb, *_] if (
            verb in _NODE_REMOVALS
        ):
            _record_nearest(project, ("node_modules",), scope)
        case ["uv", "pip" as pip, verb, *_] | [pip, verb, *_] if re.fullmatch(r"pip[\d.]*", pip):
            if verb == "uninstall" or flags & _REINSTALLING:
                _record_environment(argv[0], scope)
        case ["uv", "sync" | "add", *_] if flags & _REINSTALLING:  # a plain sync mostly removes nothing
            _record_nearest(project, _ENVIRONMENTS, scope)
        case ["uv" | "poetry" | "pdm", "remove", *_]:
            _record_nearest(project, _ENVIRONMENTS, scope)
        case ["venv" | "virtualenv", *folders] | ["uv", "venv", *folders] if flags & {"--clear", "-c"}:
            scope.forecast.package_folders += filter(None, map(scope.path, folders or [".venv"]))


def _record_environment(program: str, scope: ShellScope) -> None:
    """Record the environment that the program is in, or that the command has activated, or else the nearest."""
    sourced = (
        argv[1] for argv in reversed(scope.forecast.programs) if argv[0] in ("source", ".") and argv[1:]
    )
    for file in [program] if "/" in program else sourced:
        folder = os.path.dirname(os.path.dirname(scope.path(file)))
        if folder and os.path.exists(os.path.join(folder, "pyvenv.cfg")):
            scope.forecast.package_folders.append(folder)
            return
    if "/" not in program:
        _record_nearest(scope.path("."), _ENVIRONMENTS, scope)


def _record_nearest(start: str, names: tuple[str, ...], scope: ShellScope) -> None:
    """Record the nearest folder of packages at or above ``start``, which is where a package manager works."""
    for folder in paths.ancestors(start) if start else ():
        found = [path for name in names if os.path.isdir(path := os.path.join(folder, name))]
        if found or os.path.exists(os.path.join(folder, ".git")):
            scope.forecast.package_folders += found[:1]
            return
