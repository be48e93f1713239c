"""Telling an agent, once, that what its ``git status`` or ``git diff`` shows is not all its own work."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from dibs.applied import record
from dibs.applied.record import Applied
from dibs.errors import DibsError
from dibs.events import ToolCall
from dibs.hooks.context import Hook
from dibs.inbox import notified
from dibs.names import fingerprint
from dibs.shell import options
from dibs.shell.command import parse
from dibs.text import listing, printable
from dibs.worklog.blame import base_version
from dibs.worklog.blame.contents import Contents
from dibs.worklog.overwrite import work_in_progress
from dibs.worklog.overwrite.protection import Roster
from dibs.worklog.storage import logs

_TOPIC = "git shows others' work"
_FILES_CHECKED = 10


def tell(hook: Hook, call: ToolCall) -> None:
    workspace, cwd = hook.workspace, hook.event.cwd
    if not hook.event.hears or not re.search(r"git.*\b(status|diff)\b", call.command):
        return
    if fingerprint(_TOPIC) in notified.NOTICES.raised(workspace.local.snapshot(), hook.actor):
        return
    if not any(_shows_the_files(argv, cwd) for argv in parse(call.command, cwd, call.dialect).programs):
        return

    def is_shown(path: str) -> bool:
        return _is_named(call.output or "", path, os.path.relpath(workspace.repo.file(path), cwd))

    paths_by_owner: dict[str, list[str]] = {}
    with suppress(DibsError):
        for owner, path in (*_of_neighbours(hook, is_shown), *_of_other_branches(hook, is_shown)):
            paths_by_owner.setdefault(owner, []).append(path)
    if paths_by_owner and notified.untold(workspace, hook.actor, [_TOPIC]):
        whose = "; ".join(
            f"{owner} in {listing(paths, 3)}" for owner, paths in list(paths_by_owner.items())[:5]
        )
        hook.notices.append(
            f"Git shows everyone's work in this checkout, here also that of {whose}. Leave it as it is. "
            "`dibs diff` shows only your own lines, and `dibs commit -m MESSAGE` commits only those."
        )


def _shows_the_files(argv: tuple[str, ...], cwd: str) -> bool:
    """Whether a program compares the working files with something, as a diff between two commits does not."""
    if argv[:2] != ("git", "diff"):
        return argv[:2] == ("git", "status")
    given = options.parse(argv[2:], "staged|cached no-index")
    words = given.operands[: given.before_dashes]
    revisions = [word for word in words if not os.path.lexists(os.path.join(cwd, word))]
    return not given.has("cached", "no-index") and len(revisions) < 2 and ".." not in "".join(revisions)


def _is_named(output: str, from_root: str, from_cwd: str) -> bool:
    """Whether git's output names the file.

    A diff adds a prefix such as ``b/``, and a status may give only its folder.
    """
    spellings = {from_root, from_cwd.replace(os.sep, "/")}
    folders = {f"{folder}/" for path in spellings for folder in PurePosixPath(path).parents}
    patterns = [rf'(^|[\s"])([a-z]/)?{re.escape(path)}($|[\s"])' for path in spellings if path in output]
    patterns += [rf"(?m)^(\t|\?\? ){re.escape(folder)}$" for folder in folders if folder in output]
    return any(re.search(pattern, output) for pattern in patterns)


def _of_neighbours(hook: Hook, is_shown: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Each live neighbour's name, with a file in which it has uncommitted lines. Owners of branches are left out."""
    workspace, view = hook.workspace, hook.workspace.local.snapshot()
    roster, contents, applied = Roster(view), Contents(workspace), record.read(workspace) or Applied()
    shared = (
        (log, neighbours)
        for path, log in sorted(logs.in_checkout(view, workspace.repo).items())
        if (neighbours := work_in_progress.neighbours_in(roster, log, hook.life)) and is_shown(path)
    )
    for log, neighbours in islice(shared, _FILES_CHECKED if work_in_progress.can_be_found(workspace) else 0):
        named = {owner.key for branch in applied.changing(log.path) for owner in branch.owners}
        revisions = base_version.revisions_behind(work_in_progress.against_head(contents, log))
        authors = (actor for number in sorted(revisions & neighbours.keys()) for actor in neighbours[number])
        yield from ((actor.shown, log.path) for actor in dict.fromkeys(authors) if actor.key not in named)


def _of_other_branches(hook: Hook, is_shown: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    applied = record.read(hook.workspace) or Applied()
    for branch in applied.branches:
        if branch.is_applied and not any(each.key == hook.actor.key for each in branch.owners):
            paths = filter(is_shown, (change.path for change in branch.changes))
            yield from ((f"the branch {printable(branch.name)}", path) for path in paths)
