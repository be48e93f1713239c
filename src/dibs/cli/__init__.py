"""The command line. Each module lists its ``COMMANDS``, and only the one that is called is imported."""

import os
import sys
from importlib import import_module
from itertools import groupby

from dibs.cli import parsing
from dibs.cli.command import FAILED, OK, Command, Group
from dibs.errors import DibsError
from dibs.system import console, sharing
from dibs.text import printable

# In the order of each group of the help: module -> the first words of its commands.
_MODULES = {
    "branches": ("switch", "shelve"),
    "own_lines": ("diff", "commit", "undo", "merge", "try", "adopt"),
    "status": ("status", "log", "whoami", "version"),
    "claims": ("claim", "release", "renew", "check", "handoff"),
    "run": ("run",),
    "overview": ("branch", "show"),
    "notes": ("note", "notes"),
    "lessons": ("lesson",),
    "history": ("changes", "blame", "history", "restore"),
    "sync": ("sync",),
    "conflicts": ("conflicts",),
    "watch": ("watch",),
    "setup": ("init", "uninstall", "hook", "doctor"),
    "settings": ("config", "pause"),
    "team": ("team",),
    "mcp": ("mcp",),
    "completion": ("completion",),
    "demo": ("demo",),
}
_ALIASES = {"serve": "mcp", "--version": "version", "-v": "version", "--help": "help", "-h": "help"}


def all_commands() -> list[Command]:
    commands = [command for module in _MODULES for command in _commands_of(module)]
    return [command for group in Group for command in commands if command.group is group]


def main(words: list[str]) -> int:
    console.use_utf8()
    if "_ARGCOMPLETE" in os.environ:  # a shell is asking, through the script of `dibs completion`
        import_module("dibs.cli.completion").complete(all_commands())
    try:
        code = _dispatch(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except (DibsError, OSError) as error:
        console.flush_or_drop()
        if not isinstance(error, BrokenPipeError):  # as in `dibs log | head`
            said = "; ".join(filter(None, (str(error), sharing.way_in(error))))
            print(f"dibs: {printable(said)}", file=sys.stderr)
        return FAILED
    return code


def _dispatch(words: list[str]) -> int:
    words = [_ALIASES.get(words[0], words[0]), *words[1:]] if words else ["help"]
    if words[0] == "help" and (len(words) == 1 or words[1] == "help" or words[1].startswith("-")):
        print(_overview(all_commands()))
        return OK
    if words[0] == "help":
        words = [*words[1:], "--help"]
    module = next((module for module, names in _MODULES.items() if words[0] in names), None)
    if module is None:
        raise DibsError(f"there is no command {words[0][:80]!r}; see `dibs help`")
    family = {c.name: c for c in _commands_of(module) if c.name.split()[0] == words[0]}
    if command := family.get(" ".join(words[:2])) or family.get(words[0]):
        return command.run(parsing.parse(command, words))
    if words[1:2] in (["--help"], ["-h"]):
        print(_overview(list(family.values())))
        return OK
    raise DibsError(f"expected one of: {', '.join(family)}; see `dibs {words[0]} --help`")


def _commands_of(module: str) -> list[Command]:
    commands: list[Command] = import_module(f"dibs.cli.{module}").COMMANDS
    return commands


def _overview(commands: list[Command]) -> str:
    rows = "\n\n".join(
        "\n".join([group.value, *(f"  {each.name:16}{each.summary.splitlines()[0]}" for each in members)])
        for group, members in groupby(commands, lambda command: command.group)
    )
    return (
        "dibs lets many coding agents work on one git repository with nobody's work lost.\n\n"
        f"usage: dibs COMMAND [options]\n\n{rows}\n\n"
        "Exit codes: 0 fine or free, 1 error, 2 denied or held.\n"
        f"`dibs COMMAND --help` has the options and an example, such as: {commands[0].example}"
    )
