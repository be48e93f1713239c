"""Programs that are certain to change no file."""

import re
from collections.abc import Sequence

from dibs.shell.scope import known

# Programs with no option that writes a file or starts another program.
ALWAYS = {
    *("[", ":", "basename", "cat", "cd", "cmp", "comm", "cut", "date", "df", "diff", "dirname", "du", "echo"),
    *("egrep", "exit", "false", "fgrep", "grep", "head", "id", "jq", "ls", "md5sum", "nl", "od", "printenv"),
    *("printf", "ps", "pwd", "readlink", "realpath", "sha1sum", "sha256sum", "sleep", "stat", "tac", "tail"),
    *("test", "tr", "true", "uname", "wc", "which", "whoami"),
}
# Programs that only read unless an argument starts like this.
_UNLESS = {
    "find": r"-(delete|exec|ok|fprint|fls)",
    "git": r"--(ou|op|ext)|-\w*O",
    "rg": r"--(pre|hostname-bin)",
    "sort": r"-\w*o|--(o|co)",
    "tree": r"-\w*[oR]",
}
# These two match the arguments joined by NUL.
_GIT_READS = (
    r"((--no-pager|-C\0[^\0]*)\0)*"
    r"((blame|cat-file|describe|diff|grep|log|ls-files|ls-tree|merge-base|rev-list|rev-parse|shortlog|show"
    r"|status|(stash|worktree)\0list)(\0|$)|(branch|remote)(\0(-[arv]+|--show-current|--list))*$)"
)
_SED_PRINTS = r"-n\0(?:(?P<first>\d{1,9})|\$)(?:,[\d$]+)?p(?:\0[^-\0][^\0]*)*"


def excerpt(argv: Sequence[str]) -> tuple[str, int] | None:
    """The file of which ``sed`` prints a range of lines, and the number of the first."""
    match argv:
        case ["sed", _, _, file] if (lines := _sed_prints(argv[1:])) and lines["first"]:
            return file, int(lines["first"])
    return None


def only_reads(name: str, arguments: list[str]) -> bool:
    if name in ALWAYS:
        return True
    if not known(*arguments):  # an unknown word may turn out to be an option
        return False
    if name == "sed":
        return bool(_sed_prints(arguments))
    if name not in _UNLESS or any(re.match(_UNLESS[name], word) for word in arguments):
        return False
    return name != "git" or bool(re.match(_GIT_READS, "\0".join(arguments)))


def _sed_prints(arguments: Sequence[str]) -> re.Match[str] | None:
    return re.fullmatch(_SED_PRINTS, "\0".join(arguments))
