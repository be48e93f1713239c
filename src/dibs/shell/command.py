"""Everything that hooks need to know about one shell command."""

import os
from dataclasses import dataclass

from dibs.events import Dialect
from dibs.shell.bash import analysis
from dibs.shell.effects import Effect
from dibs.shell.process_queries import Kill
from dibs.shell.programs import readers
from dibs.shell.reach import UNBOUNDED, Reach
from dibs.shell.ref_steps import RefStep


@dataclass(frozen=True)
class ParsedCommand:
    """What a command will do, as far as its text and the files on disk tell.

    ``programs`` has a wrapper and then the program that it runs, git without its global options, and an
    installed program by its bare name. ``scope.UNKNOWN`` stands for text that only the running shell will know.
    """

    effects: tuple[Effect, ...] = ()  # the writes and git actions that can be foreseen, in order
    only_reads: bool = False  # it is certain to change no file
    detaches: bool = False  # it leaves a process running in the background
    programs: tuple[tuple[str, ...], ...] = ()  # the arguments of each program that it runs, name first
    paths: tuple[str, ...] = ()  # absolute; whatever its words may name, and the folders that it enters
    ref_steps: tuple[RefStep, ...] = ()  # how it moves branches and makes commits, in order
    is_past_bounds: bool = False  # so it may do more than this says
    reach: Reach = UNBOUNDED  # what it may do besides its ``effects``
    kills: tuple[Kill, ...] = ()
    package_folders: tuple[str, ...] = ()  # from which a package manager or a script may remove packages
    scripts: tuple[tuple[str, str], ...] = ()  # the real path and the text of each script that it runs

    @property
    def excerpt(self) -> tuple[str, int] | None:
        """The file and the first line's number, if all that the command does is to print a range of lines."""
        return readers.excerpt(self.programs[0]) if self.only_reads and len(self.programs) == 1 else None


def parse(text: str, cwd: str, dialect: Dialect = Dialect.BASH) -> ParsedCommand:
    """Read a command that will start in the folder ``cwd``. Never raises, and is safe on several threads.

    A command that is past ``bounds`` has no known effects, and may write anything.
    """
    found = analysis.analyse(text, cwd, dialect)
    return ParsedCommand(
        tuple(found.effects),
        found.only_reads,
        found.detaches,
        tuple(found.programs),
        tuple(found.paths),
        tuple(found.ref_steps),
        found.is_past_bounds,
        found.reach(each for each in found.writes() if os.path.isdir(each.path)),
        tuple(found.kills),
        tuple(found.package_folders),
        tuple(found.scripts.items()),
    )
