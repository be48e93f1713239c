"""The commands that ``find`` and ``xargs`` run. A file that they will pass is ``UNKNOWN`` unless it is certain."""

import os
import re
from fnmatch import fnmatchcase
from itertools import dropwhile, takewhile

from dibs.shell import options
from dibs.shell.scope import UNKNOWN, ShellScope, known

_FLAGS = ("-E", "-P", "-s")  # they come before the paths, and change nothing for these tests
# Each test, with the arguments that are understood.
_TESTS = {
    **dict.fromkeys(("-name", "-iname", "-path"), ".*"),
    **dict.fromkeys(("-mindepth", "-maxdepth"), "[0-9]{1,9}"),
    "-type": "[fdl]",
}
_ACTIONS = ("-delete", "-exec", "-execdir", "-ok", "-okdir")
_XARGS = (
    "n|max-args= P|max-procs= r|no-run-if-empty t|verbose I= i|replace? a|arg-file= d|delimiter= E= L= "
    "s|max-chars= J= R= S="
)
_KEEPING_WORDS = {"max-args", "max-procs", "no-run-if-empty", "verbose", "J", "L"}


def commands(name: str, arguments: list[str], stdin: str, scope: ShellScope) -> list[list[str]]:
    """The commands to run in ``scope``, whose folder becomes unknown if they run in each file's own."""
    return _of_xargs(arguments, stdin) if name == "xargs" else _of_find(arguments, scope)


def starting_points(arguments: list[str]) -> list[str]:
    """The paths that ``find`` searches."""
    return [word for word in takewhile(_is_no_test, arguments) if word not in _FLAGS] or ["."]


def _of_xargs(arguments: list[str], stdin: str) -> list[list[str]]:
    given = options.parse(arguments, _XARGS, mixed=False)
    if not given.operands:
        return []
    if given.has("I", "replace"):
        slot = given.value("I") or given.value("replace") or "{}"
        # One unknown word is passed on as it is, since it may be the placeholder of a list of processes.
        item = stdin.strip() if len(stdin.split()) == 1 and not known(stdin) else UNKNOWN
        return [[word.replace(slot, item) for word in given.operands]]
    is_plain = given.names() <= _KEEPING_WORDS and not re.search(r"""['"\\]""", stdin)
    items, words = stdin.split() if is_plain else [UNKNOWN], given.operands
    # BSD's ``-J`` puts all the items in place of the first argument that is just its text.
    at = words.index(given.value("J"), 1) if given.has("J") and given.value("J") in words[1:] else len(words)
    return [[*words[:at], *items, *words[at + 1 :]]]


def _of_find(arguments: list[str], scope: ShellScope) -> list[list[str]]:
    actions = [at for at, word in enumerate(arguments) if word in _ACTIONS]
    found = []
    for at in actions:
        action, *rest = arguments[at:]
        command = (
            ["rm", "{}"] if action == "-delete" else list(takewhile(lambda w: w not in (";", "+"), rest))
        )
        certain = action == "-exec" or (action == "-delete" and not rest)
        paths = _selected(arguments[:at], scope) if certain else [UNKNOWN]
        if action == "-delete":  # which removes a folder only if it is empty
            paths = [path for path in paths if _type_of(scope.path(path)) != "d"]
        found += [[word.replace("{}", path) for word in command] for path in paths]
    if any(arguments[at].endswith("dir") for at in actions):
        scope.enter(UNKNOWN)
    return found


def _selected(selection: list[str], scope: ShellScope) -> list[str]:
    """The files and folders that ``find`` selects. Unknown unless every test is in ``_TESTS``."""
    starts, words = starting_points(selection), list(dropwhile(_is_no_test, selection))
    prunes = words[-1:] == ["-prune"]
    words = words[:-1] if prunes else words
    tests = list(zip(words[::2], words[1::2], strict=False))
    are_known = all(test in _TESTS and re.fullmatch(_TESTS[test], wanted) for test, wanted in tests)
    if len(words) % 2 or not are_known or not known(*selection):
        return [UNKNOWN]
    deepest = float(dict(tests).get("-maxdepth", "inf"))
    paths, pending = [], [(start, 0) for start in reversed(starts) if os.path.lexists(scope.path(start))]
    while pending:
        path, depth = pending.pop()
        kind = _type_of(scope.path(path))
        if is_selected := all(_passes(path, kind, depth, *test) for test in tests):
            paths.append(path)
        if kind == "d" and depth < deepest and not (prunes and is_selected):
            names = scope.forecast.names_in(scope.path(path))
            pending += [(os.path.join(path, name), depth + 1) for name in reversed(names)]
    return paths


def _is_no_test(word: str) -> bool:
    return word in _FLAGS or word[:1] not in "-!("


def _type_of(path: str) -> str:
    return "l" if os.path.islink(path) else "d" if os.path.isdir(path) else "f"


def _passes(path: str, kind: str, depth: int, test: str, wanted: str) -> bool:
    name = os.path.basename(path.rstrip("/"))
    match test:
        case "-name":
            return fnmatchcase(name, wanted)
        case "-iname":
            return fnmatchcase(name.lower(), wanted.lower())
        case "-path":
            return fnmatchcase(path, wanted)
        case "-type":
            return kind == wanted
        case "-mindepth":
            return depth >= int(wanted)
    return depth <= int(wanted)
