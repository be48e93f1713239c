"""Completion with argcomplete. The script that ``dibs completion`` prints runs dibs at each press of Tab."""

import argparse
import os
import re
from collections.abc import Iterable
from functools import partial

import argcomplete
from argcomplete.completers import FilesCompleter
from argcomplete.lexers import split_line

from dibs import hosts
from dibs.agents import actors
from dibs.applied import state
from dibs.cli import parsing
from dibs.cli.command import OK, Call, Command, Group
from dibs.errors import DibsError
from dibs.git.run import try_git
from dibs.ownlines import owners
from dibs.text import listing
from dibs.workspace import Workspace, settings

_SHELLS = ("bash", "zsh", "fish")
_FILES = re.compile("PATH|PATTERN|GLOB|FILE")

Offers = dict[str, str]  # each word with its description


def complete(commands: list[Command]) -> None:
    """Give the shell the words that could finish its line, and end the process."""
    typed = split_line(os.environ["COMP_LINE"], int(os.environ["COMP_POINT"]))[3][1:]
    named = (command for command in commands if typed[: len(command.name.split())] == command.name.split())
    command = max(named, key=lambda command: len(command.name), default=None)
    parser = argparse.ArgumentParser(add_help="--" not in typed)
    if command and "--" not in typed:
        parsing.add_flags(parser, command)
    for number in range(len(typed) + 1):  # one list of operands would end at the first flag
        parser.add_argument(f"word{number}")
    offer = partial(_offers, commands, command, typed)
    argcomplete.autocomplete(parser, always_complete_options=False, exclude=["-h"], default_completer=offer)  # type: ignore[arg-type]


def _offers(
    commands: list[Command],
    command: Command | None,
    typed: list[str],
    *,
    prefix: str,
    action: argparse.Action,
    **_: object,
) -> Offers:
    if action.option_strings and action.metavar in ("BRANCH", "REF"):
        return _plain(_branches())
    if action.option_strings and action.dest in ("by", "to", "with"):
        return _agents()
    if action.option_strings:
        return _files(prefix) if _FILES.search(str(action.metavar)) else {}
    if typed[:1] == ["run"] and typed[-1] == "--":
        return _plain(_programs())
    offers = _next_command_words(commands, typed[typed[:1] == ["help"] :])
    if command and [word for word in typed if not word.startswith("-")] == command.name.split():
        offers |= _agents() if command.name == "show" else _plain(_first_operands(command))
    if "--" in typed or (command and _FILES.search(command.operands)):
        offers |= _files(prefix)
    return offers if typed else {**offers, "help": "List the commands"}


def _next_command_words(commands: list[Command], typed: list[str]) -> Offers:
    offers: Offers = {}
    for command in commands:
        words = command.name.split()
        if words[:-1] == typed:
            offers[words[-1]] = command.summary.splitlines()[0].removesuffix(".")
        elif not typed:
            offers.setdefault(words[0], "")
    return offers


def _first_operands(command: Command) -> list[str]:
    """The fixed words that may follow a command. Its usage line has those in lower case."""
    if "HOST" in command.operands:
        return [*hosts.NAMES, "pre-commit"]
    if "BRANCH" in command.operands or "REF" in command.operands:
        return _branches()
    if "KEY" in command.operands:
        return [key for key in settings.KEYS if key not in settings.LOCAL_ONLY]
    return re.findall(r"[a-z][a-z-]*", command.operands)


def _branches() -> list[str]:
    listed = try_git(
        os.curdir, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/", "refs/remotes/"
    )
    return os.fsdecode(listed or b"").split()


def _agents() -> Offers:
    """Each agent with its branch and task, and then the branches that stand for them."""
    try:
        workspace = Workspace.open(os.getcwd(), lenient=True)
    except (DibsError, OSError):
        return {}
    view, applied = workspace.local.snapshot(), state.load(workspace)
    known = [life.actor for life in actors.everyone(view)]
    offers = {each.name: owners.errand(view, applied, each)[2:-1] for each in known}
    return offers | {
        each.name: listing(map(owners.name_of, each.owners)) for each in applied.branches if each.tip
    }


def _files(prefix: str) -> Offers:
    return _plain(FilesCompleter()(prefix))


def _programs() -> list[str]:
    return [name for folder in filter(os.path.isdir, os.get_exec_path()) for name in os.listdir(folder)]


def _plain(words: Iterable[str]) -> Offers:
    return dict.fromkeys(words, "")


def _print_script(call: Call) -> int:
    shell = call.operands[0]
    if shell not in _SHELLS:
        raise DibsError(f"there is no completion for {shell[:40]!r}; name one of: {', '.join(_SHELLS)}")
    print(argcomplete.shellcode(["dibs"], use_defaults=False, shell=shell))
    return OK


COMMANDS = [
    Command(
        "completion",
        "Print the script that makes a shell complete dibs commands.",
        'eval "$(dibs completion bash)"',
        _print_script,
        "|".join(_SHELLS),
        group=Group.SETUP,
    )
]
