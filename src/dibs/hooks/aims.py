"""From the paths that a call says it will write to the files that it will change."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs.events import Write
from dibs.system import paths
from dibs.worklog import tracking
from dibs.workspace import Place, Workspace, patterns

# Of a removed folder's files that have nothing uncommitted, only this many are locked and get an author.
_CLEAN_FILES = 200


@dataclass(frozen=True)
class Aim:
    write: Write
    names: list[Place]  # every name by which a claim may cover it
    file: Place | None  # the physical file, if it is to be locked and watched


def of_writes(workspace: Workspace, writes: Sequence[Write], cwd: str) -> list[Aim]:
    return [aim for write in writes for aim in _aims(workspace, write, paths.absolute(write.path, cwd))]


def _aims(workspace: Workspace, write: Write, path: str) -> Iterator[Aim]:
    if write.kind == "remove" and os.path.islink(path):  # that leaves the link's target alone
        folder, name = os.path.split(path)
        yield Aim(write, list(workspace.places(os.path.join(os.path.realpath(folder), name))), None)
    elif places := patterns.places_of(workspace, path):
        if not os.path.isdir(path):
            yield Aim(write, places, places[0])
        elif write.kind == "remove" and places[0].path:  # a whole worktree is for the git guard
            yield from _in_folder(write, places)


def _in_folder(write: Write, places: list[Place]) -> Iterator[Aim]:
    """Ignored files, such as caches, do not make a folder someone else's."""
    from dibs.git import status

    workspace, folder = places[0].workspace, places[0].path
    view, room = workspace.local.snapshot(), _CLEAN_FILES
    for path in status.files_under(workspace.repo, folder):
        below = path[len(folder) :].lstrip("/")
        file = Place(workspace, path)
        known = tracking.load(view, file) is not None
        room -= not known
        names = [Place(place.workspace, f"{place.path}/{below}") for place in places]
        yield Aim(write, names, file if known or room >= 0 else None)
