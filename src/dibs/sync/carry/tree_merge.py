"""Which file goes where when the base changes beneath the working files, or beneath the index. No I/O."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from dibs.conflicts.model import ConflictingFile, Span
from dibs.git.blobs import Blob
from dibs.system.paths import Fold
from dibs.textdiff import diff, three_way
from dibs.textdiff.content import Content, Mode

MergedFile = Content | Blob | None  # a blob is the new base's version, just as it is


@dataclass(frozen=True)
class Incoming:
    """How one file differs between the two bases. The path is empty for a base that lacks the file."""

    old_path: str = ""
    old: Blob = Blob()
    new_path: str = ""
    new: Blob = Blob()


class UncommittedTrees(Protocol):
    """The working files or the index, compared with the old base."""

    @property
    def fold(self) -> Fold: ...

    @property
    def renames(self) -> Mapping[str, str]:
        """From the path in the old base to the path here."""

    def is_changed(self, path: str) -> bool: ...

    def merge(self, incoming: Incoming, path: str) -> MergedFile | ConflictingFile:
        """The file at ``path`` with the incoming change made in it."""

    def in_the_way(self, path: str) -> Iterable[str]:
        """The files at, above or below a path."""

    def holds(self, path: str, version: Content | Blob) -> bool: ...


@dataclass
class MergedTree:
    files: dict[str, MergedFile] = field(default_factory=dict)  # by path
    sources: dict[str, str] = field(default_factory=dict)  # for each of those, the path that it had
    clashes: list[ConflictingFile] = field(default_factory=list)


def merge(changes: Sequence[Incoming], local: UncommittedTrees) -> MergedTree:
    """A new file stays where its author put it, even if the new base has renamed the folder."""
    tree, placed = MergedTree(), set()
    for each in changes:
        source = local.renames.get(each.old_path, each.old_path)
        target = source if each.new_path == each.old_path else each.new_path
        version = _version(each, source, target, local)
        if isinstance(version, ConflictingFile):
            tree.clashes.append(version)
            continue
        if source:
            tree.files.setdefault(source, None)
        if version:
            if local.fold(target) in placed:
                tree.clashes.append(ConflictingFile(target, "add/add"))
            placed.add(local.fold(target))
            tree.files[target], tree.sources[target] = version, source
    vacated = {local.fold(local.renames.get(each.old_path, each.old_path)) for each in changes}
    for path, source in tree.sources.items():
        if path != source and (version := tree.files[path]):
            for other in (each for each in local.in_the_way(path) if local.fold(each) not in vacated):
                if other != path:
                    tree.clashes.append(ConflictingFile(min(path, other, key=len), "file/directory"))
                elif not local.holds(path, version):
                    tree.clashes.append(ConflictingFile(path, "add/add"))
    return tree


def _version(
    incoming: Incoming, source: str, target: str, local: UncommittedTrees
) -> MergedFile | ConflictingFile:
    if not incoming.old or not local.is_changed(incoming.old_path):
        return incoming.new or None
    if source not in (incoming.old_path, target):
        return ConflictingFile(source, "rename/rename" if target else "rename/delete")
    return local.merge(incoming, source)


def merge_file(
    path: str, base: Content | None, ours: Content | None, theirs: Content | None
) -> Content | ConflictingFile | None:
    """dibs's own merge of the bytes. No merge driver has a say, since one may drop a side."""
    merged = three_way.merge(base, ours, theirs, path=path)
    if not ours or not theirs:
        return ConflictingFile(path, "modify/delete") if merged.clashes else merged.content
    if (ours.mode == Mode.SYMLINK) != (theirs.mode == Mode.SYMLINK) and base not in (ours, theirs):
        return ConflictingFile(path, "file type")
    if doubled := tuple(_doubled(base, ours, theirs)):
        return ConflictingFile(path, "content", doubled)
    if not merged.clashes:
        return merged.content
    spans = ((each.line, each.line + max(len(each.ours) - 1, 0)) for each in merged.clashes if each.line)
    return ConflictingFile(path, "content", tuple(spans))


def _doubled(*versions: Content | None) -> Iterator[Span]:
    """Our changes that touch one of theirs and share a line with it. Taking both would write that line twice.

    That is how uncommitted lines look once upstream has merged them, and has changed the next line too.
    """
    base, ours, theirs = map(three_way.text_lines, versions)
    if base is None or ours is None or theirs is None:
        return
    their_hunks = diff.hunks(base, theirs)
    starting, ending = (
        {each.old.start: each for each in their_hunks},
        {each.old.stop: each for each in their_hunks},
    )
    for hunk in diff.hunks(base, ours):
        worded = {ours[at] for at in hunk.new if any(map(str.isalnum, ours[at]))}
        for other in filter(None, (starting.get(hunk.old.stop), ending.get(hunk.old.start))):
            if other.old != hunk.old and not worded.isdisjoint(theirs[at] for at in other.new):
                yield hunk.new.start + 1, hunk.new.stop
