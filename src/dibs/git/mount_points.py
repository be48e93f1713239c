"""The empty files that Claude Code's sandbox puts in a checkout while a command runs. They are nobody's work.

To keep a command from creating a file such as ``.bashrc``, the sandbox mounts ``/dev/null`` at that path.
"""

import os
import re

from dibs.git.repo import Repo

_PROTECTED = re.compile(
    r"""(.*/)?\.(
        bash_profile | bashrc | gitconfig | gitmodules | idea | mcp\.json | profile | ripgreprc | vscode
        | zprofile | zshrc | claude(/[^./][^/]*)?
    )""",
    re.VERBOSE,
)


def is_mount_point(repo: Repo, untracked_path: str) -> bool:
    if not _PROTECTED.fullmatch(untracked_path):
        return False
    try:
        return os.lstat(repo.file(untracked_path)).st_size == 0
    except FileNotFoundError:  # the command has just ended
        return True
