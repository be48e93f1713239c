"""From the paths that a call says it will write to the files that it will change."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dibs.events import Write, WriteKind
from dibs.git import ignore, status
from dibs.system import paths
from dibs.worklog.storage import logs
from dibs.workspace import Place, Workspace, by_worktree, patterns

# Of a removed folder's files that have no log, only this many are locked. The rest are found afterwards.
_UNLOGGED_FILES = 200


@dataclass(frozen=True)
class WriteTarget:
    """A write, and the places in repositories that it reaches."""

    write: Write
    names: list[Place]  # every name by which a claim may cover it
    file: Place | None  # the physical file, if it is to be locked and recorded
    moved_to: str = ""  # where in the same worktree the call moves it, taking every line along


def of_writes(workspace: Workspace, writes: Sequence[Write], cwd: str) -> list[WriteTarget]:
    found = (
        each for write in writes for each in _of_write(workspace, write, paths.absolute(write.path, cwd))
    )
    targets = [_with_destination(each, cwd) if each.write.moved_to else each for each in found]
    return list(_without_new_spellings(targets))


def _without_new_spellings(targets: list[WriteTarget]) -> Iterator[WriteTarget]:
    """The targets without the new name in ``mv readme README``, which is the same file if the disk ignores case."""
    moved_onto_itself = {each.file for each in targets if each.file and each.moved_to == each.file.path}
    moved_away: dict[Place | None, str] = {}  # as the call spells each
    for each in targets:
        if each.moved_to:
            moved_away[each.file] = each.write.path
        elif each.file in moved_onto_itself or moved_away.get(each.file, each.write.path) != each.write.path:
            continue
        yield each


def without_ignored_files(targets: list[WriteTarget]) -> list[WriteTarget]:
    """The targets, with no file to lock where that is ignored and has no log, such as output that all append to."""
    files = [each.file for each in targets if each.file]
    unlogged = (file for file in files if not logs.load(file.workspace.local.snapshot(), file))
    ignored = {
        there.repo.file(path)
        for there, some in by_worktree(unlogged)
        for path in ignore.among(there.repo, some)
    }
    return [replace(each, file=None) if each.file and each.file.file in ignored else each for each in targets]


def _with_destination(target: WriteTarget, cwd: str) -> WriteTarget:
    if not target.file:
        return target
    source, destination = (
        paths.real(paths.absolute(each, cwd)) for each in (target.write.path, target.write.moved_to)
    )
    inside = paths.relative(target.file.file, source)  # for a file in a folder that is moved
    new = os.path.join(destination, inside) if inside else destination
    return replace(target, moved_to=paths.relative(new, target.file.workspace.repo.root) or "")


def _of_write(workspace: Workspace, write: Write, path: str) -> Iterator[WriteTarget]:
    if write.kind == WriteKind.REMOVE and os.path.islink(path):  # that leaves the link's target alone
        names = list(workspace.places(paths.real_or_link(path)))
        yield WriteTarget(write, names, next(iter(names), None))
    elif places := patterns.places_of(workspace, path):
        if not os.path.isdir(path):
            yield WriteTarget(write, places, places[0])
        elif write.kind == WriteKind.REMOVE and places[0].path:  # a whole worktree is for the git guard
            yield from _in_folder(write, places)


def _in_folder(write: Write, places: list[Place]) -> Iterator[WriteTarget]:
    """A target for each file in a folder that is written whole. Ignored files count only if they have a log."""
    workspace, folder, room = places[0].workspace, places[0].path, _UNLOGGED_FILES
    every_log = logs.in_checkout(workspace.local.snapshot(), workspace.repo)
    logged = {path for path, log in every_log.items() if log.content and places[0].contains(path)}
    for path in dict.fromkeys([*status.files_under(workspace.repo, folder), *sorted(logged)]):
        below = path[len(folder) :].lstrip("/")
        room -= path not in logged
        names = [Place(place.workspace, f"{place.path}/{below}") for place in places]
        yield WriteTarget(write, names, Place(workspace, path) if path in logged or room >= 0 else None)
