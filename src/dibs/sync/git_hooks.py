"""The hooks that ``git pull`` runs about the checkout: before a rebase, and once the files have changed."""

import os
import shlex

from dibs import limits
from dibs.conflicts import merge_tree
from dibs.git.run import Finished, run_git
from dibs.ownlines.commit.user_hooks import UserHooks
from dibs.system import files, temporary


def run(hooks: UserHooks, name: str, *arguments: str, stdin: bytes = b"") -> Finished:
    """Git starts it, so that hooks from its configuration run too. A missing hook succeeds."""
    root = hooks.repo.root
    with temporary.folder() as folder:
        options = hooks.redirect((name,), folder, root)
        command = ["hook", "run", "--ignore-missing", name, "--", *arguments]
        if stdin and merge_tree.version(root) >= (2, 40):  # which brought --to-stdin
            files.write_atomic(file := os.path.join(folder, "input"), stdin)
            command.insert(2, f"--to-stdin={file}")
        elif stdin and os.path.exists(script := os.path.join(folder, name)):
            command = ["-c", f"alias.dibs-hook=!{shlex.quote(script)} >&2", "dibs-hook", *arguments]
        return run_git(root, *options, *command, stdin=stdin, timeout=limits.HOUR)
