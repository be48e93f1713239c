"""Hook managers that put everyone's unstaged edits aside while a commit runs."""

import os
import re
from collections.abc import Iterator

from dibs.git.repo import Repo
from dibs.git.run import split_z, try_git
from dibs.git.status import GitStatus
from dibs.system import files, process

_LOCKING_CALL = b"dibs_check --hold"
_LEFTHOOK_SCRIPT = "dibs-hooks/lefthook.sh"  # in git's common folder
_MAY_CONFIGURE = re.compile(r"pre-commit-config|lint-?staged|package\.json")


def hides_unstaged_edits(repo: Repo, now: GitStatus | None = None) -> bool:
    """Whether lint-staged or the pre-commit framework is configured. A status spares the search for new files."""
    names = (".pre-commit-config.y*", "**/.lintstagedrc*", "**/lint-staged.config.*", "**/package.json")
    has_new = not now or any(each.untracked and _MAY_CONFIGURE.search(each.path) for each in now.entries)
    flags = ["-z", "--cached"]
    if has_new:
        flags += ["--others", "--exclude-standard"]
    found = split_z(
        try_git(repo.root, "ls-files", *flags, "--", *(f":(glob){name}" for name in names)) or b""
    )
    return any(
        not path.endswith("package.json")
        or b'"lint-staged"' in (files.read_if_possible(repo.file(path)) or b"")
        for path in found
    )


def locks_by_itself(repo: Repo) -> bool:
    """Whether dibs's commit hook runs first in a commit here, and locks the checkout. See ``install.commit``."""
    return process.SHELL_KNOWS_PIDS and any(_LOCKING_CALL in script for script in _pre_commit_scripts(repo))


def _pre_commit_scripts(repo: Repo) -> Iterator[bytes]:
    """The text of each script that runs as git's pre-commit hook."""
    folder = repo.file(os.fsdecode(try_git(repo.root, "rev-parse", "--git-path", "hooks") or b"").strip())
    # The pre-commit framework renames an existing hook, and runs it first.
    for name in ("pre-commit", "pre-commit.legacy"):
        if os.access(hook := os.path.join(folder, name), os.X_OK):
            script = files.read_bytes(hook) or b""
            yield script
            # A teammate may have committed the line that reads this file, which each clone must install.
            if _LEFTHOOK_SCRIPT.encode() in script:
                yield files.read_bytes(os.path.join(repo.common_dir, _LEFTHOOK_SCRIPT)) or b""
