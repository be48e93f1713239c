"""Looking a command up in ``known_programs.toml``, which describes its own format."""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from dibs.shell import options

# Launchers and package managers take these before their subcommand, each with a value.
_WITH_A_VALUE = {
    *("-C", "--cwd", "--dir", "--directory", "--prefix", "--project", "--filter", "--workspace"),
    *("--package", "--with", "--from", "--group", "--extra", "--python", "--manifest-path"),
}


@dataclass(frozen=True)
class KnownProgram:
    """One entry of the table."""

    commands: Sequence[str]
    writes: Sequence[str] = ()
    adds: Sequence[str] = ()
    may_write: Sequence[str] = ()
    formats: Sequence[str] = ()
    fixes: Sequence[str] = ()
    operands: bool = False
    quick: bool = False
    scripts: Sequence[str] = ()
    runs: str = ""


def look_up(program: str, arguments: Sequence[str]) -> tuple[KnownProgram, list[str]] | None:
    """The entry that fits best, and the arguments that follow its subcommands."""
    places = operand_places(arguments)
    flags = {word.partition("=")[0] for word in arguments if word.startswith("-")}
    for words, entry in _by_program().get(program, ()):
        subcommands = [choices for choices in words if not min(choices).startswith("-")]
        if (
            len(places) >= len(subcommands)
            and all(arguments[at] in choices for at, choices in zip(places, subcommands, strict=False))
            and all(choices & flags for choices in words[len(subcommands) :])
        ):
            return entry, list(arguments[places[len(subcommands) - 1] + 1 if subcommands else 0 :])
    return None


def launched(program: str, arguments: Sequence[str]) -> tuple[str, list[str]]:
    """The program that a launcher such as ``npx`` starts, with its arguments. Any other is returned as it is."""
    entry, rest = look_up(program, arguments) or (None, [])
    places = operand_places(rest)
    if not (entry and entry.runs == "program" and places):
        return program, list(arguments)
    return re.sub(r"(?<=.)@.*", "", rest[places[0]]), rest[places[0] + 1 :]


def folder_of(arguments: Sequence[str]) -> str:
    """The folder in which a package manager or make is told to work, if any."""
    own = list(takewhile(lambda word: word != "--", arguments))
    return options.parse(own, "C|dir|cwd|directory|project|prefix=").value("prefix")


def operand_places(arguments: Sequence[str]) -> list[int]:
    """The indexes of the arguments that are neither an option nor its value."""
    pairs = enumerate(zip(["", *arguments], arguments, strict=False))
    return [at for at, (before, word) in pairs if not word.startswith("-") and before not in _WITH_A_VALUE]


@cache
def _by_program() -> dict[str, list[tuple[list[set[str]], KnownProgram]]]:
    """For each program, the words that must follow it and their entry, the best fit first."""
    with open(os.path.join(os.path.dirname(__file__), "known_programs.toml"), "rb") as table:
        entries = [KnownProgram(**each) for each in tomllib.load(table)["entry"]]
    found = defaultdict(list)
    for entry in reversed(entries):
        for programs, *words in map(str.split, entry.commands):
            for program in programs.split("|"):
                found[program].append(([set(word.split("|")) for word in words], entry))
    return {program: sorted(rows, key=lambda row: -len(row[0])) for program, rows in found.items()}
