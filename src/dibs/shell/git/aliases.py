"""What a git alias stands for."""

import os
import shlex

from dibs.git.run import GitError, try_git
from dibs.shell.git import submodules, worktree_commands
from dibs.shell.scope import ShellScope, known

# An alias cannot hide one of git's own commands, so git need not be asked about these.
_BUILT_IN = {
    *(
        "add",
        "am",
        "apply",
        "bisect",
        "blame",
        "branch",
        "cat-file",
        "check-ignore",
        "checkout",
        "cherry-pick",
    ),
    *(
        "clean",
        "clone",
        "commit",
        "config",
        "describe",
        "diff",
        "fetch",
        "for-each-ref",
        "grep",
        "init",
        "log",
    ),
    *("ls-files", "ls-remote", "ls-tree", "merge", "merge-base", "mv", "pull", "push", "read-tree", "rebase"),
    *("reflog", "remote", "reset", "restore", "rev-list", "rev-parse", "revert", "rm", "shortlog", "show"),
    *("show-ref", "stash", "status", "submodule", "switch", "symbolic-ref", "tag", "update-ref", "worktree"),
}


def expand(arguments: list[str], scope: ShellScope) -> list[str]:
    """The command that git runs for these arguments, name first. Empty unless they name an alias or foreach."""
    given = worktree_commands.global_options(arguments)
    name, *rest = given.operands or ["status"]
    if name == "submodule":
        return submodules.foreach_command(rest, worktree_commands.scope_after(given, scope))
    if name in _BUILT_IN:
        return []
    inner = worktree_commands.scope_after(given, scope)
    definition = _definition(name, given.values("c"), inner.cwd)
    if definition.startswith("!"):  # a shell command, which git runs in the root of the worktree
        return ["env", "-C", inner.worktree_root(), "sh", "-c", f'{definition[1:]} "$@"', name, *rest]
    try:
        words = shlex.split(definition)
    except ValueError:
        return []
    return ["git", *arguments[: -len(given.operands)], *words, *rest] if words and words[0] != name else []


def _definition(name: str, settings: list[str], folder: str) -> str:
    if not known(name, folder):
        return ""
    overrides = [word for setting in settings if setting.startswith("alias.") for word in ("-c", setting)]
    try:
        return os.fsdecode(try_git(folder, *overrides, "config", "--get", f"alias.{name}") or b"").strip()
    except GitError:
        return ""
