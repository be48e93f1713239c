"""What the working files and the index must become, so that everything uncommitted lies on a new base.

No uncommitted byte enters git's objects, or passes through a clean filter or a merge driver.
"""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.conflicts.model import ConflictingFile
from dibs.git import index_flags
from dibs.git.blobs import RAW_FORMAT, Blob, Blobs, Difference, between
from dibs.git.config import Config
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import LAZY_FETCH, git, split_z
from dibs.sync.carry import tree_merge
from dibs.sync.carry.base_files import BaseFiles, attributes
from dibs.sync.carry.staged_files import StagedFiles
from dibs.sync.carry.tree_merge import Incoming, MergedTree
from dibs.sync.carry.working_files import WorkingFiles, have_same_bytes
from dibs.system import temporary
from dibs.worklog import uncommitted, writer
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.writer import Copy, FileUpdate, Fingerprint
from dibs.workspace import Workspace


@dataclass(frozen=True)
class CarryPlan:
    """The parts of a ``writer.Job``. If there are clashes, the rest is of no use."""

    files: Mapping[str, FileUpdate]
    index: Mapping[str, Difference]
    skip_worktree: frozenset[str]  # new entries that a sparse checkout leaves out
    clashes: Sequence[ConflictingFile]


@contextmanager
def plan(
    workspace: Workspace, caller: Actor, old: str, new: str, index_only: Collection[str] = ()
) -> Iterator[CarryPlan]:
    """From the tree or commit ``old`` to ``new``. The plan refers to scratch files, so run it inside the block.

    The working files at the paths ``index_only`` are left to the caller.
    """
    repo, config = workspace.repo, Config(workspace.repo)
    with temporary.folder() as folder:
        old_base = BaseFiles(repo, config, old, os.path.join(folder, "old"))
        new_base = BaseFiles(repo, config, new, os.path.join(folder, "new"))
        yield _plan(workspace, caller, old_base, new_base, index_only)


def _plan(
    workspace: Workspace, caller: Actor, old_base: BaseFiles, new_base: BaseFiles, index_only: Collection[str]
) -> CarryPlan:
    repo = workspace.repo
    differences = between(repo, old_base.tree, new_base.tree)
    # Before git is asked, so that the writer notices a save which git's answer does not cover.
    found = {path: writer.look(workspace, path) for path in differences}
    checkout = tracking.track_checkout(Recorder(workspace, caller))
    renames = {source: path for source, path in _renames(checkout).items() if source in differences}
    found |= {path: writer.look(workspace, path) for path in renames.values()}
    committed = {path: each.old for path, each in differences.items() if _is_file(each.old)}
    changed = _changed(checkout, {path: committed[path] for path in committed.keys() - index_only}, old_base)
    changes = _incoming(repo, old_base.tree, new_base.tree, differences, changed)
    staged = StagedFiles(repo, old_base.tree, renames)

    sparse = {path for path in index_flags.marked(repo).keys() & committed.keys() if not found[path]}
    outside = new_base.outside_sparse_checkout(
        {path: each.new for path, each in differences.items() if not each.old}
    )
    # As in git, a file stays as it is if the incoming version is staged already.
    unstaged = [
        each
        for each in changes
        if not staged.has_already(each) and (each.old_path or each.new_path) not in index_only
    ]
    needed = _for_working_files(unstaged, changed, sparse | outside, found)
    has_new_attributes = any(path.rpartition("/")[2] == ".gitattributes" for path in differences)
    new_base.check_out(
        {each.new_path: each.new for each in needed if each.new}, with_own_attributes=has_new_attributes
    )

    working = WorkingFiles(workspace, checkout.status, renames, frozenset(changed), old_base, new_base)
    files, entries = tree_merge.merge(needed, working), tree_merge.merge(changes, staged)
    if clashes := {clash.path: clash for clash in (*entries.clashes, *files.clashes)}:
        return CarryPlan({}, {}, frozenset(), [clashes[path] for path in sorted(clashes)])
    return CarryPlan(
        _file_updates(files, working, needed, found),
        _index_updates(entries, staged, differences),
        frozenset(path for path in outside if entries.files.get(path) and not files.files.get(path)),
        [],
    )


