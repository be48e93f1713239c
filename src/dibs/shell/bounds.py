"""Limits on the work of reading one command. What a larger one writes is only found after it has run."""

from dibs import limits

COMMAND_CHARACTERS = 4 * limits.MB  # with its here-documents; a longer command has no known effect
TOKENS = 20_000  # without them
NESTING = 40  # of brackets, blocks, scripts and functions
STEPS = 20_000  # statements read and words made, with loops unrolled
SPARE_STEPS = 2000  # of those, what ``find`` leaves for the rest of the command
FOLDER_ENTRIES = 20_000  # looked at for globs and folder copies, in all
NAMED_FILES = 1000  # that one search or piece of code may be said to name; no refusal depends on them
SCRIPTS = 8  # that one command runs, and that are read to learn what it may write
WORD_CHARACTERS = 16 * limits.KB  # a longer variable or pattern is unknown


class Unreadable(Exception):
    """The command is past a bound."""


class BadSyntax(Exception):
    """The shell will run none of the command."""
