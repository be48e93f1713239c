"""A conflict between commits, left in a private tree with git's markers for its owner to resolve.

The tree holds those commits and nobody's uncommitted lines. Nothing in the checkout changes until it is finished.
"""

import glob
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dibs import limits
from dibs.applied import versions
from dibs.errors import DibsError
from dibs.git import index, operations
from dibs.git.ancestry import commit_of
from dibs.git.blobs import Difference
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import Finished, messages, split_z
from dibs.names import fingerprint
from dibs.ownlines.branch import copying
from dibs.ownlines.private_tree import locations
from dibs.ownlines.private_tree.trees import Tree
from dibs.store import records
from dibs.sync import private_git
from dibs.sync.branch_moves import PlannedRebase
from dibs.sync.private_git import PrivateGit
from dibs.system import files, locking, temporary
from dibs.text import clip
from dibs.workspace import Workspace

_MARKER = re.compile(rb"^(<{7}|>{7})( |\r?$)", re.MULTILINE)


@dataclass(frozen=True)
class Resolution:
    """One that is under way. Its ``rebase`` has no branch if it is HEAD's, and no picks if it is a merge."""

    rebase: PlannedRebase = field(default_factory=PlannedRebase)
    is_merge: bool = False
    ref: str = ""  # as the sync was given it
    moves_branch: bool = False  # the sync was to rebase the branch as well
    checkout: str = ""
    folder: str = ""
    root: str = ""  # of the private tree


class Unresolved(Exception):
    """These files in the private tree have conflicts."""

    def __init__(self, resolution: Resolution, paths: Sequence[str]) -> None:
        self.resolution, self.paths = resolution, paths


def begin(workspace: Workspace, config: Config, wanted: Resolution) -> Resolution:
    """Have git start the rebase or the merge. One that is under way already is left as it is."""
    repo, rebase = workspace.repo, wanted.rebase
    if earlier := next(
        (each for each in under_way(workspace) if _key(each) == (repo.root, rebase.branch)), None
    ):
        with _git(repo, config, earlier) as git:
            raise Unresolved(earlier, list(git.unmerged()))
    folder = locations.lasting(repo, f"resolve-{fingerprint(f'{repo.root} {rebase.branch}')}")
    resolution = replace(wanted, checkout=repo.root, folder=folder, root=Tree(repo, folder, -1).root)
    with _git(repo, config, resolution, fill=True) as git:
        if resolution.is_merge:
            options = ("--no-ff", "--no-autostash", "--no-edit", "-m", f"Merge {rebase.onto_name}")
            done = git.run("merge", *options, rebase.onto)
        else:
            files.write_atomic(
                todo := git.file("picks"),
                "".join(f"pick {each}\n" for each in rebase.picks).encode() or b"noop\n",
            )
            options = ("--interactive", "--empty=drop", "--no-autosquash", "--no-autostash", "--no-verify")
            editor = {"GIT_SEQUENCE_EDITOR": f"cat {shlex.quote(todo)} >"}
            done = git.run("rebase", *options, "--onto", rebase.onto, "HEAD", env=editor)
            done = _past_mere_neighbours(repo, git, rebase, done)
        if done.returncode and not git.unmerged():
            discard(workspace, resolution)
            raise _failure(done)
        files.write_record(_file(workspace, resolution), records.dump(resolution))
        if paths := list(git.unmerged()):
            raise Unresolved(resolution, paths)
    return resolution


def finish(repo: Repo, config: Config, resolution: Resolution) -> str:
    """The commit that results. Raises ``Unresolved`` while markers are left, or for the next commit that conflicts."""
    with _git(repo, config, resolution) as git:
        if command := operations.operation(Repo(git.root, git.git_dir, repo.common_dir)):
            changed = split_z(git.run("diff", "--name-only", "-z", "HEAD", "--").stdout)
            if marked := [
                path for path in dict.fromkeys([*git.unmerged(), *changed]) if _has_new_markers(git, path)
            ]:
                raise Unresolved(resolution, marked)
            git.run("add", "--update")
            done = _past_mere_neighbours(repo, git, resolution.rebase, git.run(command, "--continue"))
            if paths := list(git.unmerged()):
                raise Unresolved(resolution, paths)
            if done.returncode:
                raise _failure(done)
        elif git.run("diff", "--quiet", "HEAD", "--").returncode:
            raise DibsError(f"{git.root} has changes that are not committed; run `git commit -a` there first")
        if git.run("merge-base", "--is-ancestor", resolution.rebase.onto, "HEAD").returncode or (
            commit_of(git.root, "HEAD") == resolution.rebase.tip
        ):
            raise DibsError(
                "that was aborted in the private tree; run `dibs sync --abort`, and then sync again"
            )
        return commit_of(git.root, "HEAD")


def under_way(workspace: Workspace) -> list[Resolution]:
    """In any worktree of the repository. One whose tree has been deleted is over."""
    stored = map(files.read_record, glob.glob(os.path.join(glob.escape(_home(workspace)), "*.json")))
    return [each for each in records.load_all(Resolution, filter(None, stored)) if os.path.isdir(each.root)]


def discard(workspace: Workspace, resolution: Resolution) -> None:
    files.remove(_file(workspace, resolution))
    temporary.delete(private_git.git_dir_for(workspace.repo, resolution.folder))
    temporary.delete(resolution.folder)


@contextmanager
def _git(repo: Repo, config: Config, resolution: Resolution, *, fill: bool = False) -> Iterator[PrivateGit]:
    with locking.locked(f"{resolution.folder}.lock", limits.MINUTE) as lock:
        tree = Tree(repo, resolution.folder, lock)
        if fill:
            private_git.set_up(tree, resolution.rebase.tip)
        yield private_git.attached(tree, config)


def _past_mere_neighbours(repo: Repo, git: PrivateGit, rebase: PlannedRebase, done: Finished) -> Finished:
    """Where git has stopped in a branch, settle the files that dibs can merge, and go on if no other is left."""
    while rebase.branch and (stages := git.unmerged()):
        in_all = {path: each for path, each in stages.items() if len(each) == 3}
        changes = {path: Difference(each["1"], each["3"]) for path, each in in_all.items()}
        merged = copying.merged_files(repo, changes, {path: in_all[path]["2"] for path in in_all}, rebase.tip)
        entries = versions.store(repo, rebase.onto, merged)
        git.run("update-index", "-z", "--index-info", stdin=index.index_info(entries, rebase.onto))
        git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=index.joined(entries))
        if git.unmerged():
            break
        done = git.run("rebase", "--continue")
    return done


def _has_new_markers(git: PrivateGit, path: str) -> bool:
    """A file may hold such lines by right, as a test of a merge tool does."""
    found = len(_MARKER.findall(files.read_if_possible(os.path.join(git.root, path)) or b""))
    sides = (
        git.run("cat-file", "blob", f"{each}:{path}").stdout for each in ("HEAD", "REBASE_HEAD", "MERGE_HEAD")
    )
    return bool(found) and found > max(len(_MARKER.findall(each)) for each in sides)


def _failure(done: Finished) -> DibsError:
    return DibsError(
        f"nothing was changed, since git failed in the private tree: {clip(messages(done)[-600:], 600)}"
    )


def _key(resolution: Resolution) -> tuple[str, str]:
    return resolution.checkout, resolution.rebase.branch


def _home(workspace: Workspace) -> str:
    return os.path.join(workspace.state, "local", "resolutions")


def _file(workspace: Workspace, resolution: Resolution) -> str:
    return os.path.join(_home(workspace), f"{fingerprint(' '.join(_key(resolution)))}.json")
