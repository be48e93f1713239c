"""``dibs diff``: own lines as a patch, written by git so that ``git apply`` takes it."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor
from dibs.conflicts.scratch import scratch_for
from dibs.git import blobs, conversion, index
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import split_z
from dibs.ownlines import refusals
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Contents, Part
from dibs.ownlines.work import Scope, gather
from dibs.store.records import Json
from dibs.system import temporary
from dibs.text import listing
from dibs.workspace import Workspace


@dataclass(frozen=True)
class FileStat:
    path: str
    added: int | None  # None for a binary file
    deleted: int | None
    renamed_from: str = ""


@dataclass(frozen=True)
class Patch:
    data: bytes = b""
    files: Sequence[FileStat] = ()
    stat: str = ""  # as ``git diff --stat`` prints it
    left_out: Refused | None = None  # names the entangled lines
    oversized: Sequence[str] = ()  # own files that are too large for a patch

    @property
    def warnings(self) -> list[str]:
        if not self.oversized:
            return []
        return [f"your changes to {listing(self.oversized)} are too large to show"]

    @property
    def text(self) -> str:
        """Bytes that are not UTF-8 are kept as surrogates, as in a file name."""
        return self.data.decode("utf-8", "surrogateescape")

    def to_json(self) -> Json:
        entangled = self.left_out.details["entangled"] if self.left_out else []
        files = [*self.files, *(FileStat(path, None, None) for path in self.oversized)]
        return {"files": [vars(each) for each in files], "patch": self.text, "entangled": entangled}


def diff(workspace: Workspace, caller: Actor, scope: Scope) -> Patch:
    """Entangled lines are left out of the patch, and named beside it."""
    work = gather(workspace, caller, scope, with_hidden=bool(scope.paths))
    entangled: dict[str, frozenset[int]] = defaultdict(frozenset)
    for tangle in work.tangles:
        entangled[tangle.path] |= tangle.pieces
    parted = replace(work, parts=[part - Part(part.blame, entangled[part.blame.path]) for part in work.parts])
    patch = replace(against(workspace.repo, work.head, parted.contents()), oversized=work.oversized_paths)
    return (
        replace(patch, left_out=refusals.entangled(work, "Left out", may_leave_out=False))
        if work.tangles
        else patch
    )


def against(repo: Repo, commit: str, contents: Contents, before: Contents | None = None) -> Patch:
    """The patch to these contents from a commit's, or else from ``before``. Nothing is written into the repository."""
    if not contents:
        return Patch()
    tree = index.tree_of(repo, commit)
    with scratch_for(repo) as scratch, temporary.folder() as folder:
        # It holds only the files concerned, so the cost does not grow with the repository.
        small = Index(repo.root, {**scratch.env, "GIT_INDEX_FILE": os.path.join(folder, "index")})
        old = (
            conversion.store(repo, tree, before, scratch.env)
            if before
            else blobs.in_tree(repo, tree, contents)
        )
        trees = []
        for entries in (old, conversion.store(repo, tree, contents, scratch.env)):
            small.git("update-index", "-z", "--index-info", stdin=index.index_info(entries, tree))
            trees.append(small.write_tree())
        data, numbers, stat = (
            small.git("diff-tree", "-r", "-M", *flags, *trees)
            for flags in (["--patch", "--binary"], ["--numstat", "-z"], ["--stat=100", "--summary"])
        )
    return Patch(data, _file_stats(numbers), stat.decode("utf-8", "replace"))


def _file_stats(numstat: bytes) -> list[FileStat]:
    found, fields = [], iter(split_z(numstat))
    for field in fields:
        added, deleted, path = field.split("\t", 2)
        renamed_from, path = ("", path) if path else (next(fields), next(fields))
        counts = (None, None) if added == "-" else (int(added), int(deleted))
        found.append(FileStat(path, counts[0], counts[1], renamed_from))
    return found
