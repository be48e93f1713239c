"""Everything that hooks need to know about one shell command."""

import os
import re
from dataclasses import dataclass

from dibs.shell import glance
from dibs.shell.analysis import analyse
from dibs.shell.effects import Effect
from dibs.system import paths


@dataclass(frozen=True)
class Command:
    effects: tuple[Effect, ...] = ()  # the writes and git actions that can be foreseen, in order
    only_reads: bool = False  # it is certain to change no file
    detaches: bool = False  # it leaves a process running in the background
    programs: tuple[tuple[str, ...], ...] = ()  # the arguments of each program that it runs, name first
    paths: tuple[str, ...] = ()  # absolute; whatever its words may name, and the folders that it enters


def parse(text: str, cwd: str) -> Command:
    programs = tuple(tuple(part.split()) for part in re.split(r"[;&|\n()]+", text[:4000]) if part.strip())
    words = dict.fromkeys([*glance.path_words(text), *(word for argv in programs for word in argv[1:])])
    named = tuple(os.path.normpath(paths.absolute(word, cwd)) for word in words if "\0" not in word)
    if glance.only_reads(text):
        return Command((), True, False, programs, named)
    detaches = bool(re.search(r"(?<![&>|])&(?![&>])", text))
    return Command(tuple(analyse(text, cwd)), False, detaches, programs, named)
