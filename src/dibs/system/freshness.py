"""Whether something that was derived from files is still fresh. Every cache of that kind is keyed by ``version``."""

import os
import time
from collections.abc import Hashable

from dibs.system import files

Version = tuple[Hashable, ...]


def version(*paths: str) -> Version:
    """A key for these files' contents and these folders' listings. Two are equal only if none has changed.

    A missing path has a version too. One that cannot be looked at, or that changed so lately that it could change
    again unnoticed, gets a random value, which nothing equals. A version's ``repr`` may be stored in its place.
    """
    now = time.time()
    found: list[Hashable] = []
    for path in paths:
        try:
            stat = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            found.append(None)
        except OSError:
            found.append(os.urandom(8))
        else:
            found.append(tuple(files.signature(stat)) if files.settled(stat, now) else os.urandom(8))
    return tuple(found)
