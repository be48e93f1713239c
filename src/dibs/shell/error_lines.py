"""The lines of a command's output that report trouble. Hosts differ in reporting failure, and a pipe hides it."""

import re
from collections.abc import Sequence

from dibs.shell.command import ParsedCommand
from dibs.shell.programs.readers import only_reads
from dibs.text import without_colours

_ENDS = 50_000  # characters read at each end of a long output
_PATH = re.compile(r"(?<!\S)\S*?\w[./\\]\w[^\s:]*")  # so that errors.py is no complaint
_TROUBLE = re.compile(
    r"(?<!\b0 )(?<!\bno )(error|exception|\bfail(ed|ure|ing)?|\bwarn(ing)?|\bpanic(ked)?|\btraceback"
    r"|\bwould reformat)s?\b(?!: 0\b)",
    re.IGNORECASE,
)
_WARNING = re.compile(r"\bwarn", re.IGNORECASE)
_LINE_AND_COLUMN = re.compile(r"\w\.\w+(:\d+:\d+|\(\d+,\d+\))")
_LINE = re.compile(r"""\w\.\w+(:\d+|\(\d+|["']?,? (on )?line \d+)""")
_POSITION_BELOW = re.compile(r"\s+\d+:\d+\s")  # ESLint names the file on a line of its own
# A test that passed, a file that is fully covered, and git's lists of changed files.
_NO_COMPLAINT = re.compile(
    r"\b(PASS(ED)?|ok)\b|[✓✔]|\s100%$|\.\w+ \.+(\s+\[.*)?$"
    r"|^([ MADRU?]{2} |\s+(modified|new file|deleted|renamed):|\t\S+$|diff --git |--- a/|\+\+\+ b/)"
)


def in_output(command: ParsedCommand, output: str, *, failed: bool) -> list[str]:
    """The lines that report an error or a warning. ``failed`` says whether the host reported a failure.

    Nothing counts in the output of a command that only reads or searches, or of dibs itself.
    """
    is_ours = [argv[0] == "dibs" and argv[1:2] != ("run",) for argv in command.programs]
    others = (argv for argv, ours in zip(command.programs, is_ours, strict=True) if not ours)
    if command.only_reads or (any(is_ours) and all(only_reads(argv[0], list(argv[1:])) for argv in others)):
        return []
    text = without_colours(output if len(output) < 2 * _ENDS else f"{output[:_ENDS]}\n{output[-_ENDS:]}")
    lines = [line[:500] for line in text.splitlines() if line.strip()]
    troubled = [bool(_TROUBLE.search(line) and _TROUBLE.search(_PATH.sub("", line))) for line in lines]
    has_trouble = failed or any(troubled)
    # A tool that gives no position may list the files at fault and say nothing more.
    any_line_counts = failed and not any(is_ours) and not any(map(_LINE.search, lines))
    return [
        line
        for line, is_troubled, below in zip(lines, troubled, [*lines[1:], ""], strict=False)
        if is_troubled
        or _LINE_AND_COLUMN.search(line)
        or (has_trouble and (_LINE.search(line) or _POSITION_BELOW.match(below)))
        or (any_line_counts and not _NO_COMPLAINT.search(line))
    ]


def are_only_warnings(lines: Sequence[str]) -> bool:
    return all(_WARNING.search(line) for line in lines)
