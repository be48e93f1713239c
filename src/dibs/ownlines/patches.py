"""``dibs diff``: own lines as a patch, written by git so that ``git apply`` takes it."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.conflicts.scratch import scratch_for
from dibs.errors import DibsError
from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blob
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import split_z
from dibs.ownlines import refusals, unsure
from dibs.ownlines.branch import destination, placing, pull_request
from dibs.ownlines.completion import Completion
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Part
from dibs.ownlines.work import Scope, Work, gather, path_of
from dibs.store.records import Json
from dibs.system import temporary
from dibs.text import listing
from dibs.textdiff.content import Content
from dibs.workspace import Workspace

Versions = Mapping[str, Blob | Content | None]  # by path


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
    notes: Sequence[str] = ()

    @property
    def warnings(self) -> list[str]:
        if not self.oversized:
            return [*self.notes]
        large = (
            f"your changes to {listing(self.oversized)} are too large to show, but `dibs commit` takes them"
        )
        return [large, *self.notes]

    @property
    def text(self) -> str:
        """Bytes that are not UTF-8 are kept as surrogates, as in a file name."""
        return self.data.decode("utf-8", "surrogateescape")

    def to_json(self) -> Json:
        entangled = self.left_out.details["entangled"] if self.left_out else []
        files = [*self.files, *(FileStat(path, None, None) for path in self.oversized)]
        return {"files": [vars(each) for each in files], "patch": self.text, "entangled": entangled}


def diff(workspace: Workspace, caller: Actor, scope: Scope, branch: str = "") -> Patch:
    """Own lines as they would lie on the caller's branch. Entangled ones are left out, and named beside the patch.

    With a ``branch``, all that is committed on it instead.
    """
    if branch:
        return _of_branch(workspace, scope, branch)
    work = Completion(gather(workspace, caller, scope, with_hidden=bool(scope.paths)), scope).work
    entangled: dict[str, frozenset[int]] = defaultdict(frozenset)
    for tangle in work.tangles:
        entangled[tangle.path] |= tangle.pieces
    parted = replace(work, parts=[part - Part(part.blame, entangled[part.blame.path]) for part in work.parts])
    patch = _of_own_lines(workspace, parted)
    patch = replace(patch, notes=[*patch.notes, *unsure.left_out_warning(work, scope)])
    if not work.tangles:
        return patch
    left_out = refusals.entangled(work, "Left out", may_leave_out=False, may_take_along=True)
    return replace(patch, left_out=left_out)


def _of_own_lines(workspace: Workspace, work: Work) -> Patch:
    """The patch against the owner's branch.

    A file that builds on another branch is shown against its applied version.
    """
    target = destination.of_actor(workspace, work.applied, work.owner)
    contents, unfit = placing.fitting(work, target, {})
    own = work.contents()
    contents |= {path: own[path] for path in unfit}
    patch = against(workspace.repo, target.tip, contents, work.applied_blobs(unfit))
    notes = [str(placing.refusal(work, target, unfit, "Not ready to commit"))] if unfit else []
    return replace(patch, oversized=work.oversized_paths, notes=notes)


def _of_branch(workspace: Workspace, scope: Scope, name: str) -> Patch:
    if scope.by or scope.together_with:
        raise DibsError("--branch shows no uncommitted lines, so leave out --by and --with")
    request = pull_request.of_branch(workspace.repo, state.load(workspace), name)
    pathspecs = [f":(top,literal){path_of(workspace, word)}" for word in scope.paths]
    return _between(Index(workspace.repo.root), [request.base, request.tip, "--", *pathspecs])


def against(repo: Repo, commit: str, contents: Versions, before: Versions | None = None) -> Patch:
    """The patch to these contents from those ``before``, or else the commit's. The repository is not changed."""
    if not contents:
        return Patch()
    tree, known = index.tree_of(repo, commit), before or {}
    with scratch_for(repo) as scratch, temporary.folder() as folder:
        # It holds only the files concerned, so the cost does not grow with the repository.
        small = Index(repo.root, {**scratch.env, "GIT_INDEX_FILE": os.path.join(folder, "index")})
        old: Versions = {**blobs.in_tree(repo, tree, contents.keys() - known.keys()), **known}
        trees = []
        for side in (old, contents):
            unstored = {path: each for path, each in side.items() if not isinstance(each, Blob)}
            entries = {path: each for path, each in side.items() if isinstance(each, Blob)}
            entries |= conversion.store(repo, tree, unstored, scratch.env)
            small.set_entries(entries, tree)
            trees.append(small.write_tree())
        return _between(small, trees)


def _between(where: Index, operands: Sequence[str]) -> Patch:
    data, numbers, stat = (
        where.git("diff-tree", "-r", "-M", *flags, *operands)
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