def _changed(checkout: TrackedCheckout, committed: Blobs, old_base: BaseFiles) -> set[str]:
    """Those of the files that hold anything uncommitted. Their old versions are checked out by then."""
    repo, listed = checkout.workspace.repo, committed.keys() & checkout.status.by_path.keys()
    filtered = _filtered(
        repo, [path for path in committed.keys() - listed if os.path.isfile(repo.file(path))]
    )
    old_base.check_out({path: committed[path] for path in listed | filtered})
    return listed | {path for path in filtered if not have_same_bytes(repo.file(path), old_base.file(path))}


def _renames(checkout: TrackedCheckout) -> dict[str, str]:
    """The uncommitted renames that the work log knows of, from the old path to the new."""
    entries = checkout.status.by_path
    bases = {path: entry.head for path, entry in entries.items()}
    logs = (checkout.logs[path] for path in entries.keys() & checkout.logs.keys())
    moved = {uncommitted.moved_from(log, bases): log.path for log in logs}
    return {old: new for old, new in moved.items() if old and "D" in entries[old].code}


def _filtered(repo: Repo, paths: list[str]) -> set[str]:
    """The files that git may call unchanged though they hold more, such as a notebook's outputs. LFS drops nothing."""
    given = attributes(Index(repo.root), paths, "filter")
    return {path for path in paths if given[path]["filter"] not in ("unspecified", "unset", "lfs")}


def _incoming(
    repo: Repo, old: str, new: str, differences: Mapping[str, Difference], changed: set[str]
) -> list[Incoming]:
    """A rename matters only for a file with uncommitted changes. Any other is removed, and added again."""
    renames = {}
    if gone := {path for path in changed if not differences[path].new}:
        command = ("diff-tree", "-r", *RAW_FORMAT, "--find-renames", "--diff-filter=R", old, new)
        fields = split_z(git(repo.root, *command, env=LAZY_FETCH, timeout=limits.HOUR))
        renames = {
            source: path for source, path in zip(fields[1::3], fields[2::3], strict=True) if source in gone
        }
    changes, targets = [], set(renames.values())
    for path, each in differences.items():
        if path in renames:
            changes.append(Incoming(path, each.old, renames[path], differences[renames[path]].new))
        elif path not in targets:
            changes.append(Incoming(path if each.old else "", each.old, path if each.new else "", each.new))
    return changes


def _for_working_files(
    changes: Sequence[Incoming], changed: set[str], sparse: set[str], found: Mapping[str, Fingerprint]
) -> list[Incoming]:
    """Without submodules, and without the files that a sparse checkout leaves out and nobody has worked in."""
    needed = []
    for each in changes:
        if each.old.is_submodule:
            each = replace(each, old_path="", old=Blob())
        is_left_out = each.new_path in sparse and each.old_path not in changed and not found[each.new_path]
        if each.new.is_submodule or is_left_out:
            each = replace(each, new_path="", new=Blob())
        needed.append(each)
    return needed


def _file_updates(
    merged: MergedTree,
    working: WorkingFiles,
    changes: Sequence[Incoming],
    found: Mapping[str, Fingerprint],
) -> dict[str, FileUpdate]:
    """Only for the files that come to hold something else."""
    paths_in_base = {each.old_path: each.new_path for each in changes}
    paths_in_base |= {path: paths_in_base.get(source, "") for source, path in working.renames.items()}
    removed = {working.fold(path) for path, version in merged.files.items() if not version}
    updates = {}
    for path, version in merged.files.items():
        if version is None:
            if found[path]:
                updates[path] = FileUpdate(found[path], None, kept_by_git=not working.is_changed(path))
            continue
        source = merged.sources[path]
        in_base = paths_in_base[source] if source else path
        # Where the disk ignores case, what was found at a new spelling is the file that goes.
        old = None if working.fold(path) in removed else found[path]
        if not old or not working.holds(path, version, in_base):
            moved = found.get(source) if source != path else None
            updates[path] = FileUpdate(
                old,
                Copy(working.new_base.file(in_base)) if isinstance(version, Blob) else version,
                kept_by_git=not working.is_changed(path),
                permissions=moved.permissions if moved else None,
            )
    return updates


def _index_updates(
    merged: MergedTree, staged: StagedFiles, differences: Mapping[str, Difference]
) -> dict[str, Difference]:
    updates = {}
    for path, version in merged.files.items():
        old = staged.entries[path] if path in staged.entries else differences[path].old
        if (new := staged.stored(version)) != old:
            updates[path] = Difference(old, new)
    return updates


def _is_file(blob: Blob) -> bool:
    return bool(blob) and not blob.is_submodule
