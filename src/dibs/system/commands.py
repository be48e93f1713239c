"""Writing a hook's command for a host's shell, and reading one back."""

import re
import shlex
import sys
from collections.abc import Sequence
from typing import Literal

Shell = Literal["posix", "powershell", "either"]  # the last is for words that need no quotes

# Several hosts refuse the edit when a hook fails, and Python exits 2 when its script is gone.
# Inside the braces, a here-document that the host appends to the line still reaches the command.
_NEVER_FAIL: dict[Shell, str] = {
    "posix": "{{ {} || true; }}",
    "powershell": "{}; exit 0",
    "either": "{}; exit 0",
}
# The same, printing a text if the program fails. Windows PowerShell and sh have no spelling of that in common.
_OR_PRINTING: dict[Shell, str] = {
    "posix": "{{ {} || echo '{}'; }}",
    "powershell": "{}; if (-not $?) {{ '{}' }}; exit 0",
}
# What any version has put around a command, cmd.exe's way included.
_WRAPPED = re.compile(
    r"\A(?:\{ )?(.*?)"
    r"(?: \|\| true(?:; \})?| \|\| echo '[^']*'; \}|(?:; if \(-not \$\?\) \{ '[^']*' \})?; exit 0| \|\| exit 0)\Z",
    re.DOTALL,
)


def native_shell(platform: str = sys.platform) -> Shell:
    """For a host that runs hooks in the platform's own shell."""
    return "powershell" if platform == "win32" else "posix"


def join(argv: Sequence[str], shell: Shell = "posix", platform: str = sys.platform) -> str:
    if shell == "powershell":
        return "& " + " ".join(_for_powershell(word) for word in argv)
    # Git Bash runs C:/tools/python.exe, but would look C:\tools\python.exe up on the PATH.
    return shlex.join(word.replace("\\", "/") if platform == "win32" else word for word in argv)


def never_failing(
    argv: Sequence[str], shell: Shell = "posix", platform: str = sys.platform, otherwise: str = ""
) -> str:
    """A command line that exits 0 whatever becomes of the program, and prints ``otherwise`` if that fails."""
    return _wrapped(join(argv, shell, platform), shell, otherwise)


def naming_the_parent(argv: Sequence[str], shell: Shell, otherwise: str = "") -> str:
    """The same, with ``--pid=`` and the shell's parent. PowerShell does not know that one."""
    pid_flag = "" if shell == "powershell" else " --pid=$PPID"
    return _wrapped(join(argv, shell) + pid_flag, shell, otherwise)


def _wrapped(command: str, shell: Shell, otherwise: str) -> str:
    if otherwise and shell in _OR_PRINTING:
        return _OR_PRINTING[shell].format(command, otherwise)
    return _NEVER_FAIL[shell].format(command)


def as_run_here(text: str, platform: str = sys.platform) -> str:
    """For comparing lines: a POSIX shell makes no difference between ``|| true`` and ``; exit 0``."""
    return text if platform == "win32" else text.replace(" || true", "; exit 0")


def split(line: str) -> list[str]:
    """The words of a line that ``join`` or ``never_failing`` could have written; none for any other."""
    line = _WRAPPED.sub(r"\1", line.strip())
    if line.startswith("& "):
        line = re.sub(r"'((?:[^']|'')*)'", lambda word: shlex.quote(word[1].replace("''", "'")), line[2:])
    lexer = shlex.shlex(line, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    if re.search(r"[A-Za-z]:\\", line):
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError:
        return []
    return [] if any(word and not word.strip(lexer.punctuation_chars) for word in words) else words


def _for_powershell(word: str) -> str:
    return word if re.fullmatch(r"[\w-]+", word) else "'" + word.replace("'", "''") + "'"
