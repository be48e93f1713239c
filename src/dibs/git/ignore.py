"""Which paths git ignores."""

import os
from collections.abc import Collection

from dibs.git.repo import Repo
from dibs.git.run import GitError, run_git, split_z


def among(repo: Repo, paths: Collection[str]) -> set[str]:
    """Those of the paths that git ignores. A tracked file is never ignored, nor is any where git cannot be run."""
    if not paths:
        return set()
    asked = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    try:
        answer = run_git(repo.root, "check-ignore", "--stdin", "-z", stdin=asked).stdout
    except GitError:
        return set()
    return {path.removeprefix("./") for path in split_z(answer)}
