"""What is known, at one point in a command, about the shell and the files around it."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dibs.events import Write, WriteKind
from dibs.shell import bounds, reach
from dibs.shell.effects import Effect
from dibs.shell.process_queries import Kill, ProcessQuery
from dibs.shell.reach import UNBOUNDED, Reach
from dibs.shell.ref_steps import RefStep
from dibs.system import environment, paths

if TYPE_CHECKING:
    from tree_sitter import Node

# Stands in a text for a part that only the running shell will know. No real text has this noncharacter.
UNKNOWN = "\ufdd0"
SHELLS_OWN_ID = f"{UNKNOWN}pid{UNKNOWN}"  # ``$$``, which is the id of no process that runs already

ZSH = "zsh"
ZSH_OPTIONS = frozenset({ZSH, "globstar"})


def known(*texts: str) -> bool:
    return not any(UNKNOWN in text for text in texts)


class Forecast:
    """What the command has been found to do so far, and how that will leave the files. All subshells share one."""

    def __init__(self, confined_to: str = "") -> None:
        self.confined_to = (
            confined_to  # for a script that a command runs, the worktree whose files may be read
        )
        self.reaches: list[Reach] = []
        self.scripts: dict[str, str] = {}  # by real path, the text of each script that it runs
        self.effects: list[Effect] = []
        self.ref_steps: list[RefStep] = []
        self.kills: list[Kill] = []
        self.process_queries: list[ProcessQuery] = []  # see ``processes.placeholders``
        self.package_folders: list[str] = []
        self.programs: list[tuple[str, ...]] = []
        self.paths: dict[str, None] = {}  # a set that keeps its order
        self.only_reads = True
        self.detaches = False
        self.is_past_bounds = False
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.removed: set[str] = set()
        self.repositories: set[str] = set()  # new ones, in which nobody has any work
        self.delayed = False  # by a program that may run for long, such as the tests
        # The folder entries that ``named_paths`` may still read. Effects have a budget of their own.
        self.searchable_entries = bounds.FOLDER_ENTRIES
        self._listings: dict[str, list[str]] = {}
        self._steps = bounds.STEPS
        self._entries = bounds.FOLDER_ENTRIES

    def spend(self, steps: int = 1) -> None:
        """Count work against ``bounds.STEPS``, and give up on the command when none is left."""
        self._steps -= steps
        if self._steps < 0:
            raise bounds.Unreadable

    def while_steps_last(self, commands: Iterable[list[str]]) -> Iterator[list[str]]:
        """As many of these commands as can be read without having to give up on everything else."""
        for command in commands:
            if self._steps <= bounds.SPARE_STEPS:
                self.is_past_bounds = True
                self.give_up_on_writes()
                return
            self.spend()
            yield command

    def give_up_on_writes(self) -> None:
        """Note a step that could not be read, and so may write anything."""
        self.only_reads = False
        self.reaches.append(UNBOUNDED)

    def record(self, path: str, kind: WriteKind, content: str | None = None, moved_to: str = "") -> None:
        self.only_reads = False
        self.effects.append(Write(path, kind, content, moved_to=moved_to, delayed=self.delayed))
        if kind == WriteKind.REMOVE:
            self.files.discard(path)
            self.folders.discard(path)
            self.removed.add(path)
        else:
            self.files.add(path)

    def writes(self) -> list[Write]:
        return [each for each in self.effects if isinstance(each, Write)]

    def reach(self, unlocked: Iterable[Write]) -> Reach:
        """The reach of all its steps, and of those of its writes whose files will get no edit lock."""
        named = []
        for write in unlocked:
            written = reach.literal(paths.real(write.path))
            named += [written, f"{written}/*"] if write.kind == WriteKind.REMOVE else [written]
        return reach.combined([*self.reaches, Reach(named=tuple(named))])

    def is_folder(self, path: str) -> bool:
        return path in self.folders or (os.path.isdir(path) and not self._gone(path))

    def exists(self, path: str) -> bool:
        return path in self.files or path in self.folders or (os.path.lexists(path) and not self._gone(path))

    def names_in(self, folder: str) -> list[str]:
        """A folder counts against the bounds once, though ``**/*`` looks at it twice."""
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        else:
            self.spend(1 + len(self._listings[folder]) // 100)
        return self._listings[folder]

    def _list(self, folder: str) -> list[str]:
        try:
            names = os.listdir(folder) if self._entries > 0 else []
        except (OSError, ValueError):
            return []
        self.is_past_bounds |= self._entries <= 0
        self._entries -= len(names) + 1
        return sorted(names)

    def below(self, folder: str) -> Iterator[str]:
        """The files in a folder and its subfolders, relative to it. Links are not followed."""
        pending = [""]
        while pending:
            inner = pending.pop()
            for name in self.names_in(os.path.join(folder, inner)):
                entry = os.path.join(inner, name)
                path = os.path.join(folder, entry)
                if os.path.isdir(path) and not os.path.islink(path):
                    pending.append(entry)
                else:
                    yield entry

    def _gone(self, path: str) -> bool:
        return bool(self.removed) and any(place in self.removed for place in paths.ancestors(path))


class ShellScope:
    """One shell: its folder, variables and functions."""

    def __init__(self, cwd: str, forecast: Forecast) -> None:
        self.cwd = cwd
        self.forecast = forecast
        self.pushed: list[str] = []
        self.variables = {"HOME": environment.home()}
        self.exported = {"HOME"}
        self.functions: dict[str, Node] = {}
        # ``ZSH``, and the options that change globs, by their names in Bash.
        self.options: frozenset[str] = frozenset()
        self.certain = True  # to be reached, if the commands before succeed

    def subshell(self) -> "ShellScope":
        self.forecast.spend(len(self.variables) // 100)
        copy = ShellScope(self.cwd, self.forecast)
        copy.pushed, copy.exported = self.pushed.copy(), self.exported.copy()
        copy.variables, copy.functions = self.variables.copy(), self.functions.copy()
        copy.certain, copy.options = self.certain, self.options
        return copy

    def branch(self) -> "ShellScope":
        """A copy of this scope, for commands that may not run."""
        copy = self.subshell()
        copy.certain = False
        return copy

    def new_shell(self, *, is_zsh: bool = False) -> "ShellScope":
        shell = ShellScope(self.cwd, self.forecast)
        if is_zsh:
            shell.options = ZSH_OPTIONS
        shell.variables = {name: self.value(name) for name in self.exported}
        shell.exported = self.exported.copy()
        return shell

    def join(self, branches: list["ShellScope"]) -> None:
        """Go on after one of ``branches`` ran, keeping only what they all agree on."""
        self.cwd = _agreed({branch.cwd for branch in branches})
        names = {name for branch in branches for name in branch.variables}
        self.variables = {name: _agreed({branch.value(name) for branch in branches}) for name in names}

    def value(self, name: str) -> str:
        return self.cwd if name == "PWD" else self.variables.get(name, UNKNOWN)

    def assign(self, name: str, value: str) -> None:
        self.variables[name] = value if len(value) <= bounds.WORD_CHARACTERS else UNKNOWN

    def export(self, name: str, value: str) -> None:
        self.assign(name, value)
        self.exported.add(name)

    def enter(self, folder: str) -> None:
        self.variables["OLDPWD"] = self.cwd
        self.cwd = (
            os.path.normpath(os.path.join(self.cwd, paths.native(folder))) if self.path(folder) else UNKNOWN
        )
        self.name(self.cwd)

    def worktree_root(self) -> str:
        """The root of the git worktree that the shell is in, or ``UNKNOWN``."""
        folders = paths.ancestors(self.cwd) if known(self.cwd) else ()
        return next((folder for folder in folders if os.path.exists(os.path.join(folder, ".git"))), UNKNOWN)

    def name(self, word: str) -> None:
        """Record the path that a word may name. A word of several lines is a message or code."""
        if "\n" not in word and (path := self.path(word)) and not is_device(path):
            self.forecast.paths[path] = None

    def path(self, word: str) -> str:
        """The absolute path that a word names, or nothing if that is unknown."""
        path = os.path.join(self.cwd, paths.native(word))
        if not word or not known(path) or "\0" in path or len(path) > bounds.WORD_CHARACTERS:
            return ""
        # ``link/..`` is the parent of the link's target, so that part is for the file system to resolve.
        head, dots, tail = f"{path}/".rpartition("/../")
        return os.path.normpath(f"{os.path.realpath(head + dots)}/{tail}" if dots else path)

    def write(self, word: str, kind: WriteKind, content: str | None = None, moved_to: str = "") -> None:
        """Record a write to a single file. The shell and its tools refuse to write over a folder."""
        path = self.path(word)
        if word and not path:
            self.forecast.give_up_on_writes()
        if path and not is_device(word) and not is_device(path) and not self.forecast.is_folder(path):
            content = content if content is not None and known(content) else None
            self.forecast.record(path, kind, content, self.path(moved_to))


def _agreed(values: set[str]) -> str:
    return values.pop() if len(values) == 1 else UNKNOWN


def is_device(path: str) -> bool:
    return path.startswith(("/dev/", "/proc/")) and not path.startswith("/dev/shm/")
