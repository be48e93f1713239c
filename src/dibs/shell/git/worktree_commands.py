"""Git commands that write files, or that may drop or take work."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import dropwhile

from dibs.events import WriteKind
from dibs.shell import options
from dibs.shell.effects import GitAction, GitKind
from dibs.shell.git import ref_commands, submodules
from dibs.shell.git.ref_commands import ADD_OPTIONS, COMMIT_OPTIONS, revision_named, worktree_named
from dibs.shell.options import Arguments
from dibs.shell.programs import files
from dibs.shell.scope import ShellScope, known
from dibs.system import paths

_GLOBAL = "C= c= git-dir= work-tree= namespace= config-env= attr-source= h|help v|version"
_COMMON = " h|help q|quiet pathspec-from-file="
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE")
_TIMED = (GitKind.COMMIT, GitKind.STASH, GitKind.UNSTASH)  # for these, ``GitAction.delayed`` is set
_LAUNCHERS = r"npx|npm|pnpm|yarn|bunx?|uvx|pipx|python[\d.]*|exec|run|dlx"


def global_options(arguments: list[str]) -> Arguments:
    """The options before git's subcommand. The operands are that subcommand and its arguments."""
    return options.parse(arguments, _GLOBAL, mixed=False)


def scope_after(given: Arguments, scope: ShellScope) -> ShellScope:
    """The scope in which git's subcommand runs, once ``-C`` has changed the folder."""
    scope = scope.subshell()
    for folder in filter(None, given.values("C")):
        scope.enter(folder)
    return scope


def record_effects(arguments: list[str], scope: ShellScope) -> None:
    given = global_options(arguments)
    elsewhere = given.has("git-dir", "work-tree", "bare") or scope.exported.intersection(_REDIRECTING)
    if elsewhere or given.asks_for_help() or not given.operands:
        return
    scope = scope_after(given, scope)
    ref_commands.record_git(given.operands[0], given.operands[1:], scope)
    if given.operands[0] not in _COMMANDS or "GIT_INDEX_FILE" in scope.exported:
        return
    read, description = _COMMANDS[given.operands[0]]
    own = options.parse(given.operands[1:], description + _COMMON)
    if not own.has("help", "dry-run", "patch", "pathspec-from-file"):
        earlier = len(scope.forecast.effects)
        read(own, scope)
        for action in scope.forecast.effects[earlier:]:
            if isinstance(action, GitAction) and submodules.FROM_OUTSIDE not in action.options:
                submodules.record_recursion(action, given.values("c"), scope)


def record_hook_runner(argv: list[str], scope: ShellScope) -> None:
    """Record a run of lint-staged or ``pre-commit run``, whether by its path or through a package manager."""
    words = [os.path.basename(word).partition("@")[0] for word in argv]
    match list(dropwhile(lambda word: word.startswith("-") or re.fullmatch(_LAUNCHERS, word), words)):
        case ["lint-staged", *rest] if not {"--help", "-h", "--version", "-V"} & {*rest}:
            _record_action(scope, GitKind.RUN_HOOKS, Arguments([], [], None))
        case ["pre-commit" | "pre_commit", "run", *rest] if not {"-a", "--all-files", "--files"} & {*rest}:
            _record_action(scope, GitKind.RUN_HOOKS, Arguments([], [], None))


def _record_action(
    scope: ShellScope,
    kind: GitKind,
    given: Arguments,
    pathspecs: Sequence[str] = (),
    revision: str = "",
    *,
    arguments: Sequence[str] = (),
    ambiguous: str = "",
) -> None:
    if kind in (GitKind.ADD, GitKind.RESTORE) and any(map(known, pathspecs)):
        pathspecs = list(filter(known, pathspecs))  # those are reached, whatever the others turn out to be
    if known(scope.cwd, *pathspecs, *arguments) and scope.forecast.repositories.isdisjoint(
        paths.ancestors(scope.cwd)
    ):
        revision = revision if known(revision) else ""
        names = frozenset(filter(known, given.names()))
        action = GitAction(scope.cwd, kind, tuple(pathspecs), revision, names, tuple(arguments), ambiguous)
        scope.forecast.effects.append(replace(action, delayed=kind in _TIMED and scope.forecast.delayed))


