"""Git commands that reach from a superproject into its submodules."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dibs.errors import DibsError
from dibs.git.config import Config
from dibs.git.repo import Repo, enclosing
from dibs.shell import options
from dibs.shell.effects import GitAction, GitKind
from dibs.shell.options import Arguments
from dibs.shell.programs import files
from dibs.shell.scope import ShellScope, known
from dibs.system import paths

FROM_OUTSIDE = "from-superproject"  # among the options of an action that was typed outside its submodule
_OVERWRITING = (GitKind.RESET_HARD, GitKind.RESTORE, GitKind.FORCE_SWITCH)


def record_recursion(action: GitAction, settings: Sequence[str], scope: ShellScope) -> None:
    """Record what an action does inside submodules, if it recurses. ``settings`` were given with ``git -c``."""
    if action.kind not in _OVERWRITING or not (repo := _repo_at(action.cwd)) or not repo.submodules():
        return
    # The first word of `git checkout WORD` counts as a path here. A revision names no submodule.
    if _recurses(repo, action, settings):
        _record_resets(_named(scope, action.pathspecs, recursive=True), scope)


def record_command(given: Arguments, scope: ShellScope) -> None:
    """Record the work that ``git submodule`` drops. Without ``--force`` it stops at any."""
    verb, *pathspecs = given.operands or [""]
    if verb == "update" and given.has("force") and not given.has("merge", "rebase"):
        _record_resets(_named(scope, pathspecs, recursive=given.has("recursive")), scope)
    elif verb == "deinit" and given.has("force") and (pathspecs or given.has("all")):
        for root in _named(scope, pathspecs, recursive=False):
            files.remove(root, scope, recursive=True)


def foreach_command(arguments: Sequence[str], scope: ShellScope) -> list[str]:
    """A command that does what ``git submodule`` does with these arguments. Empty unless they say ``foreach``."""
    verb, *rest = options.parse(arguments, "q|quiet", mixed=False).operands or [""]
    given = options.parse(rest, "q|quiet recursive", mixed=False)
    if verb != "foreach" or not given.operands:
        return []
    script = " ".join([given.operands[0], *map(shlex.quote, given.operands[1:])])
    roots = _named(scope, (), recursive=given.has("recursive"))
    lines = [shlex.join(["env", "-C", root, "sh", "-c", script]) for root in roots]
    return ["sh", "-c", "\n".join(lines)] if lines else []


def _recurses(repo: Repo, action: GitAction, settings: Sequence[str]) -> bool:
    if {"recurse-submodules", "no-recurse-submodules"} & action.options:
        return "no-recurse-submodules" not in action.options
    for name, _, value in (each.lower().partition("=") for each in reversed(settings)):
        if name == "submodule.recurse":
            return value not in ("false", "no", "off", "0")
    with suppress(DibsError):
        return Config(repo).is_on("submodule.recurse")
    return False


def _record_resets(roots: Sequence[str], scope: ShellScope) -> None:
    scope.forecast.effects += [
        GitAction(root, GitKind.RESET_HARD, options=frozenset([FROM_OUTSIDE])) for root in roots
    ]


def _named(scope: ShellScope, pathspecs: Sequence[str], *, recursive: bool) -> list[str]:
    """The roots of the checked-out submodules at or below these paths, or of all if there are none."""
    if not (repo := _repo_at(scope.cwd)):
        return []
    named = [
        repo.root if each == ":/" else paths.real(scope.path(each)) for each in pathspecs if scope.path(each)
    ]
    outermost = [
        inner
        for inner in _checked_out(repo, recursive=False)
        if not pathspecs or any(paths.relative(inner.root, folder) is not None for folder in named)
    ]
    deeper = (
        [each for inner in outermost for each in _checked_out(inner, recursive=True)] if recursive else []
    )
    return [each.root for each in (*outermost, *deeper)]


def _checked_out(repo: Repo, *, recursive: bool) -> Iterator[Repo]:
    for root in (os.path.normpath(repo.file(path)) for path in repo.submodules()):
        if (inner := _repo_at(root)) and inner.root == root:
            yield inner
            if recursive:
                yield from _checked_out(inner, recursive=True)


def _repo_at(folder: str) -> Repo | None:
    with suppress(DibsError):
        return next(enclosing(paths.real(folder)), None) if known(folder) else None
    return None
