"""The files that the setting ``generated`` covers. They are attributed whole, and raise no refusal."""

from functools import lru_cache

from dibs.globs import glob
from dibs.workspace import Place

_covers = lru_cache(maxsize=1024)(glob.covers)


def is_generated(place: Place) -> bool:
    return _covers(place.workspace.settings.generated, place.path)
