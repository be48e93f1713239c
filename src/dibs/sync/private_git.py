"""Real git at work on a clean copy of HEAD, where its merge drivers and hooks meet nobody's uncommitted lines."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from dibs import limits
from dibs.git.blobs import Blob
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import LAZY_FETCH, Finished, git, run_git, split_z
from dibs.ownlines.commit.staging import FOLDER
from dibs.ownlines.commit.user_hooks import UserHooks
from dibs.ownlines.private_tree import trees
from dibs.system import files

# The hooks that have a part in making a commit. The others are about the checkout, and are run there.
_COMMIT_HOOKS = ("pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit")
# What bears on a commit. An ``includeIf`` may give it to the checkout's exact git folder alone, or to its branch.
_SECTIONS = ("user", "author", "committer", "gpg", "commit", "i18n", "merge", "rebase", "filter")
# A trial that may be thrown away leaves nothing behind, and starts nothing that outlives it.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
)


@dataclass(frozen=True)
class PrivateGit:
    root: str
    git_dir: str
    options: list[str]
    lock: int

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Finished:
        variables = {**LAZY_FETCH, "GIT_EDITOR": ":", **(env or {})}
        return run_git(
            self.root,
            *self.options,
            *args,
            stdin=stdin,
            env=variables,
            timeout=limits.HOUR,
            keep_open=[self.lock],
        )

    def unmerged(self) -> dict[str, dict[str, Blob]]:
        """The versions of each unmerged path, by their stage."""
        found: dict[str, dict[str, Blob]] = {}
        for entry in split_z(self.run("ls-files", "--unmerged", "-z").stdout):
            description, _, path = entry.partition("\t")
            mode, blob, stage = description.split()
            found.setdefault(path, {})[stage] = Blob(blob, mode)
        return found

    def file(self, name: str) -> str:
        return os.path.join(self.git_dir, name)

    def read(self, name: str) -> bytes:
        return files.read_bytes(self.file(name)) or b""


@contextmanager
def private_git(repo: Repo, config: Config, commit: str, branch: str = "") -> Iterator[PrivateGit]:
    """HEAD is detached at the commit, or else on a ``branch`` that is there. That is the real one: do not move it."""
    with trees.reserved(repo) as tree:
        try:
            set_up(tree, commit, branch)
            yield attached(tree, config)
        finally:
            shutil.rmtree(git_dir_for(repo, tree.folder), ignore_errors=True)


def git_dir_for(repo: Repo, folder: str) -> str:
    """Inside the checkout's git folder, where settings that depend on that path still apply."""
    return os.path.join(repo.git_dir, FOLDER, f"sync-{os.path.basename(folder)}")


def set_up(tree: trees.Tree, commit: str, branch: str = "") -> None:
    """The tree's lock covers its git folder, so one that is there already was left by a kill."""
    tree.fill(commit, commit, {})
    git_dir = git_dir_for(tree.checkout, tree.folder)
    shutil.rmtree(git_dir, ignore_errors=True)
    _make_git_dir(tree.checkout, tree, git_dir, f"refs/heads/{branch}" if branch else commit)


def attached(tree: trees.Tree, config: Config) -> PrivateGit:
    repo, git_dir = tree.checkout, git_dir_for(tree.checkout, tree.folder)
    missing = config.beyond(Config(Repo(tree.root, git_dir, repo.common_dir)))
    settings = [f"{key}={value}" for key, value in missing.items() if key.partition(".")[0] in _SECTIONS]
    options = [word for setting in (*settings, *_SETTINGS) for word in ("-c", setting)]
    options += UserHooks.of(repo).redirect(_COMMIT_HOOKS, os.path.join(git_dir, "callers"), tree.root)
    return PrivateGit(tree.root, git_dir, options, tree.lock)


def _make_git_dir(repo: Repo, tree: trees.Tree, git_dir: str, head: str) -> None:
    trees.make_git_dir(repo, git_dir, head)
    shutil.copy2(tree.index.env["GIT_INDEX_FILE"], os.path.join(git_dir, "index"))
    # The checkout's own settings may name its folder, and git would then work there.
    git(repo.root, "config", "--file", os.path.join(git_dir, "config.worktree"), "core.worktree", tree.root)
    tree.link_git_folder(git_dir)
    with suppress(OSError):  # git looks there to merge two commits of a submodule; Windows may allow no link
        os.symlink(os.path.join(repo.git_dir, "modules"), os.path.join(git_dir, "modules"))
