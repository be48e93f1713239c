"""Which files a command may write, beyond those that its text declares. This decides authorship, never a refusal."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import translate
from functools import lru_cache
from itertools import chain

EVERY_FILE = "*"
_MOST = 200  # patterns of one kind; the record of a call is read by everyone's hooks


@dataclass(frozen=True)
class Reach:
    """Each pattern is matched against a file's real path, and its ``*`` crosses folders."""

    may_write: tuple[str, ...] = ()  # nothing says that it will
    named: tuple[str, ...] = ()  # by a program that can write, or by the script that this runs
    writes: tuple[str, ...] = ()  # at any time while it runs, as with lockfiles and snapshots
    formats: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()  # a linter rewords or removes lines there
    creates: tuple[str, ...] = ()  # like ``named``, but only for a file that is new
    waits: bool = False  # one of its steps only takes time, as the tests do
    git_runs: tuple[tuple[str, ...], ...] = ()  # each git subcommand that it runs, with the arguments

    @property
    def is_unbounded(self) -> bool:
        """Whether it runs a program that may do anything, which includes running git."""
        return EVERY_FILE in self.may_write

    def includes(self, file: str) -> bool:
        kinds = (self.may_write, self.named, self.writes, self.formats, self.fixes)
        return any(matches(patterns, file) for patterns in kinds)

    def runs_git(self, *subcommands: str) -> bool:
        return any(run[0] in subcommands for run in self.git_runs)


UNBOUNDED = Reach(may_write=(EVERY_FILE,))


def combined(parts: Iterable[Reach]) -> Reach:
    """The reach of all these steps together. Past the limit on patterns, it may write any file."""
    parts = list(parts)
    kinds = ("may_write", "named", "writes", "formats", "fixes", "creates")
    found = [tuple(dict.fromkeys(chain(*(getattr(each, kind) for each in parts)))) for kind in kinds]
    if any(len(patterns) > _MOST for patterns in found[:-1]):
        found[0] = (EVERY_FILE,)
    may_write, named, writes, formats, fixes, creates = (patterns[:_MOST] for patterns in found)
    git_runs = tuple(dict.fromkeys(run for each in parts for run in each.git_runs))[:_MOST]
    return Reach(
        may_write, named, writes, formats, fixes, creates, any(each.waits for each in parts), git_runs
    )


def literal(path: str) -> str:
    """The pattern that matches just this path."""
    return re.sub(r"[*?[]", r"[\g<0>]", path.replace("\\", "/"))


def matches(patterns: tuple[str, ...], file: str) -> bool:
    return bool(patterns and _compiled(patterns).match(file.replace("\\", "/")))


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))
