"""The name by which all clones of a repository find each other in a team's database."""

import os
import re
from contextlib import suppress

from dibs.errors import DibsError, StoreUnavailable
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.names import explicit_name
from dibs.system import environment, files

_NAME_IT = "name it with `dibs team join URL --project NAME`, or set DIBS_PROJECT"


def name_of(repo: Repo, state: str, configured: str) -> str:
    """The project's name: from the environment, else from the settings, else the repository's root commit."""
    try:
        return named_by_environment(repo) or configured or _root_commit(repo, state)
    except DibsError as error:
        raise StoreUnavailable(str(error)) from None  # which leaves a hook its local protections


def named_by_environment(repo: Repo) -> str:
    """The name in DIBS_PROJECT. A submodule inherits that variable but has its own paths, so its name is longer."""
    name = explicit_name(environment.variables().get("DIBS_PROJECT"))
    folder = repo.common_dir.replace(os.sep, "/")
    submodule = name and re.search(r"\.git/(?:worktrees/[^/]+/)?modules(/.+)", folder)
    return name + submodule[1] if submodule else name


def _root_commit(repo: Repo, state: str) -> str:
    cache = os.path.join(state, "cache", "root.json")
    known = (files.read_record(cache) or {}).get("commit")
    if known and isinstance(known, str):
        return known
    commit = _find_root_commit(repo)
    with suppress(OSError):
        files.write_record(cache, {"v": 1, "commit": commit})
    return commit


def _find_root_commit(repo: Repo) -> str:
    if os.path.exists(os.path.join(repo.common_dir, "shallow")):
        raise DibsError(f"a shallow clone lacks the root commit that identifies its project; {_NAME_IT}")
    # First parents only, and the default branch first: merged-in histories and orphan branches have other roots.
    for start in ("refs/remotes/origin/HEAD", "HEAD"):
        arguments = "rev-list", "--first-parent", "--max-parents=0", start, "--"
        if found := try_git(repo.root, *arguments, env={"GIT_NO_REPLACE_OBJECTS": "1"}):
            return found.decode().strip()
    raise DibsError(f"this repository has no commit yet to identify its project by; {_NAME_IT}")
