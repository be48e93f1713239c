"""A file as it would be if some revisions had never been made. No I/O.

Blame compares with HEAD, and may pair an added line with an equal one that someone else deleted. The line history
does not, so where it can be replayed it gives the file back exactly, to the last blank line.
"""

from collections.abc import Collection
from dataclasses import replace

from dibs.ownlines.selection import Part
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.storage.revisions import Cause


def without(own: Part, going: Collection[int]) -> Part | None:
    """The changes of these revisions, none of which may be committed.

    None if git or an undo has been at the file since, or someone has removed their lines or typed them again,
    or has written among them.
    """
    blame, history = own.blame, own.blame.history
    later = [each for each in blame.log.revisions if each.number >= min(going)]
    if any(each.cause == Cause.GIT for each in later) or any(each.undone for each in blame.log.revisions):
        return None
    in_passages = (each for line in blame.lines if line.passage for each in line.revisions)
    if any(each.number > min(going) and each.number not in going for each in in_passages):
        return None
    before: list[bool] = []
    written_since: set[str] = set()
    for origin, span in history.runs:
        goes = [change.revision in going for change in origin.changes]
        if goes != sorted(goes):
            return None
        before += [goes.count(False) % 2 == 1] * len(span)
        if origin.present and not goes[-1] and origin.changes[-1].revision > min(going):
            written_since.update(history.texts[span.start : span.stop])
    sides = enumerate(zip(history.texts, before, history.present, strict=True))
    lines = [Line(text, at, was, present) for at, (text, was, present) in sides if was or present]
    returning = (line.text for line in lines if not line.present)
    if any(text in written_since and text.strip() for text in returning):
        return None
    changed = frozenset(line.index for line in lines if line.changed)
    return replace(own, blame=replace(blame, lines=lines), lines=changed)
