"""Who is running something that may need a folder of installed packages."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.events import Write, WriteKind
from dibs.git import artifacts, status
from dibs.git.run import GitError
from dibs.processes.owners import START_SLACK, Owners, Role
from dibs.processes.table import ProcessTable
from dibs.shell.command import ParsedCommand, parse
from dibs.shell.effects import GitKind
from dibs.shell.programs import readers, wrappers, writers
from dibs.system import paths
from dibs.workspace import Workspace

_NODE = re.compile(r"node|np[mx]|pnp[mx]|yarn|bunx?|deno|tsc|tsx|jest|vite(st)?|mocha|eslint|prettier")
_PYTHON = re.compile(r"python[\d.]*|py\.?test|pip3?|uvx?|poetry|pdm|tox|nox|mypy|ruff|flask|uvicorn|gunicorn")
_NEITHER = re.compile(
    r"cargo|go|mvn|gradle|dotnet|docker|gh|dibs|kill|pkill|wait|set|export|find|sort|rg|source"
)
_REMOVALS_TRIED = 50


def folders_emptied_by(command: ParsedCommand) -> list[str]:
    """The folders of installed packages that the command removes, or removes packages from."""
    removed = list(command.package_folders)
    for effect in command.effects:
        if isinstance(effect, Write):
            if effect.kind == WriteKind.REMOVE and not os.path.islink(effect.path):
                removed.append(effect.path)
        elif effect.kind == GitKind.CLEAN and not {"-x", "-X"}.isdisjoint(effect.arguments):
            with suppress(GitError):
                removed += status.would_clean(effect.cwd, effect.arguments)
    folders = [paths.real(path) for path in removed if os.path.isdir(path)][:_REMOVALS_TRIED]
    return list(dict.fromkeys(filter(None, map(_installation_around, folders))))


def find(workspace: Workspace, caller: Actor, folder: str, table: ProcessTable) -> list[tuple[Actor, str]]:
    """Each other actor that is running something which may need these packages, and the name of that program."""
    view = workspace.local.snapshot()
    found, in_background = {}, {}
    for call in calls.in_flight(view):
        is_running = call.running and call.actor.key != caller.key and not call.is_abandoned(view.now)
        if is_running and (program := next(_programs_needing(folder, call), "")):
            if call.is_lingering:
                in_background[call.actor.key] = (call.started_at, program)
            else:
                found[call.actor.key] = (call.actor, program)
    # Nobody says when a command in the background ends, so only its process shows that it has not.
    owners = Owners(workspace, table, None)
    for process in table.everything:
        runs_from_it = folder + os.sep in process.command_line
        if not (runs_from_it or (in_background and _is_within(process.cwd, os.path.dirname(folder)))):
            continue
        owned = owners.here(process)
        if owned and owned.role == Role.COMMAND and owned.is_live and not owned.may_be_of(caller):
            owner = owned.actors[0]
            since, program = in_background.get(owner.key, (float("inf"), process.name))
            if runs_from_it or process.started_at + START_SLACK >= since:
                found.setdefault(owner.key, (owner, program))
    return list(found.values())


def _installation_around(folder: str) -> str:
    """The outermost folder of installed packages that is or holds this one. Its caches do not count."""
    for place in reversed(list(paths.ancestors(folder))):
        marks = [name for name in artifacts.MARKS if os.path.exists(os.path.join(place, name))]
        if artifacts.is_made_by_an_installer(place, marks):
            return "" if artifacts.is_build_output(os.path.basename(folder)) else place
    return ""


def _programs_needing(folder: str, call: OpenCall) -> Iterator[str]:
    """The command's programs that run in the packages' project, less those known to need none of their kind."""
    other_language = _PYTHON if os.path.basename(folder) == "node_modules" else _NODE
    project, cwd = os.path.dirname(folder), paths.real(call.ticket.cwd)
    for name, *arguments in parse(call.ticket.command, call.ticket.cwd, call.ticket.dialect).programs:
        program = os.path.basename(name)
        if program == "cd" and arguments:
            cwd = os.path.normpath(os.path.join(cwd, arguments[-1]))
        if program == "dibs" and arguments[:1] == ["try"] and "--" in arguments[:-1]:
            program = os.path.basename(arguments[arguments.index("--") + 1])  # its tree links to the packages
        is_plain = program in readers.ALWAYS or writers.is_known(program) or wrappers.is_wrapper(program)
        if is_plain or _NEITHER.fullmatch(program) or other_language.fullmatch(program):
            continue
        is_above = _is_within(project, cwd) and any(_is_within(cwd, root) for root in call.worktrees)
        if _is_within(cwd, project) or is_above:
            yield program


def _is_within(path: str, folder: str) -> bool:
    return bool(path) and paths.relative(path, folder) is not None
