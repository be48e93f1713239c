"""Finding the edits of a revision that only sort, join or divide imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dibs.textdiff import imports
from dibs.textdiff.edits import Edit
from dibs.textdiff.imports import Imported


@dataclass(frozen=True)
class Sorting:
    edits: frozenset[Edit] = frozenset()
    sources: Mapping[int, Sequence[int]] = field(
        default_factory=dict
    )  # by new line, the old ones with its names


def find(old: Sequence[str], new: Sequence[str], edits: Sequence[Edit]) -> Sorting:
    if not any(each.hunk.old for each in edits) or not any(each.hunk.new for each in edits):
        return Sorting()
    was, now = imports.by_line(old), imports.by_line(new)
    of_imports = [
        each
        for each in edits
        if not each.layout
        if all(at in was or not old[at].strip() for at in each.hunk.old)
        if all(at in now or not new[at].strip() for at in each.hunk.new)
    ]
    came_from = {name: at for each in of_imports for at in each.hunk.old for name in was.get(at, ())}
    written = {name for each in of_imports for name in _names(now, each.hunk.new)}
    found = frozenset(
        each
        for each in of_imports
        if _names(was, each.hunk.old) <= written and _names(now, each.hunk.new) <= came_from.keys()
        if _names(was, each.hunk.old) or _names(now, each.hunk.new)
    )
    return Sorting(
        found,
        {at: sorted({came_from[name] for name in now.get(at, ())}) for each in found for at in each.hunk.new},
    )


def _names(imported: Mapping[int, Imported], lines: range) -> Imported:
    return frozenset().union(*(imported.get(at, ()) for at in lines))
