"""Commands that change the shell itself, and those whose output or success is certain."""

import re

from dibs.shell import options
from dibs.shell.escapes import SEPARATOR, unescape
from dibs.shell.scope import UNKNOWN, ShellScope

# Whether a command succeeds; None if only running it will tell.
ExitStatus = bool | None

NEXT_LINE = "<"  # the name under which a scope has what ``read`` will get
_READING = ("read", "mapfile", "readarray")


def apply(name: str, arguments: list[str], scope: ShellScope) -> ExitStatus:
    """Change the scope as the builtin ``name`` would. Any other program leaves it alone."""
    if name in ("cd", "pushd", "popd"):
        return _change_folder(name, arguments, scope)
    if name == "test":
        return test(arguments, scope)
    if name in ("shopt", "setopt", "unsetopt"):
        _set_options(name, arguments, scope)
    if name == "shift" or (name == "set" and "--" in arguments):
        set_arguments(None, scope)
    elif name in _READING and len(variables := options.parse(arguments, "").operands) == 1:
        scope.assign(variables[0], scope.value(NEXT_LINE))
    elif name in (*_READING, "getopts") or (name == "printf" and "-v" in arguments):
        for variable in filter(str.isidentifier, arguments):
            scope.assign(variable, UNKNOWN)
    return {"true": True, ":": True, "false": False}.get(name)


def _set_options(name: str, arguments: list[str], scope: ShellScope) -> None:
    """Follow the options that widen globs. zsh ignores case and underscores in their names."""
    spelled = {word.lower().replace("_", "").replace("globdots", "dotglob") for word in arguments}
    named = spelled & {"globstar", "dotglob"}
    if name == "setopt" or "-s" in arguments:
        scope.options |= named
    elif name == "unsetopt" or "-u" in arguments:
        scope.options -= named


def set_arguments(arguments: list[str] | None, scope: ShellScope) -> None:
    for number in range(1, 10):
        scope.variables.pop(str(number), None)
    scope.assign("@", SEPARATOR.join(arguments) if arguments else UNKNOWN)
    for number, argument in enumerate((arguments or [])[:9], 1):
        scope.assign(str(number), argument)


def _change_folder(name: str, arguments: list[str], scope: ShellScope) -> ExitStatus:
    operands = options.parse(arguments, "").operands
    if name == "popd":
        folder = scope.pushed.pop() if scope.pushed and not arguments else UNKNOWN
    elif name == "pushd":
        scope.pushed.append(scope.cwd)
        folder = arguments[0] if len(arguments) == 1 and arguments[0][:1] not in "+-" else UNKNOWN
    else:
        folder = operands[0] if operands else scope.value("HOME")
    scope.enter(scope.value("OLDPWD") if folder == "-" else folder or ".")
    # A folder that is missing now may be made by an earlier part of the command.
    return scope.forecast.is_folder(scope.cwd) or None


def test(arguments: list[str], scope: ShellScope) -> ExitStatus:
    """The status of ``test``. It is known only for a file that exists, as in ``[ -f a ] || echo > a``."""
    negated = arguments[:1] == ["!"]
    if len(arguments) != 2 + negated:
        return None
    operator, path = arguments[-2], scope.path(arguments[-1])
    scope.name(arguments[-1])
    is_folder = scope.forecast.is_folder(path)
    holds = scope.forecast.exists(path) and {"-e": True, "-f": not is_folder, "-d": is_folder}.get(operator)
    return not negated if holds else None


def output(argv: list[str], stdin: str, scope: ShellScope) -> str:
    """What a command prints."""
    match argv:
        case [] | [":" | "true", *_] | ["cat", "/dev/null"]:
            return ""
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return stdin
        case ["echo", "-n", *words] if _is_plain(words):
            return " ".join(words)
        case ["echo", *words] if _is_plain(words):
            return " ".join(words) + "\n"
        case ["printf", template, *words] if not template.startswith("-"):
            return _printf(template, words)
        case ["pwd"]:
            return f"{scope.cwd}\n"
        case ["git", "rev-parse", "--show-toplevel"]:
            return f"{scope.worktree_root()}\n"
    return UNKNOWN


def _is_plain(words: list[str]) -> bool:
    """Whether every shell prints the same for this ``echo``. They disagree on its options and backslashes."""
    return not re.match(r"-[neE]+$", "".join(words[:1])) and not any("\\" in word for word in words)


def _printf(template: str, words: list[str]) -> str:
    before, slot, after = template.partition("%s")
    if "%" in before + after or len(template) * len(words) > 100_000:
        return UNKNOWN
    return "".join(unescape(before) + word + unescape(after) for word in (slot and words) or [""])
