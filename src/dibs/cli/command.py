"""What a command is, and what it is given when it runs."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

from dibs import hosts
from dibs.agents import callers
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.hosts import missing_hooks
from dibs.system import environment
from dibs.text import printable
from dibs.worklog.writer.interrupted import finish_interrupted
from dibs.workspace import Workspace

OK, FAILED, HELD = 0, 1, 2


@dataclass(frozen=True)
class Flag:
    name: str  # "--ttl", "-n"
    help: str  # empty to hide it
    value: str = ""  # what its value is called in the help; empty for a switch
    many: bool = False  # takes every word up to the next flag, and may be repeated
    repeats: bool = False  # takes one word, and may be repeated
    short: str = ""  # another spelling, such as "-m"


JSON = Flag("--json", "print JSON")
FOLDER = Flag("--folder", "act as if started in this folder, such as another worktree", "FOLDER", short="-C")


class Group(Enum):
    """What one is doing with a command. These are the headings of the help, in its order."""

    LOOP = "The loop: switch, edit, try, commit, sync"
    OWN_WORK = "Look after your own lines and branches"
    OTHERS = "See who is doing what"
    TELLING = "Tell other agents"
    RECOVERY = "Get work back"
    CLAIMS = "Keep an area to yourself, for a sweeping change"
    SETUP = "Set up"


@dataclass(frozen=True)
class Command:
    name: str  # one or two words
    summary: str
    example: str
    run: Callable[["Call"], int]
    operands: str = ""  # as in the usage line: "PATH", "[PATH]", "PATH...", "[PATH...]", "KEY [VALUE]"
    flags: tuple[Flag, ...] = ()
    group: Group = field(kw_only=True)


class Call:
    """One invocation. The repository and the caller are looked up when first needed."""

    def __init__(self, words: list[str], options: argparse.Namespace, leading: list[str], rest: list[str]):
        self.words = words
        self.options = options
        self.leading = leading  # the operands before ``--``
        self.rest = rest  # and those after it
        self.operands = leading + rest

    @cached_property
    def workspace(self) -> Workspace:
        """The caller's workspace. Broken settings are only a warning, so that a person can still release or pause."""
        workspace = open_workspace(getattr(self.options, "folder", None) or os.curdir)
        for problem in workspace.settings_problems:
            warn(problem)
        for each in (workspace, *workspace.submodules()):
            finish_interrupted(each)
        return workspace

    @cached_property
    def actor(self) -> Actor:
        """The caller, for commands that act in its name. An ambiguous caller is an error."""
        actor = self._identify(strict=True)
        if warning := missing_hooks.warning(
            self.workspace, actor, hosts.sessions_in(environment.variables())
        ):
            warn(warning)
        return actor

    @cached_property
    def viewer(self) -> Actor:
        """The caller, for commands that only look. An ambiguous one is taken for its session."""
        return self._identify(strict=False)

    def _identify(self, *, strict: bool) -> Actor:
        sessions = hosts.sessions_in(environment.variables())
        return callers.of_command(self.workspace, self.options.agent, sessions, self.words, strict=strict)


def open_workspace(folder: str = os.curdir) -> Workspace:
    """The workspace of a folder. Broken settings take their defaults."""
    try:
        folder = os.path.join(environment.folder(), folder)
    except FileNotFoundError:
        raise DibsError("the current folder has been deleted; go to one that exists") from None
    if not os.path.isdir(folder):
        raise DibsError(f"there is no folder {folder[:300]!r}; `git worktree list` has the worktrees")
    return Workspace.open(folder, lenient=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def confirmed(question: str) -> bool:
    """Only a terminal is asked. Nothing is lost either way, since what is replaced is kept."""
    if not sys.stdin.isatty():
        return True
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def warn(message: str) -> None:
    print(f"dibs: warning: {printable(message)}", file=sys.stderr)