def _first(words: Sequence[str]) -> str:
    return words[0] if words else ""


def _reset(given: Arguments, scope: ShellScope) -> None:
    has_paths = len(given.operands) > (1 if given.before_dashes is None else given.before_dashes)
    if given.has("hard") and not has_paths:  # git refuses a hard reset of paths
        _record_action(scope, GitKind.RESET_HARD, given, revision=_first(given.operands))
    elif not given.has("hard", "soft"):
        # A first word that is a revision matches no path, so it can stay among the pathspecs.
        whole = not has_paths and bool(re.match(r"HEAD|@|$", _first(given.operands)))
        _record_action(scope, GitKind.UNSTAGE, given, () if whole else given.operands)


def _worktree(given: Arguments, scope: ShellScope) -> None:
    if given.has("force") and given.operands[:1] == ["remove"] and len(given.operands) == 2:
        files.remove(worktree_named(given.operands[1], scope), scope, recursive=True)


def _init(given: Arguments, scope: ShellScope) -> None:
    folder = scope.path(_first(given.operands) or ".")
    if folder and scope.certain and not os.path.lexists(os.path.join(folder, ".git")):
        scope.forecast.repositories.add(folder)


def _rebase(given: Arguments, scope: ShellScope) -> None:
    if given.has("abort", "skip"):
        _record_action(scope, GitKind.ABORT, given)


def _read_tree(given: Arguments, scope: ShellScope) -> None:
    if given.has("reset") and given.has("u"):
        _record_action(scope, GitKind.RESET_HARD, given, revision=_first(given.operands))


def _checkout(given: Arguments, scope: ShellScope) -> None:
    words, cut = given.operands, given.before_dashes
    first = revision_named(_first(words))
    if cut is not None and words[cut:]:
        _record_action(scope, GitKind.RESTORE, given, words[cut:], first if cut else "")
    elif cut is not None or not words or first == "@{-1}" or given.has("create", "detach", "track"):
        _switch(given, scope)
    elif re.search(r"^(\.\.?(/|$)|/|:[^/])|[*?\[]|/$", first):  # no revision is spelled so
        _record_action(scope, GitKind.RESTORE, given, words)
    elif len(words) == 1 and given.has("force"):
        _record_action(
            scope, GitKind.FORCE_SWITCH, given, revision=first, ambiguous=first if known(first) else ""
        )
    else:
        _record_action(scope, GitKind.RESTORE, given, words, ambiguous=first)


def _checkout_index(given: Arguments, scope: ShellScope) -> None:
    if given.has("force") and not given.has("prefix", "temp") and (given.operands or given.has("all")):
        _record_action(scope, GitKind.RESTORE, given, given.operands or ["."])


def _switch(given: Arguments, scope: ShellScope) -> None:
    if given.has("force"):
        _record_action(scope, GitKind.FORCE_SWITCH, given, revision=revision_named(_first(given.operands)))


def _restore(given: Arguments, scope: ShellScope) -> None:
    if given.operands and (given.has("worktree") or not given.has("staged")):
        source = given.value("source") or ("HEAD" if given.has("staged") else "")
        _record_action(scope, GitKind.RESTORE, given, given.operands, source)
    if given.operands and given.has("staged"):
        _record_action(scope, GitKind.UNSTAGE, given, given.operands)


def _clean(given: Arguments, scope: ShellScope) -> None:
    # ``-q`` would silence the dry run. A second ``-f`` widens it to nested repositories.
    flags = [f"-{name[0]}" for name, _ in given.given if name in ("force", "d", "x", "X")]
    excluded = [f"--exclude={pattern}" for pattern in given.values("exclude")]
    _record_action(
        scope, GitKind.CLEAN, given, given.operands, arguments=[*flags, *excluded, "--", *given.operands]
    )


