"""The hook's first look at the claims: which might matter, without decoding or parsing any."""

from collections.abc import Sequence

from dibs.globs import glob
from dibs.store import LEASES, Snapshot
from dibs.system.paths import Fold


def likely_leases(view: Snapshot, paths: Sequence[str], fold: Fold) -> set[str]:
    """The keys of all that cover one of the paths, and perhaps of a few more."""
    folded = [fold(path) for path in paths]
    start = _common_start(folded)
    return {
        key
        for key, stored in view.all(LEASES).items()
        if type(patterns := stored.get("patterns")) is list
        for pattern in patterns
        if type(pattern) is str
        and glob.could_meet(spelled := fold(pattern), start)
        and any(glob.could_match(spelled, path) for path in folded)
    }


def _common_start(texts: Sequence[str]) -> str:
    first, last = min(texts, default=""), max(texts, default="")
    while not last.startswith(first):
        first = first[:-1]
    return first
