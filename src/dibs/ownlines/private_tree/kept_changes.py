"""``dibs try --keep``: what a command changes in a private tree becomes the caller's work in the checkout."""

import os
import shutil
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from dibs import journal, limits
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.git import blobs, conversion, index
from dibs.git.index import Index
from dibs.ownlines import refusals, selection
from dibs.ownlines.derived import generated_files, kept_versions, lockfiles
from dibs.ownlines.private_tree.trees import Tree
from dibs.ownlines.selection import Contents, Part
from dibs.ownlines.tree_version import TreeVersion
from dibs.ownlines.work import Scope, Work, gather
from dibs.system import files
from dibs.text import count, listing
from dibs.textdiff import lines, three_way, union
from dibs.textdiff.content import Content, Mode
from dibs.textdiff.syntax import trees
from dibs.worklog import writer
from dibs.worklog.record import retyping
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.writer import FileUpdate, Job, Stale
from dibs.workspace import Place, Workspace

_ATTEMPTS = 5
_Changes = Mapping[str, tuple[Content | None, Content | None]]  # by path, a file before and after


class TreeWatch:
    """Finds what a command changes in a filled tree. It uses a copy of the index, since the command may stage files."""

    def __init__(self, tree: Tree, version: TreeVersion, unmatched: Contents) -> None:
        """``unmatched`` has the own version of each lockfile for which the tree has the checkout's."""
        self._tree, self._version, self._unmatched = tree, version, unmatched
        copy = shutil.copy2(tree.index.env["GIT_INDEX_FILE"], os.path.join(tree.folder, "index-at-start"))
        self._index = Index(tree.root, {**tree.index.env, "GIT_INDEX_FILE": copy})
        self._at_start = self._differing()

    def finish(self, work: Work, caller: Actor, command: Sequence[str], exit_code: int) -> list[str]:
        """Land the changes, and say what became of them. Raises ``Refused`` if one of the files is claimed."""
        if exit_code:  # a generator that fails may have left half a file
            return ["nothing was kept, since the command failed"]
        if not (changes := self._changes(command)):
            return ["nothing was kept, since the command changed no file that git would list"]
        workspace, made = work.checkout.workspace, {path: new for path, (_, new) in changes.items()}
        moved = {each.renamed_from: each.path for each in work.everyones if each.renamed_from}
        changes = {moved.get(path, path): sides for path, sides in changes.items()}
        refusals.require_unclaimed(workspace, [caller], list(changes), "Nothing was kept")
        in_part = _write(workspace, caller, changes)
        _take_over(gather(workspace, caller, Scope()), caller, changes)
        version = replace(self._version, changes=self._version.changes | made)
        _remember(gather(workspace, caller, Scope()), version, made, in_part)
        journal.record(workspace, "keep", caller, paths=list(changes)[:100])
        said = [f"kept the changes to {count(len(changes), 'file')} as yours: {listing(changes)}"]
        if in_part:
            said.append(
                f"in {listing(in_part)}, lines that others have changed too were left as they are. "
                "Run this again once those are committed"
            )
        return said

    def _changes(self, command: Sequence[str]) -> _Changes:
        """The files that the command changed.

        An unmatched lockfile counts too, if the command is its package manager.
        """
        repo, differing = self._tree.checkout, self._differing()
        committed = blobs.in_tree(
            repo, index.tree_of(repo, self._version.parent), differing.keys() - self._at_start.keys()
        )
        before = {path: conversion.content_of(repo, path, blob) for path, blob in committed.items()}
        found = {}
        for path, old in (before | self._at_start).items():
            new = differing[path] if path in differing else _content(self._tree.root, path)
            if new != old or (path in self._unmatched and lockfiles.is_its_tool(command, path, new)):
                found[path] = self._unmatched.get(path, old), new
        return found

    def _differing(self) -> Contents:
        paths = (*self._index.unstaged(), *self._index.untracked_files())
        return {path: _content(self._tree.root, path) for path in paths}


def _write(workspace: Workspace, caller: Actor, changes: _Changes) -> list[str]:
    """Returns the paths of the files that could take only a part of their change."""
    for _ in range(_ATTEMPTS):
        current = {path: _content(workspace.repo.root, path) for path in changes}
        merged = {path: _merged(path, *sides, current[path]) for path, sides in changes.items()}
        updates = {
            path: FileUpdate(current[path], content, Cause.TOOL)
            for path, (content, _) in merged.items()
            if content != current[path]
        }
        with suppress(Stale):
            writer.run(workspace, caller, Job("try", updates))
            return [path for path, (_, is_all) in merged.items() if not is_all]
    raise DibsError("nothing was kept, since others kept changing those files; try again")


def _merged(
    path: str, before: Content | None, after: Content | None, current: Content | None
) -> tuple[Content | None, bool]:
    """The working file with as much as fits of the command's change, and whether that is all of it."""
    merged = three_way.merge_words(before, current, after)
    if not merged.clashes:
        return merged.content, True
    base, ours, theirs = map(three_way.text_lines, (before, current, after))
    if current and after and base is not None and ours is not None and theirs is not None:
        both = union.merge(base, ours, theirs)
        if both and (trees.parses(path, "".join(both)) or not trees.parses(path, "".join(ours))):
            return replace(current, data=lines.join(both, lines.encoding_of(current.data))), True
    return three_way.carry_over(path, before, after, current), False


def _take_over(work: Work, caller: Actor, changes: _Changes) -> None:
    """Lines that the command made are the caller's, even if someone's watcher had written them first."""
    for path, (before, after) in changes.items():
        if not (others := work.others_in(path)) or not (blame := others.blame).current or blame.is_whole:
            continue
        made = selection.found_in(blame, after) - selection.found_in(blame, before)
        pieces = (each for each in blame.pieces if made.has(each) and others.has(each))
        taken = Part(
            blame, frozenset(each.index for each in pieces if generated_files.was_written_by_a_program(each))
        )
        if taken:
            without = taken.rest().content() or Content(b"")
            retyping.credit(Place(work.checkout.workspace, path), blame.current.data, without.data, caller)


def _remember(work: Work, version: TreeVersion, made: Contents, in_part: Sequence[str]) -> None:
    own = work.contents()
    shared = {each.path: each for each in lockfiles.shared(work)}
    for path, content in made.items():
        blame = work.blames_by_path.get(path)
        is_exact = blame and (path not in in_part or generated_files.is_generated(work, blame))
        if content and path in shared:
            shared[path].remember(version, content)
        elif content and is_exact and own.get(path, content) != content:
            kept_versions.remember(Place(work.checkout.workspace, path), own[path], content)


def _content(root: str, path: str) -> Content | None:
    file = os.path.join(root, path)
    if os.path.islink(file):
        return Content(os.fsencode(os.readlink(file)), Mode.SYMLINK)
    if not os.path.isfile(file):
        return None
    found = os.stat(file)
    if found.st_size > limits.REPLACED_FILE_BYTES:
        raise DibsError(
            f"nothing was kept, since {path[:200]!r} is over {limits.REPLACED_FILE_BYTES // limits.MB} MB"
        )
    return Content(
        files.read_bytes(file) or b"", Mode.EXECUTABLE if found.st_mode & stat.S_IXUSR else Mode.FILE
    )
