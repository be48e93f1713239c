"""The files and folders that one program's arguments may name."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import pairwise

from dibs.shell import bounds, options, patterns
from dibs.shell.git import worktree_commands
from dibs.shell.programs import find_xargs
from dibs.shell.scope import ShellScope

_INTERPRETER = re.compile(r"(?:python|pypy|perl|ruby|php|lua)[\d.]*|node|deno|bun|tsx|ts-node|Rscript|g?awk")
_BETWEEN_QUOTES = re.compile(r"""(?<=["'`])[^"'`\n]{1,300}(?=["'`])""")
_PART = r"""["'][\w./{}-]{1,100}["']"""
_SLASHED = re.compile(rf"{_PART}\)?(?: ?/ ?f?{_PART})+")
_JOINED = re.compile(rf"(?:join|Path|resolve)\(({_PART}(?:, ?f?{_PART})+)\)")
_GREP = "e|f|file|regexp= include= exclude= exclude-dir= m= A= B= C= d="
_RIPGREP = "e|f|file|regexp= g|iglob|glob|include= t|type= T|type-not= m= A= B= C="
_SEARCHERS = {"grep": _GREP, "egrep": _GREP, "fgrep": _GREP, "rg": _RIPGREP}


def record(name: str, argv: list[str], stdin: str, scope: ShellScope) -> None:
    """Add what the program ``name`` names to the forecast. An argument counts whether or not its file exists."""
    program, *arguments = argv
    if "/" in program and not name:  # a script of the project's own
        scope.name(program)
    if name == "git":
        _record_git(arguments, scope)
    else:
        _record_arguments(arguments, scope)
    if name == "find":
        wanted = [word for test, word in pairwise(arguments) if test in ("-name", "-iname")]
        _record_selected(
            find_xargs.starting_points(arguments), wanted, scope, ignore_case="-iname" in arguments
        )
    elif name in _SEARCHERS:
        given = options.parse(arguments, _SEARCHERS[name])
        wanted = [each for word in given.values("include") for each in patterns.expand_braces(word)]
        _record_selected(given.operands[0 if given.has("regexp") else 1 :] or ["."], wanted, scope)
    elif any(is_interpreter(os.path.basename(word)) for word in argv):  # perhaps after a launcher
        _record_quoted([*arguments, stdin], scope)


def is_interpreter(name: str) -> bool:
    return bool(_INTERPRETER.fullmatch(name))


def quoted_in(*code: str) -> list[str]:
    """The strings in an interpreter's code, each of which may be a path."""
    words = dict.fromkeys(word for text in code for word in _BETWEEN_QUOTES.findall(text))
    return list(words)[: bounds.NAMED_FILES]


def joined_in(code: str) -> list[str]:
    """The paths that code puts together from strings: ``Path("a") / "b"``, or ``join("a", "b")``."""
    runs = [*_SLASHED.findall(code), *_JOINED.findall(code)][: bounds.NAMED_FILES]
    return ["/".join(re.findall(r"""["']([^"']+)["']""", run)) for run in runs]


def _record_arguments(arguments: list[str], scope: ShellScope) -> None:
    """Record the paths that arguments name. Of an option, only the value in ``--output=FILE`` or ``of=FILE`` may."""
    past_options = False
    for word in arguments:
        if past_options or not word.startswith("-"):
            scope.name(word)
        scope.name(word.partition("=")[2])
        past_options |= word == "--"


def _record_git(arguments: list[str], scope: ShellScope) -> None:
    given = worktree_commands.global_options(arguments)
    scope = worktree_commands.scope_after(given, scope)
    for folder in (*given.values("git-dir"), *given.values("work-tree")):
        scope.name(folder)
    _record_arguments(given.operands[1:], scope)
    for path in filter(None, (word.partition(":")[2] for word in given.operands[1:])):
        # In ``REVISION:PATH`` the path starts at the worktree's root, unless it begins with a dot folder.
        scope.name(path if path.startswith(("./", "../")) else f"{scope.worktree_root()}/{path.lstrip('/')}")


def _record_selected(
    starts: list[str], wanted: list[str], scope: ShellScope, *, ignore_case: bool = False
) -> None:
    """Add the files below ``starts`` whose names match one of the ``wanted`` globs."""
    if not wanted:
        return
    fold = str.lower if ignore_case else str
    globs = [fold(each.rpartition("/")[2]) for each in wanted]
    room = bounds.NAMED_FILES
    for entry in _files_below([*filter(None, map(scope.path, starts))], scope):
        if any(fnmatchcase(fold(entry.name), each) for each in globs):
            scope.name(entry.path)
            if not (room := room - 1):
                return


def _files_below(folders: list[str], scope: ShellScope) -> Iterator[os.DirEntry[str]]:
    """The files below these folders, shallowest first, so that deep dependencies do not use up the allowance."""
    pending = deque(folders)
    while pending and scope.forecast.searchable_entries > 0:
        with suppress(OSError), os.scandir(pending.popleft()) as entries:
            for entry in entries:
                scope.forecast.searchable_entries -= 1
                if not entry.is_dir(follow_symlinks=False):
                    yield entry
                elif entry.name != ".git":
                    pending.append(entry.path)


def _record_quoted(code: list[str], scope: ShellScope) -> None:
    """Add the existing files that an interpreter's code has in quotes."""
    for word in quoted_in(*code):
        if os.path.isfile(scope.path(word)):
            scope.name(word)
