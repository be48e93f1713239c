"""What ``dibs commit`` tells dibs's own commit hook, which cannot find it out from a private tree.

The hook's refusal comes back the same way, since git's exit code does not say which hook has failed.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.store import records
from dibs.system import files

_VARIABLE = "DIBS_COMMIT"
_REFUSAL = "refusal.json"


@dataclass(frozen=True)
class Announcement:
    checkout: str = ""
    actors: tuple[Actor, ...] = ()  # the committer, then the authors of the lines
    paths: tuple[str, ...] = ()

    def save(self, folder: str) -> dict[str, str]:
        """Returns the variables by which the hook finds it."""
        file = os.path.join(folder, "announcement.json")
        files.write_record(file, records.dump(self))
        return {_VARIABLE: file}


@dataclass(frozen=True)
class Refusal:
    """The hook's refusal of a commit that touches claimed files."""

    text: str = ""
    held: tuple[str, ...] = ()  # those files


def announced(env: Mapping[str, str]) -> Announcement | None:
    return records.load(Announcement, files.read_record(env[_VARIABLE])) if env.get(_VARIABLE) else None


def refuse(env: Mapping[str, str], text: str, held: Sequence[str]) -> None:
    """Leave the hook's refusal beside the announcement."""
    with suppress(OSError):  # the commit is refused all the same
        file = os.path.join(os.path.dirname(env[_VARIABLE]), _REFUSAL)
        files.write_record(file, records.dump(Refusal(text, tuple(held))))


def refusal_in(folder: str) -> Refusal | None:
    return records.load(Refusal, files.read_record(os.path.join(folder, _REFUSAL)))
