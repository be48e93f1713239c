"""The commands that ``find`` and ``xargs`` run. A file that they will pass is ``UNKNOWN`` unless it is certain."""

import os
import re
from fnmatch import fnmatchcase
from itertools import takewhile

from dibs.shell import options
from dibs.shell.scope import UNKNOWN, ShellScope, known

_TESTS = ("-name", "-path", "-type")
_ACTIONS = ("-delete", "-exec", "-execdir", "-ok", "-okdir")
_XARGS = (
    "n|max-args= P|max-procs= r|no-run-if-empty I= i|replace? a|arg-file= d|delimiter= E= L= s|max-chars="
)


def commands(name: str, arguments: list[str], stdin: str, scope: ShellScope) -> list[list[str]]:
    """The commands to run in ``scope``, whose folder becomes unknown if they run in each file's own."""
    return _of_xargs(arguments, stdin) if name == "xargs" else _of_find(arguments, scope)


def starting_points(arguments: list[str]) -> list[str]:
    """The paths that ``find`` searches."""
    return list(takewhile(lambda word: word[:1] not in "-!(", arguments)) or ["."]


def _of_xargs(arguments: list[str], stdin: str) -> list[list[str]]:
    given = options.parse(arguments, _XARGS, mixed=False)
    if not given.operands:
        return []
    if given.has("I", "replace"):
        slot = given.value("I") or given.value("replace") or "{}"
        # One unknown word is passed on as it is, since it may be the placeholder of a list of processes.
        item = stdin.strip() if len(stdin.split()) == 1 and not known(stdin) else UNKNOWN
        return [[word.replace(slot, item) for word in given.operands]]
    plain = given.names() <= {"max-args", "max-procs", "no-run-if-empty"} and not re.search(
        r"""['"\\]""", stdin
    )
    return [[*given.operands, *(stdin.split() if plain else [UNKNOWN])]]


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
        found += [[word.replace("{}", path) for word in command] for path in paths]
    if any(arguments[at].endswith("dir") for at in actions):
        scope.enter(UNKNOWN)
    return found


def _selected(selection: list[str], scope: ShellScope) -> list[str]:
    """The files that ``find`` selects, without folders. Unknown unless every test is in ``_TESTS``."""
    starts = starting_points(selection)
    words = selection[len(starts) :] if selection[: len(starts)] == starts else selection
    tests = list(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or any(test not in _TESTS for test, _ in tests) or not known(*selection):
        return [UNKNOWN]
    paths = []
    for start in filter(scope.path, starts):
        if os.path.isfile(scope.path(start)):
            paths.append(start)
        elif not os.path.islink(scope.path(start)):
            paths += [os.path.join(start, name) for name in scope.forecast.below(scope.path(start))]
    return [path for path in paths if all(_passes(path, *test) for test in tests)]


def _passes(path: str, test: str, wanted: str) -> bool:
    if test == "-type":
        return wanted == "f"
    return fnmatchcase(os.path.basename(path) if test == "-name" else path, wanted)
