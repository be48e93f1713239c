"""Why ``dibs sync`` changed nothing: the files, the lines, and whose they are."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from dibs.agents.identity import Actor
from dibs.branches import commits, makers
from dibs.conflicts.model import ConflictingFile, Span, format_lines
from dibs.errors import DibsError
from dibs.store.records import Json
from dibs.sync.carry.working_files import FILTERED
from dibs.sync.new_head import Conflicted
from dibs.sync.upstream import Upstream
from dibs.text import clip, listing
from dibs.worklog import uncommitted
from dibs.worklog.storage.revisions import shown
from dibs.worklog.uncommitted import FileBlame
from dibs.workspace import Workspace

_SHOWN = 20


@dataclass(frozen=True)
class FileConflict:
    path: str
    kind: str  # "content", "add/add", "modify/delete" and so on
    lines: tuple[Span, ...]  # in the local version
    actors: tuple[str, ...]
    committed: bool  # it is a local commit that conflicts, and not uncommitted work

    def describe(self) -> str:
        where = format_lines(self.lines) or self.kind
        whose = f": {listing(self.actors)}" if self.actors else ""
        return f"{clip(self.path, 200)}, {where}{whose}"


class SyncConflict(DibsError):
    """Upstream conflicts with local commits or with uncommitted lines. Nothing was changed."""

    def __init__(self, message: str, upstream: str, conflicts: Sequence[FileConflict]) -> None:
        super().__init__(message)
        self.upstream = upstream
        self.conflicts = list(conflicts)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (str(self), self.upstream, self.conflicts)  # so that it can cross from a worker

    def to_json(self) -> Json:
        return {"upstream": self.upstream, "conflicts": [vars(each) for each in self.conflicts]}


def of_uncommitted_work(
    workspace: Workspace, caller: Actor, source: Upstream, clashes: Sequence[ConflictingFile]
) -> SyncConflict:
    blames = {
        name: each
        for each in uncommitted.blame_files(workspace, caller)
        for name in (each.renamed_from, each.path)
    }
    found = []
    for clash in clashes:
        inside = [each for path, each in blames.items() if f"{path}/".startswith(f"{clash.path}/")]
        authors = dict.fromkeys(
            shown(actor) for each in inside for actor in _authors_at(each, clash.our_lines)
        )
        found.append(FileConflict(clash.path, clash.kind, clash.our_lines, tuple(authors), committed=False))
    way_on = (
        "Their author can take those lines out with `dibs undo --mine PATH`, and write them again after the sync; "
        "ask another with `dibs note --to NAME MESSAGE`. Or have them committed with `dibs commit`, "
        f"and then resolve the conflict in `git merge {_quoted(source)}`."
    )
    for clash in [each for each in clashes if each.kind == FILTERED][:_SHOWN]:
        path, copy = shlex.quote(clash.path), shlex.quote(f"{clash.path}.before-sync")
        way_on += (
            f"\nA filter hides the lines in {clip(clash.path, 200)} from git, so neither way reaches them. "
            f"Set them aside, from the checkout's root: `mv -- {path} {copy} && git restore -- {path}`."
        )
    return _error(source, "uncommitted work", found, way_on)


def of_commits(workspace: Workspace, head: str, source: Upstream, conflict: Conflicted) -> SyncConflict:
    known = makers.load(workspace.local.snapshot())
    local = [conflict.commit] if conflict.commit else commits.listed(workspace.repo, [head], [source.commit])
    made = list(filter(None, map(known.of, local)))
    found = []
    for clash in conflict.clashes:
        authors = dict.fromkeys(
            actor.shown for each in made if clash.path in each.commit.paths for actor in each.makers
        )
        found.append(FileConflict(clash.path, clash.kind, clash.our_lines, tuple(authors), committed=True))
    way_on = (
        f"Resolve it with `git merge {_quoted(source)}`, which leaves uncommitted work alone. If git says that "
        "local changes are in the way, have those committed first with `dibs commit`."
    )
    return _error(
        source, f"the commit {conflict.commit.shown}" if conflict.commit else "local commits", found, way_on
    )


def _authors_at(blame: FileBlame, spans: Sequence[Span]) -> list[Actor]:
    """Who changed the file in or beside these lines, or anywhere if no lines are named."""
    found: list[Actor] = []
    number = 0
    for line in blame.lines:
        number += line.present
        if line.changed and (
            not spans or any(first - (not line.present) <= number <= last for first, last in spans)
        ):
            found += blame.authors(line)
    return found or [*blame.creator, *blame.mode_changer]


def _error(source: Upstream, what: str, found: Sequence[FileConflict], way_on: str) -> SyncConflict:
    lines = [f"  {each.describe()}" for each in found[:_SHOWN]]
    if len(found) > _SHOWN:
        lines.append(f"  and {len(found) - _SHOWN} more")
    heading = f"Nothing was changed, since {clip(source.name, 200)} conflicts with {what}:"
    return SyncConflict("\n".join([heading, *lines, way_on]), source.name, found)


def _quoted(source: Upstream) -> str:
    return shlex.quote(clip(source.name, 200))
