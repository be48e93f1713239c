"""A command and its variables, changed so that whatever led into the checkout leads into a private tree."""

import os
from collections.abc import Mapping, Sequence

from dibs.git.run import LOCATORS
from dibs.names import fingerprint
from dibs.ownlines.private_tree import editable_installs, ignored_files
from dibs.ownlines.private_tree.mirror import Mirror
from dibs.ownlines.private_tree.relocation import Relocation
from dibs.ownlines.private_tree.trees import Tree
from dibs.system import environment, paths

_ABOUT_THE_CALLER = ("DIBS_", "GIT_", "TMPDIR")  # how the names of variables start that are not relocated


def in_tree(tree: Tree, cwd: str, command: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """``cwd`` is the caller's folder in the checkout."""
    checkout, words = tree.checkout.root, list(command)
    if words and os.path.dirname(words[0]):  # such as ../env/bin/python, which the tree has no folder for
        program = os.path.normpath(os.path.join(cwd, words[0]))
        words[0] = program if paths.relative(program, checkout) is None else words[0]
    env = {name: value for name, value in environment.variables().items() if name not in LOCATORS}
    env |= editable_installs.poetry_variables(checkout, cwd, words, env)
    relocation = _with_copies_of(editable_installs.outside_environments(checkout, words, env), tree)
    env = _relocated_variables(env, relocation)
    env |= editable_installs.startup_variables(checkout, tree.root, env)
    # `uv run` would install the project from the tree, over packages that are the checkout's.
    return [_relocated_word(word, relocation) for word in words], env | {"UV_NO_SYNC": "1"}


def _with_copies_of(environments: Sequence[str], tree: Tree) -> Relocation:
    copies = {tree.checkout.root: tree.root}
    for each in environments if environments and ignored_files.can_link() else ():
        copy = os.path.join(tree.folder, f"environment-{fingerprint(each)}")
        if Mirror(Relocation({**copies, each: copy}), can_link=True).update(each, copy):
            copies[each] = copy
    return Relocation(copies)


def _relocated_variables(env: Mapping[str, str], relocation: Relocation) -> dict[str, str]:
    if env.get("HOME") and relocation.of_path(env["HOME"]):  # then most of them name the user's own things
        return dict(env)
    return {
        name: value if name.startswith(_ABOUT_THE_CALLER) else relocation.of_text(value)
        for name, value in env.items()
    }


def _relocated_word(word: str, relocation: Relocation) -> str:
    """An argument with its path led into the tree. A path that the tree lacks, such as a report's, is left as typed."""
    relocated = relocation.of_path(word) if os.path.isabs(word) else None
    return relocated if relocated and os.path.lexists(relocated) else word
