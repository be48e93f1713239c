"""The second half of ``dibs sync``: what the index and the files will hold on top of the new HEAD."""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from dibs.conflicts.model import ConflictingFile
from dibs.git import blobs, index, index_flags, status
from dibs.git.blobs import Difference
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.sync import merge_tree
from dibs.system import paths


@dataclass(frozen=True)
class Trees:
    """A checkout's uncommitted state, as two trees."""

    staged: str
    working: str


@dataclass(frozen=True)
class Plan:
    before: Trees
    after: Trees
    incoming: Mapping[str, Difference]  # between the two HEADs
    files: Mapping[str, Difference]  # the working files to write or remove
    clashes: Sequence[ConflictingFile]  # if there are any, ``after`` is of no use


def plan(repo: Repo, head: str, new_head: str) -> Plan:
    incoming = blobs.between(repo, head, new_head)
    before, not_checked_out = snapshot(repo, incoming)
    # A new file stays where its author put it, even if upstream has renamed the folder.
    working = merge_tree.merge_trees(repo, head, before.working, new_head, follow_folders=False)
    staged = merge_tree.merge_trees(repo, head, before.staged, new_head, follow_folders=False)
    clashes = {clash.path: clash for clash in (*staged.clashes, *working.clashes)}
    files = {
        path: each
        for path, each in blobs.between(repo, before.working, working.tree).items()
        if path not in not_checked_out and not _is_submodule(each)
    }
    return Plan(
        before, Trees(staged.tree, working.tree), incoming, files, [clashes[each] for each in sorted(clashes)]
    )


def snapshot(repo: Repo, incoming: Mapping[str, Difference]) -> tuple[Trees, set[str]]:
    """The checkout as it is, and those of the incoming paths that a sparse checkout leaves out.

    Untracked and ignored files count only where they are in the way, or may be a renamed incoming file.
    """
    entries = status.uncommitted(repo.root)
    edited = {entry.path for entry in entries if entry.unstaged and not entry.untracked}
    may_be_renamed = any(not os.path.lexists(repo.file(path)) for path in edited & incoming.keys())
    edited |= {
        entry.path for entry in entries if entry.untracked and (may_be_renamed or entry.path in incoming)
    }
    with tempfile.TemporaryDirectory(prefix="dibs-sync-") as folder:
        scratch = index.copy_of_shared(repo, os.path.join(folder, "index"))
        staged = scratch.write_tree()
        flagged = index_flags.marked(repo).keys() & incoming.keys()
        present = {path for path in flagged if os.path.lexists(repo.file(path))}
        index_flags.unmark(scratch, present)
        edited |= {*present, *_in_the_way(repo, incoming)}
        gone = {path for path in edited if not _is_file(repo, path)}
        for flags, batch in ((["--force-remove"], gone), (["--add", "--replace"], edited - gone)):
            scratch.git("update-index", *flags, "-z", "--stdin", stdin=index.joined(sorted(batch)))
        return Trees(staged, scratch.write_tree()), flagged - present


def check_out(repo: Repo, tree: str, wanted: Collection[str], folder: str) -> None:
    """Write these files of a tree into an empty folder, through the user's filters and line-end settings."""
    scratch = Index(repo.root, {"GIT_INDEX_FILE": f"{folder}.index"})
    scratch.git("read-tree", tree)
    scratch.git("checkout-index", f"--prefix={folder}/", "-z", "--stdin", stdin=index.joined(wanted))


def _in_the_way(repo: Repo, incoming: Mapping[str, Difference]) -> Iterator[str]:
    """The files on disk at, above or below each path that upstream adds."""
    for path in (path for path, each in incoming.items() if not each.old and not _is_submodule(each)):
        parts = path.split("/")
        yield from filter(
            lambda each: _is_file(repo, each), ("/".join(parts[: n + 1]) for n in range(len(parts)))
        )
        if not os.path.islink(repo.file(path)):
            below = (
                os.path.join(folder, name) for folder, _, names in os.walk(repo.file(path)) for name in names
            )
            yield from filter(None, (paths.relative(file, repo.root) for file in below))


def _is_file(repo: Repo, path: str) -> bool:
    """Whether git would see a file or a symlink here. It sees nothing behind a link to a folder."""
    file = os.path.normpath(repo.file(path))
    folder = os.path.dirname(file)
    return (os.path.islink(file) or os.path.isfile(file)) and os.path.realpath(folder) == folder


def _is_submodule(difference: Difference) -> bool:
    return difference.old.is_submodule or difference.new.is_submodule
