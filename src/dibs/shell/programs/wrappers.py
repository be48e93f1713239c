"""Programs that run another program."""

import os
import re
from dataclasses import dataclass

from dibs.shell import options
from dibs.shell.programs import known_programs
from dibs.shell.scope import ShellScope

SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "ash")


@dataclass(frozen=True)
class _Wrapper:
    options: str = ""  # one named "inert" means that no command runs, or none that can be known
    operands: int = 0  # its own, before the command


_WRAPPERS = {
    "arch": _Wrapper("arch= d= e= arm64 arm64e x86_64 i386"),
    "busybox": _Wrapper(),
    "caffeinate": _Wrapper("t= w="),
    "doas": _Wrapper("u= C|inert"),
    "env": _Wrapper("u|unset= C|chdir= S|split-string= P="),
    "exec": _Wrapper("a="),
    "flock": _Wrapper("w|wait|timeout= E|conflict-exit-code=", 1),
    "gtimeout": _Wrapper("s|signal= k|kill-after=", 1),
    "ionice": _Wrapper("c|class= n|classdata= p|inert"),
    "nice": _Wrapper("n|adjustment="),
    "nocorrect": _Wrapper(),
    "noglob": _Wrapper(),
    "nohup": _Wrapper(),
    "repeat": _Wrapper("", 1),
    "setsid": _Wrapper(),
    "stdbuf": _Wrapper("i|input= o|output= e|error="),
    "sudo": _Wrapper("u|user= g|group= p|prompt= h|host= C= T= D|chdir= l|list|e|edit|i|login|v|R|inert"),
    "time": _Wrapper("f|format= o|output="),
    "timeout": _Wrapper("s|signal= k|kill-after=", 1),
    "xcrun": _Wrapper("sdk= toolchain= f|find|inert run log verbose"),
}
_WITH_ONE_DASH = ("arch", "xcrun")  # their long options
# These wrappers write nothing themselves, and pass on the environment as it is.
HARMLESS = ("busybox", "gtimeout", "ionice", "nice", "nocorrect", "noglob", "stdbuf", "timeout", "xcrun")
_RUNNERS = ("uv", "poetry", "pipenv", "pdm")  # followed by ``run``
LOCKING_RUNNERS = ("uv",)


def program_name(word: str) -> str:
    """The bare name of an installed program. Empty for a project's own script, which may do anything."""
    folder, name = os.path.split(word.removeprefix("="))  # in zsh, ``=rm`` is the path of ``rm``
    installed = not folder or (word.startswith("/") and os.path.basename(folder) in ("bin", "sbin"))
    return name.removesuffix(".exe") if installed else ""


def is_wrapper(name: str) -> bool:
    return name in _WRAPPERS


def unwrap(name: str, arguments: list[str], scope: ShellScope) -> list[str] | None:
    """The command that a wrapper runs in ``scope``, which is changed to suit. None for other programs."""
    if name in _RUNNERS and arguments[:1] == ["run"]:
        return arguments[1 + next(iter(known_programs.operand_places(arguments[1:])), 0) :]
    if name == "dibs" and arguments[:1] == ["run"] and "--" in arguments:
        return arguments[arguments.index("--") + 1 :]
    if name not in _WRAPPERS:
        return None
    words = arguments
    if name in _WITH_ONE_DASH:
        words = [f"-{word}" if re.fullmatch(r"-\w{3,}", word) else word for word in arguments]
    given = options.parse(words, _WRAPPERS[name].options, mixed=False)
    operands = arguments[len(arguments) - len(given.operands) :]
    if given.has("inert") or given.asks_for_help():
        return []
    if given.has("chdir"):
        scope.enter(given.value("chdir"))
    command = [*given.value("split-string").split(), *operands[_WRAPPERS[name].operands :]]
    if name == "flock" and command[:1] == ["-c"]:
        return ["sh", *command]
    while name in ("env", "sudo", "time") and command and re.match(r"\w+=|-$", command[0]):
        variable, _, value = command.pop(0).partition("=")
        scope.export(variable, value)
    return command


def script_of(arguments: list[str], stdin: str) -> tuple[str, list[str]]:
    """The text that a shell runs, if it is in the command, and the script's own arguments."""
    flags = [f"-{word[1:]}" if re.fullmatch(r"\+[oO]", word) else word for word in arguments]
    given = options.parse(flags, "o= O= rcfile= init-file=", mixed=False)
    if given.has("n") or given.asks_for_help():
        return "", []
    if given.has("c"):
        return "".join(given.operands[:1]), given.operands[2:]
    return (stdin, given.operands) if given.has("s") or given.operands in ([], ["-"]) else ("", [])
