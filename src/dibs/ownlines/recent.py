"""Narrowing own changes to those made after some instant, for ``dibs undo --since``. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dibs.ownlines.selection import IsOwn, Part
from dibs.worklog.blame import Line, creator, mode_changer
from dibs.worklog.line_history import Kind
from dibs.worklog.revisions import Revision
from dibs.worklog.uncommitted import FileBlame


def since(part: Part, instant: float, is_own: IsOwn, committed_at: float) -> Part:
    """Taking the result out leaves the own lines as they were then. ``committed_at`` is the file's last commit."""
    blame, known = part.blame, part.blame.log.by_number()

    def is_recent(revisions: Sequence[Revision | None]) -> bool:
        return any(each and each.at >= instant for each in revisions)

    def has_changed(line: Line) -> bool:
        if blame.is_whole:  # its earlier versions are not at hand, so it goes back to HEAD or not at all
            return all(each.at >= instant for each in line.revisions)
        removal = blame.history.origins[line.index].removal
        return is_recent(line.revisions) and (
            line.present or not removal or is_recent([known[removal.revision]])
        )

    earlier = [] if blame.is_whole else list(_replaced_since(blame, instant, is_own, committed_at))
    lines = {line.index for line in (*filter(has_changed, filter(part.has, blame.lines)), *earlier)}
    return Part(
        replace(blame, lines=sorted([*blame.lines, *earlier], key=lambda line: line.index)),
        frozenset(lines),
        part.path_change and is_recent([creator(blame.log.revisions)]),
        part.mode_change and is_recent([mode_changer(blame.log.revisions)]),
    )


def _replaced_since(blame: FileBlame, instant: float, is_own: IsOwn, committed_at: float) -> Iterator[Line]:
    """Own lines that were written before the instant and removed after it, as deletions that can be undone."""
    known, listed = blame.log.by_number(), {line.index for line in blame.lines}
    for origin, span in blame.history.runs:
        if origin.present or not origin.removal or origin.removal.kind != Kind.TEXT:
            continue
        removal = known[origin.removal.revision]
        writes = [
            known[each.revision]
            for each in (*origin.inherited, *origin.additions[:1])
            if each.kind == Kind.TEXT
        ]
        latest = max(writes, key=lambda each: each.number, default=None)
        if latest and latest.at < instant <= removal.at and removal.at >= committed_at:
            authors = (*blame.log.authors_of(latest), *blame.log.authors_of(removal))
            if all(map(is_own, authors)):
                yield from (
                    Line(blame.history.texts[at], at, True, False, (removal,))
                    for at in span
                    if at not in listed
                )
