"""The hooks that ``git pull`` runs about the checkout: before a rebase, and once the files have changed."""

import os
import shlex

from dibs import limits
from dibs.conflicts import merge_tree
from dibs.git.repo import Repo
from dibs.git.run import LAZY_FETCH, Finished, git, run_git
from dibs.system import files, temporary


def hooks_folder(repo: Repo) -> str:
    return repo.file(os.fsdecode(git(repo.root, "rev-parse", "--git-path", "hooks")).rstrip("\n"))


def run(repo: Repo, name: str, *arguments: str, stdin: bytes = b"") -> Finished:
    """Git starts it, so that hooks from its configuration run too. A missing hook succeeds."""
    with temporary.folder() as folder:
        command = ["hook", "run", "--ignore-missing", name, "--", *arguments]
        if stdin and merge_tree.version(repo.root) >= (2, 40):
            files.write_atomic(file := os.path.join(folder, "input"), stdin)
            command.insert(2, f"--to-stdin={file}")
        elif stdin and os.access(script := os.path.join(hooks_folder(repo), name), os.X_OK):
            command = ["-c", f"alias.dibs-hook=!{shlex.quote(script)} >&2", "dibs-hook", *arguments]
        return run_git(repo.root, *command, stdin=stdin, env=LAZY_FETCH, timeout=limits.HOUR)
