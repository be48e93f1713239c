"""Why ``dibs sync`` changed nothing: the files, the lines, and whose they are."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Applied, Branch
from dibs.applied.versions import FileMerger
from dibs.branches import commits, makers
from dibs.conflicts.model import ConflictingFile, Span, format_lines
from dibs.errors import DibsError
from dibs.git.blobs import Blob
from dibs.ownlines import owners
from dibs.ownlines.branch import shelving
from dibs.ownlines.derived import package_managers
from dibs.store.records import Json
from dibs.sync.branch_moves import BranchConflict
from dibs.sync.carry.working_files import FILTERED
from dibs.sync.new_head import Conflicted
from dibs.sync.resolution import Unresolved
from dibs.sync.upstream import Upstream
from dibs.system import files
from dibs.text import clip, listing, printable, shell_word
from dibs.textdiff.three_way import Clash
from dibs.worklog import uncommitted
from dibs.worklog.storage.revisions import shown
from dibs.worklog.uncommitted import FileBlame
from dibs.workspace import Workspace

_SHOWN = 20
_PRIVATE = "The conflict is then resolved in a private tree, with ordinary markers and nobody else's lines."


@dataclass(frozen=True)
class FileConflict:
    path: str
    kind: str  # "content", "add/add", "modify/delete" and so on
    lines: tuple[Span, ...]  # in the local version
    actors: tuple[str, ...]
    committed: bool  # it is a local commit that conflicts, and not uncommitted work
    branch: str = ""  # that has the commit; empty for HEAD's

    def describe(self) -> str:
        where = format_lines(self.lines) or self.kind
        whose = f": {listing(self.actors)}" if self.actors else ""
        on = f", on {clip(self.branch, 200)}" if self.branch else ""
        return f"{clip(self.path, 200)}, {where}{on}{whose}"


class SyncConflict(DibsError):
    """Upstream conflicts with local commits or with uncommitted lines. Nothing was changed."""

    def __init__(
        self, message: str, upstream: str, conflicts: Sequence[FileConflict], tree: str = ""
    ) -> None:
        super().__init__(message)
        self.upstream = upstream
        self.conflicts = list(conflicts)
        self.tree = tree  # the private tree that has the markers, if there is one

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (
            str(self),
            self.upstream,
            self.conflicts,
            self.tree,
        )  # so that it can cross from a worker

    def to_json(self) -> Json:
        return {
            "upstream": self.upstream,
            "conflicts": [vars(each) for each in self.conflicts],
            "tree": self.tree,
        }


def of_uncommitted_work(
    workspace: Workspace, caller: Actor, upstream: str, clashes: Sequence[ConflictingFile]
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
        "and then have their author run `dibs sync --resolve`, which puts the conflict in a private tree."
    )
    for clash in [each for each in clashes if each.kind == FILTERED][:_SHOWN]:
        path, copy = shlex.quote(clash.path), shlex.quote(f"{clash.path}.before-sync")
        way_on += (
            f"\nA filter hides the lines in {clip(clash.path, 200)} from git, so neither way reaches them. "
            f"Set them aside, from the checkout's root: `mv -- {path} {copy} && git restore -- {path}`."
        )
    return _error(upstream, "uncommitted work", found, way_on)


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
    what = f"the commit {conflict.commit.shown}" if conflict.commit else "local commits"
    return _error(source.name, what, found, f"Run `dibs sync --resolve`. {_PRIVATE}")


def of_branches(
    workspace: Workspace,
    caller: Actor,
    upstream: str,
    applied: Applied,
    clashes: Mapping[str, Sequence[Clash]],
) -> SyncConflict:
    """Where no branch conflicts with upstream by itself, they conflict with each other."""
    found, ways = [], {}
    for clash in as_files(clashes):
        changing = applied.changing(clash.path)
        in_head = next(each.old for each in applied.versions if each.path == clash.path)
        for branch in [
            each for each in changing if _clashes_alone(workspace, each, clash.path, in_head)
        ] or changing:
            whose = tuple(each.shown for each in branch.owners[-1:])
            found.append(FileConflict(clash.path, clash.kind, clash.our_lines, whose, True, branch.name))
            ways[branch.name] = _way_for(workspace, caller, applied, branch)
    return _error(upstream, "applied branches", found, "\n".join([*list(ways.values())[:_SHOWN], _PRIVATE]))


def of_review(workspace: Workspace, caller: Actor, conflict: BranchConflict) -> SyncConflict:
    name = conflict.rebase.branch
    found = [FileConflict(path, "content", (), (), True, name) for path in conflict.paths]
    way_on = f"Run `dibs sync --resolve{_branch_flag(workspace, caller, name)}`. {_PRIVATE}"
    return _error(conflict.rebase.onto_name, f"the commit {conflict.commit.shown}", found, way_on)


def of_resolution(workspace: Workspace, caller: Actor, conflict: Unresolved) -> SyncConflict:
    rebase, root = conflict.resolution.rebase, conflict.resolution.root
    name = rebase.branch or workspace.repo.branch()
    flag = _branch_flag(workspace, caller, name) if rebase.branch else ""
    relocking = {path: _relocking(root, path) for path in conflict.paths[:_SHOWN]}
    by_hand = [path for path, way in relocking.items() if not way]
    lines = [
        f"{printable(name)} conflicts with {clip(rebase.onto_name, 200)}. Nothing in the checkout has changed.",
        f"The conflict is in a private tree, {printable(root)}, which has nobody else's lines.",
        *(["Edit these files there, and remove the markers (<<<<<<<, =======, >>>>>>>):"] if by_hand else []),
        *(f"  {printable(os.path.join(root, path))}" for path in by_hand),
        *filter(None, relocking.values()),
        f"Then run `dibs sync --continue{flag}` in the checkout. `dibs sync --abort{flag}` gives it up.",
    ]
    found = [FileConflict(path, "content", (), (), True, rebase.branch) for path in conflict.paths]
    return SyncConflict("\n".join(lines), rebase.onto_name, found, root)


def _relocking(root: str, path: str) -> str:
    """How to resolve the file, if it is a lockfile."""
    folder, name = os.path.split(file := os.path.join(root, path))
    if not (manager := package_managers.of_lockfile(path, files.read_if_possible(file) or b"")):
        return ""
    command = f"(cd {shell_word(folder)} && git checkout HEAD -- {shell_word(name)} && {manager.by_hand})"
    return f"{printable(path)} is a lockfile. Once its manifest has no markers, make it anew: `{command}`"


def as_files(clashes: Mapping[str, Sequence[Clash]]) -> list[ConflictingFile]:
    def spans(some: Sequence[Clash]) -> tuple[Span, ...]:
        return tuple((each.line, each.line + max(len(each.ours) - 1, 0)) for each in some if each.line)

    return [
        ConflictingFile(path, "content" if spans(some) else "the whole file", spans(some))
        for path, some in clashes.items()
    ]


def _clashes_alone(workspace: Workspace, branch: Branch, path: str, in_head: Blob) -> bool:
    merger = FileMerger(workspace.repo, path, None, joins=False)
    merger.combined(in_head, [each for each in branch.changes if each.path == path])
    return bool(merger.clashes)


def _way_for(workspace: Workspace, caller: Actor, applied: Applied, branch: Branch) -> str:
    name, workers = shell_word(branch.name), shelving.workers_of(workspace, applied, branch.name)
    if (
        workers
        and not owners.is_person(caller)
        and not any(each.session == caller.session for each in workers)
    ):
        ask = f"dibs note --to {shell_word(owners.name_of(workers[0]))} MESSAGE"
        return f"{workers[0].shown} can resolve {name} with `dibs sync --rebase`, or shelve it; ask with `{ask}`."
    flag = _branch_flag(workspace, caller, branch.name)
    return f"Resolve {name} with `dibs sync --rebase{flag}`, or set it aside with `dibs shelve {name}`."


def _branch_flag(workspace: Workspace, caller: Actor, name: str) -> str:
    is_own = state.load(workspace).branch_of(caller) == name
    return "" if is_own else f" --branch {shell_word(name)}"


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


def _error(upstream: str, what: str, found: Sequence[FileConflict], way_on: str) -> SyncConflict:
    lines = [f"  {each.describe()}" for each in found[:_SHOWN]]
    if len(found) > _SHOWN:
        lines.append(f"  and {len(found) - _SHOWN} more")
    heading = f"Nothing was changed, since {clip(upstream, 200)} conflicts with {what}:"
    return SyncConflict("\n".join([heading, *lines, way_on]), upstream, found)
