"""Narrowing the changes in one file to those from some instant on. No I/O."""

from collections.abc import Sequence

from dibs.ownlines.selection import Part
from dibs.worklog.blame.line_authors import Line, Word, creator, mode_changer
from dibs.worklog.storage.revisions import Revision


def since(part: Part, instant: float) -> Part:
    """The changes that were made after the instant."""
    blame, known = part.blame, part.blame.log.by_number()

    def is_recent(revisions: Sequence[Revision | None]) -> bool:
        return any(each and each.at >= instant for each in revisions)

    def has_changed(line: Line) -> bool:
        if blame.is_whole:  # its earlier versions are not at hand, so it goes back to HEAD or not at all
            return all(each.at >= instant for each in line.revisions)
        if isinstance(line, Word):
            return is_recent([known.get(line.added or line.removed) or next(iter(line.revisions), None)])
        removal = None if line.present else blame.history.origins[line.index].removal
        return is_recent(line.revisions) and (not removal or is_recent([known[removal.revision]]))

    return Part(
        blame,
        frozenset(line.index for line in blame.pieces if part.has(line) and has_changed(line)),
        part.path_change and is_recent([creator(blame.log.revisions)]),
        part.mode_change and is_recent([mode_changer(blame.log.revisions)]),
    )
