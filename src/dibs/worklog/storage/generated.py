"""The files that the setting ``generated`` covers. Any agent may write over them."""

from functools import lru_cache

from dibs.globs import glob
from dibs.workspace import Place
from dibs.workspace.settings import LOCKFILES

_covers = lru_cache(maxsize=1024)(glob.covers)


def is_generated(place: Place) -> bool:
    return _covers(place.workspace.settings.generated, place.path)


def is_lockfile(place: Place) -> bool:
    return is_generated(place) and _covers(LOCKFILES, place.path)