def _stash(given: Arguments, scope: ShellScope) -> None:
    verb, *rest = given.operands if given.operands and given.before_dashes != 0 else ["push", *given.operands]
    if verb in ("push", "save"):
        _record_action(scope, GitKind.STASH, given, rest if verb == "push" else ())
    elif verb in ("pop", "drop", "clear", "branch"):
        stash = _first(rest[1:] if verb == "branch" else rest)
        if known(stash):
            revision = f"stash@{{{stash}}}" if stash.isdigit() else stash
            _record_action(scope, GitKind.UNSTASH, Arguments([(verb, "")], [], None), revision=revision)


def _add(given: Arguments, scope: ShellScope) -> None:
    if (given.operands or given.has("all", "update")) and not given.has("intent-to-add", "refresh", "edit"):
        _record_action(scope, GitKind.ADD, given, given.operands)


def _commit(given: Arguments, scope: ShellScope) -> None:
    _record_action(scope, GitKind.COMMIT, given, given.operands)


def _rm(given: Arguments, scope: ShellScope) -> None:
    if given.has("cached") and given.operands:
        _record_action(scope, GitKind.UNSTAGE, given, given.operands)
    for word in [] if given.has("cached") else given.operands:
        if files.is_unmatched_glob(word, scope) and known(scope.cwd, word):
            for name in _matching(word, scope):
                scope.write(name, WriteKind.REMOVE)
        elif not word.startswith(":"):
            files.remove(word, scope, recursive=given.has("r"))


def _matching(pathspec: str, scope: ShellScope) -> list[str]:
    """The files that a pathspec matches. Git expands a glob itself, and its ``*`` crosses folders."""
    folder = os.path.dirname(re.split(r"[*?\[]", pathspec)[0])
    found = (os.path.join(folder, name) for name in scope.forecast.below(scope.path(folder or ".")))
    return [path for path in found if fnmatchcase(path, pathspec) and ".git" not in path.split(os.sep)]


def _mv(given: Arguments, scope: ShellScope) -> None:
    files.move(given, scope, overwrites=given.has("force"))


def _output_option(given: Arguments, scope: ShellScope) -> None:
    scope.write(given.value("output"), WriteKind.REPLACE)


_STASH = "u|include-untracked a|all S|staged k|keep-index m|message= p|patch index"
_COMMANDS: dict[str, tuple[Callable[[Arguments, ShellScope], None], str]] = {
    "add": (_add, ADD_OPTIONS),
    "checkout": (_checkout, "f|force b|B|orphan|create= d|detach t|track? p|patch m|merge 2|ours 3|theirs"),
    "checkout-index": (_checkout_index, "f|force a|all prefix="),
    "clean": (_clean, "f|force n|dry-run i|interactive|patch e|exclude="),
    "commit": (_commit, COMMIT_OPTIONS),
    "diff": (_output_option, "output="),
    "init": (_init, "b|initial-branch= template= object-format="),
    "log": (_output_option, "output="),
    "mv": (_mv, "f|force n|dry-run"),
    "read-tree": (_read_tree, "reset n|dry-run"),
    "rebase": (_rebase, "abort skip x|exec="),
    "reset": (_reset, "hard soft p|patch"),
    "restore": (_restore, "s|source= S|staged W|worktree p|patch m|merge 2|ours 3|theirs"),
    "rm": (_rm, "cached f|force n|dry-run"),
    "show": (_output_option, "output="),
    "stage": (_add, ADD_OPTIONS),
    "stash": (_stash, _STASH),
    "submodule": (submodules.record_command, "f|force reference= depth= j|jobs= filter= b|branch= name="),
    "switch": (_switch, "f|discard-changes|force c|C|force-create|orphan|create= d|detach t|track?"),
    "worktree": (_worktree, "f|force"),
}
