"""Reading source files for their words and names."""

import re
from functools import lru_cache

from dibs.textdiff import lines
from dibs.textdiff.syntax import names
from dibs.textdiff.syntax.names import FileNames
from dibs.textdiff.syntax.references import ReadFile
from dibs.worklog.storage import disk
from dibs.workspace import Place, Workspace

_WORD = re.compile(r"[\w$]+")


@lru_cache(maxsize=32)
def names_of_text(path: str, text: str) -> FileNames | None:
    return names.find(path, text)


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text))


def reader(workspace: Workspace) -> ReadFile:
    """For the working files that say how modules are named."""

    def read(path: str) -> str | None:
        place = Place(workspace, path)
        data = disk.read(place, disk.look(place.file))
        return None if data is None else lines.decode(data)

    return read
