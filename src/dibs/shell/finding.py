"""The commands that ``find`` and ``xargs`` run, where the files that they will pass are certain."""

import os
import re
from fnmatch import fnmatchcase
from itertools import takewhile

from dibs.shell import options
from dibs.shell.scope import Scope, known

_TESTS = ("-name", "-path", "-type")


def commands(name: str, arguments: list[str], stdin: str, scope: Scope) -> list[list[str]]:
    if name == "xargs":
        given = options.parse(arguments, "n= P= r|no-run-if-empty", mixed=False)
        plain = given.names() <= {"n", "P", "no-run-if-empty"} and not re.search(r"""['"\\]""", stdin)
        return [[*given.operands, *stdin.split()]] if plain and given.operands else []
    selection = list(takewhile(lambda word: word not in ("-delete", "-exec"), arguments))
    action = arguments[len(selection) :]
    command = list(takewhile(lambda word: word not in (";", "+"), action[1:]))
    if action == ["-delete"]:
        command = ["rm", "{}"]
    elif action[:1] != ["-exec"] or not known(*selection):
        return []
    return [[word.replace("{}", path) for word in command] for path in _found(selection, scope)]


def _found(selection: list[str], scope: Scope) -> list[str]:
    """Files only, and none unless every test is one that is understood here."""
    starts = list(takewhile(lambda word: word[:1] not in "-!(", selection))
    words = selection[len(starts) :]
    tests = list(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or any(test not in _TESTS for test, _ in tests):
        return []
    paths = []
    for start in filter(scope.path, starts or ["."]):
        if os.path.isfile(scope.path(start)):
            paths.append(start)
        elif not os.path.islink(scope.path(start)):
            paths += [os.path.join(start, name) for name in scope.forecast.below(scope.path(start))]
    return [path for path in paths if all(_passes(path, *test) for test in tests)][:1000]


def _passes(path: str, test: str, wanted: str) -> bool:
    if test == "-type":
        return wanted == "f"
    return fnmatchcase(os.path.basename(path) if test == "-name" else path, wanted)
