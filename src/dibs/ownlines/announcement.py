"""What ``dibs commit`` tells dibs's own commit hook, which cannot find it out from a private tree."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.store import records
from dibs.system import files

_VARIABLE = "DIBS_COMMIT"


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


def announced(env: Mapping[str, str]) -> Announcement | None:
    return records.load(Announcement, files.read_record(env[_VARIABLE])) if env.get(_VARIABLE) else None
