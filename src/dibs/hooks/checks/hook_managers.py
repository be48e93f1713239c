"""Hook managers that put everyone's unstaged edits aside while a commit runs."""

import os
import re

from dibs.git.repo import Repo
from dibs.git.run import split_z, try_git
from dibs.git.status import Status
from dibs.system import files, process

_MAY_CONFIGURE = re.compile(r"pre-commit-config|lint-?staged|package\.json")


def hides_unstaged_edits(repo: Repo, now: Status | None = None) -> bool:
    """Whether lint-staged or the pre-commit framework is configured. A status spares the search for new files."""
    names = (".pre-commit-config.y*", "**/.lintstagedrc*", "**/lint-staged.config.*", "**/package.json")
    has_new = not now or any(each.untracked and _MAY_CONFIGURE.search(each.path) for each in now.entries)
    flags = ("-z", "--cached", *("--others", "--exclude-standard") * has_new)
    found = split_z(
        try_git(repo.root, "ls-files", *flags, "--", *(f":(glob){name}" for name in names)) or b""
    )
    return any(
        not path.endswith("package.json")
        or b'"lint-staged"' in (files.read_if_possible(repo.file(path)) or b"")
        for path in found
    )


def locks_by_itself(repo: Repo) -> bool:
    """Whether a commit starts with our hook, in a form that holds the checkout. See ``install.commit``."""
    folder = repo.file(os.fsdecode(try_git(repo.root, "rev-parse", "--git-path", "hooks") or b"").strip())
    hooks = [os.path.join(folder, name) for name in ("pre-commit", "pre-commit.legacy")]
    scripts = b"".join(files.read_bytes(hook) or b"" for hook in hooks if os.access(hook, os.X_OK))
    if b"dibs-hooks/lefthook.sh" in scripts:  # a teammate may have committed the line that reads it
        scripts += files.read_bytes(os.path.join(repo.common_dir, "dibs-hooks", "lefthook.sh")) or b""
    return process.SHELL_KNOWS_PIDS and b"dibs_check --hold" in scripts
