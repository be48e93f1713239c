"""Which team a clone belongs to. Hooks come through here; joining and leaving are in ``membership``."""

import os
import re
from contextlib import suppress

from dibs.agents.identity import explicit_name
from dibs.errors import DibsError, StoreUnavailable
from dibs.store.postgres import PostgresStore
from dibs.system import environment, files
from dibs.workspace import Workspace

_NAME_IT = "name it with `dibs team join URL --project NAME`, or set DIBS_PROJECT"


def store_of(workspace: Workspace) -> PostgresStore:
    url = workspace.team_url.strip()  # a CI secret often ends in a line break
    return PostgresStore(url, project_of(workspace), workspace.state, workspace.hook_began)


def project_of(workspace: Workspace) -> str:
    try:
        return named_by_environment(workspace) or workspace.settings.project or _root_commit(workspace)
    except DibsError as error:
        raise StoreUnavailable(str(error)) from None  # which leaves a hook its local protections


def named_by_environment(workspace: Workspace) -> str:
    """A submodule inherits the variable, yet its paths are its own, so it gets a project of its own."""
    name = explicit_name(environment.variables().get("DIBS_PROJECT"))
    folder = workspace.repo.common_dir.replace(os.sep, "/")
    submodule = name and re.search(r"\.git/(?:worktrees/[^/]+/)?modules(/.+)", folder)
    return name + submodule[1] if submodule else name


def _root_commit(workspace: Workspace) -> str:
    cache = os.path.join(workspace.state, "cache", "root.json")
    known = (files.read_record(cache) or {}).get("commit")
    if known and isinstance(known, str):
        return known
    commit = _find_root_commit(workspace)
    with suppress(OSError):
        files.write_record(cache, {"v": 1, "commit": commit})
    return commit


def _find_root_commit(workspace: Workspace) -> str:
    from dibs.git.run import try_git

    if os.path.exists(os.path.join(workspace.repo.common_dir, "shallow")):
        raise DibsError(f"a shallow clone lacks the root commit that identifies its project; {_NAME_IT}")
    # First parents only, and the default branch first: merged-in histories and orphan branches have other roots.
    for start in ("refs/remotes/origin/HEAD", "HEAD"):
        arguments = "rev-list", "--first-parent", "--max-parents=0", start, "--"
        if found := try_git(workspace.repo.root, *arguments, env={"GIT_NO_REPLACE_OBJECTS": "1"}):
            return found.decode().strip()
    raise DibsError(f"this repository has no commit yet to identify its project by; {_NAME_IT}")
