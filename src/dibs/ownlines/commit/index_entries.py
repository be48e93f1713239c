"""Changes that a commit of own lines cannot hold as lines: they go in as entries of the index, or are named."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.branches import makers
from dibs.errors import DibsError
from dibs.git import blobs, index
from dibs.git.ancestry import commit_of, is_ancestor
from dibs.git.blobs import Blob
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.ownlines.selection import Part
from dibs.ownlines.work import Scope, Work, gather
from dibs.text import listing, shell_word
from dibs.worklog import writer
from dibs.worklog.storage import disk
from dibs.worklog.writer import Stale
from dibs.workspace import Workspace


@dataclass
class IndexEntries:
    entries: dict[str, Blob] = field(default_factory=dict)  # to commit
    left_out: list[str] = field(default_factory=list)  # a sentence for each kind, with the way to commit it


def find(workspace: Workspace, caller: Actor, scope: Scope, work: Work) -> IndexEntries:
    repo, found, unknown = workspace.repo, IndexEntries(), []
    # Storing such a file takes long and is seldom meant, and ``git commit -a`` would not take it either.
    unasked = [
        part.blame.path
        for part in work.oversized
        if not part.blame.base and work.status.by_path[part.blame.path].untracked
        if part.blame.path not in work.paths
    ]
    if unasked:
        found.left_out.append(
            f"left out {listing(unasked)}: new, and over {limits.REPLACED_FILE_BYTES // limits.MB} MB. "
            f"To commit that: `dibs commit -m MESSAGE {_words(unasked)}`"
        )
    for part in (part for part in work.oversized if part.blame.path not in unasked):
        found.entries |= dict.fromkeys(part.paths, Blob()) | {part.committed_path: _stored(repo, work, part)}
    for path, (old, new) in _pointers(repo, work).items():
        if path in work.paths or (
            not scope.by and _has_moved_pointer(workspace, caller, work, path, old, new)
        ):
            found.entries[path] = new
        else:
            unknown.append(path)
    for path in no_longer_tracked(repo, work):
        if path in work.paths:
            found.entries[path] = Blob()
        else:
            unknown.append(path)
    if unknown:
        found.left_out.append(
            f"left out {listing(unknown)}: dibs cannot tell who moved a submodule or ran `git rm --cached`. "
            f"If you did, commit that with `dibs commit -m MESSAGE {_words(unknown)}`"
        )
    if hidden := [part.blame.path for part in work.hidden]:
        found.left_out.append(
            f"left out your lines in {listing(hidden)}, which git has been told to overlook. "
            f"To commit them: `dibs commit -m MESSAGE {_words(hidden)}`"
        )
    found.left_out += _lines_in_submodules(workspace, workspace, caller, scope, work)
    return found


def no_longer_tracked(repo: Repo, work: Work) -> list[str]:
    """The files that ``git rm --cached`` has taken out of the index. Their lines are not meant for a commit."""
    gone = {path for path, blame in work.blames_by_path.items() if not blame.current or blame.path != path}
    removed = (entry.path for entry in work.status.entries if entry.code == "D " and entry.path not in gone)
    return [path for path in removed if work.covers(path) and os.path.lexists(repo.file(path))]


def _stored(repo: Repo, work: Work, part: Part) -> Blob:
    """Have git store an oversized file straight from the disk, and return its entry."""
    blame, content = part.blame, part.content()
    if content is None:
        return Blob()
    if not part.lines:
        return Blob(blobs.in_tree(repo, work.head, part.paths)[part.paths[0]].id, content.mode.value)
    stored = git(repo.root, "hash-object", "-w", "--", blame.path, timeout=limits.HOUR)
    if disk.identify(None, disk.look(repo.file(blame.path))) != blame.log.content:
        raise Stale(blame.path)
    return Blob(stored.decode().strip(), content.mode.value)


def _pointers(repo: Repo, work: Work) -> dict[str, tuple[Blob, Blob]]:
    """The submodules that are at another commit than HEAD has, or are new or gone, with both entries."""
    paths = set(repo.submodules())
    base = index.tree_of(repo, work.head)
    if ".gitmodules" in work.status.by_path:
        staged = index.Index(repo.root).differences_from(base)
        paths.update(path for path, each in staged.items() if each.old.is_submodule)
    covered = list(filter(work.covers, sorted(paths)))
    old, new = blobs.in_tree(repo, base, covered), writer.staged(repo, covered)
    for path in covered:
        if new[path].is_submodule and os.path.lexists(repo.file(f"{path}/.git")):
            new[path] = replace(new[path], id=commit_of(repo.file(path), "HEAD") or new[path].id)
    return {path: (old[path], new[path]) for path in covered if old[path] != new[path]}


def _has_moved_pointer(
    workspace: Workspace, caller: Actor, work: Work, path: str, old: Blob, new: Blob
) -> bool:
    """Whether the caller added or removed this submodule, or made the commit that it has advanced to."""
    if not old or not new:
        listings = (part for part in work.parts if part.blame.path == ".gitmodules")
        own_lines = (
            line.text.strip() for part in listings for line in filter(part.touches, part.blame.lines)
        )
        return f"path = {path}" in own_lines
    inner = workspace.at_root(os.path.normpath(workspace.repo.file(path)))
    if not inner or not is_ancestor(inner.repo, old.id, new.id):
        return False
    view = inner.local.snapshot()
    made = makers.load(view).by_id.get(new.id)
    return bool(made and not made.uncertain and makers.is_own(view, caller, made.makers[0]))


def _lines_in_submodules(
    top: Workspace, workspace: Workspace, caller: Actor, scope: Scope, work: Work
) -> Iterator[str]:
    for inner in workspace.submodules():
        folder = os.path.relpath(inner.repo.root, top.repo.root).replace(os.sep, "/")
        with suppress(DibsError):  # as when nobody there has the name that was asked for
            if inner.is_in_use():
                there = gather(inner, caller, Scope(by=scope.by))
                own = [part.blame.path for part in (*there.parts, *there.oversized)]
                every = (
                    f"{folder}/{path}"
                    for path in dict.fromkeys([*own, *(each.path for each in there.tangles)])
                )
                if paths := list(filter(work.covers, every)):
                    yield (
                        f"left out your lines in {listing(paths)}, since a submodule has commits of its own. "
                        f"Run `dibs commit` in {folder}, and then here again"
                    )
        yield from _lines_in_submodules(top, inner, caller, scope, work)


def _words(paths: list[str]) -> str:
    return " ".join(map(shell_word, paths[:20]))
