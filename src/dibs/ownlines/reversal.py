"""What an undo reverses in one file: own changes from some instant on, and what they had overwritten. No I/O."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from dibs.agents.identity import Actor
from dibs.ownlines.selection import IsOwn, Part
from dibs.worklog.blame.line_authors import Line, creator, mode_changer
from dibs.worklog.blame.line_history import Kind
from dibs.worklog.storage import objects
from dibs.worklog.storage.revisions import Revision
from dibs.worklog.uncommitted import FileBlame


def since(part: Part, instant: float) -> Part:
    """The changes that were made after the instant."""
    blame, known = part.blame, part.blame.log.by_number()

    def is_recent(revisions: Sequence[Revision | None]) -> bool:
        return any(each and each.at >= instant for each in revisions)

    def has_changed(line: Line) -> bool:
        if blame.is_whole:  # its earlier versions are not at hand, so it goes back to HEAD or not at all
            return all(each.at >= instant for each in line.revisions)
        removal = None if line.present else blame.history.origins[line.index].removal
        return is_recent(line.revisions) and (not removal or is_recent([known[removal.revision]]))

    return Part(
        blame,
        frozenset(line.index for line in blame.lines if part.has(line) and has_changed(line)),
        part.path_change and is_recent([creator(blame.log.revisions)]),
        part.mode_change and is_recent([mode_changer(blame.log.revisions)]),
    )


def with_overwritten(
    part: Part, instant: float, committed_at: float, is_own: IsOwn, has_lines: Callable[[Actor], bool]
) -> Part:
    """Count as deletions, to be undone too, the uncommitted lines that the owner has removed since the instant.

    Those are its own from before the instant, and those of others who still have uncommitted lines. Anyone
    else's work has been undone or finished meanwhile.
    """
    blame = part.blame

    def comes_back(written: Revision, removed: Revision) -> bool:
        writers, removers = (blame.log.authors_of(each) for each in (written, removed))
        is_wanted = written.at < instant if any(map(is_own, writers)) else any(map(has_lines, writers))
        return is_wanted and removed.at >= instant and all(map(is_own, removers))

    lines = [] if blame.is_whole else list(_overwritten(blame, committed_at, comes_back))
    widened = replace(blame, lines=sorted([*blame.lines, *lines], key=lambda line: line.index))
    return replace(part, blame=widened, lines=part.lines | {line.index for line in lines})


def _overwritten(
    blame: FileBlame, committed_at: float, is_wanted: Callable[[Revision, Revision], bool]
) -> Iterator[Line]:
    """Lines that neither HEAD nor the file has, and that were removed after the file's last commit."""
    known, listed = blame.log.by_number(), {line.index for line in blame.lines}
    base = objects.content_id(blame.base.data) if blame.base else ""
    last_clean = max((each.number for each in known.values() if each.content == base), default=0)
    # Git's times are cut to whole seconds, and a partial commit leaves no clean revision to go by.
    committed_at += bool(blame.history.committed)
    for origin, span in blame.history.runs:
        if origin.present or not origin.removal or origin.removal.kind != Kind.TEXT:
            continue
        removed = known[origin.removal.revision]
        writes = [
            each.revision for each in (*origin.inherited, *origin.additions[:1]) if each.kind == Kind.TEXT
        ]
        is_uncommitted = removed.number > last_clean and removed.at >= committed_at
        if writes and is_uncommitted and is_wanted(known[max(writes)], removed):
            yield from (
                Line(blame.history.texts[at], at, True, False, (removed,)) for at in span if at not in listed
            )
