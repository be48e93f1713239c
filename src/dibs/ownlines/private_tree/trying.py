"""``dibs try``: HEAD plus own lines, as a folder in which to run a command."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.git import index
from dibs.git.run import LOCATORS
from dibs.ownlines import refusals
from dibs.ownlines.private_tree import editable_installs, trees
from dibs.ownlines.private_tree.trees import Tree
from dibs.ownlines.work import Scope, gather
from dibs.system import environment, files, paths
from dibs.text import listing
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Stage:
    """Where and how to start the command."""

    root: str
    cwd: str  # the caller's folder, in the tree
    env: Mapping[str, str]
    warnings: Sequence[str]
    lock: int  # a command that inherits this descriptor keeps the tree to itself, even if dibs is killed


@contextmanager
def prepared(workspace: Workspace, caller: Actor, scope: Scope) -> Iterator[Stage]:
    repo, work = workspace.repo, gather(workspace, caller, scope)
    if work.tangles:
        raise refusals.entangled(work, "Nothing was run", may_leave_out=False)
    base = index.tree_of(repo, work.head)
    with trees.reserved(repo) as tree:
        # With a detached HEAD, a command that commits there moves no branch.
        head = work.head or "refs/dibs/unborn"
        borrowed = tree.fill(head, base, work.contents())
        cwd = _in_tree(tree, workspace.cwd)
        files.make_folder(cwd)
        env = {name: value for name, value in environment.variables().items() if name not in LOCATORS}
        imported = [repo.file(each) for each in editable_installs.import_folders(repo.root, borrowed, env)]
        if search := [*filter(None, env.get("PYTHONPATH", "").split(os.pathsep)), *imported]:
            env["PYTHONPATH"] = os.pathsep.join(_in_tree(tree, each) for each in search)
        # `uv run` would install the project from the tree into the checkout's environment.
        env |= {"PWD": cwd, "UV_NO_SYNC": "1"}
        yield Stage(tree.root, cwd, env, [_editable_warning(imported)] if imported else [], tree.lock)


def _in_tree(tree: Tree, path: str) -> str:
    inside = paths.relative(os.path.realpath(path), tree.checkout.root) if os.path.isabs(path) else None
    return path if inside is None else os.path.normpath(os.path.join(tree.root, inside))


def _editable_warning(folders: Sequence[str]) -> str:
    return (
        f"an editable install imports from {listing(map(os.path.normpath, folders))}. PYTHONPATH now leads to your "
        "lines first, but a command that ignores it (python -I, tox) still imports the checkout, with everyone's"
    )
