"""An applied branch's changes that git has taken out of a file, as ``git restore`` and ``git stash`` do.

Nobody meant to take them off the branch, so they are no one's own lines, and ``dibs switch`` puts them back.
"""

from dataclasses import replace

from dibs.applied.record import Applied
from dibs.git import conversion
from dibs.ownlines import selection
from dibs.ownlines.selection import Part
from dibs.textdiff.content import Content
from dibs.worklog.blame.line_authors import Line, Word
from dibs.worklog.blame.line_history import UNDONE, Kind
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.uncommitted import FileBlame

_UNWRITTEN = (Cause.GIT, Cause.FOUND)


def find(checkout: TrackedCheckout, applied: Applied, blame: FileBlame) -> Part:
    """The differences from the applied version that git has caused. In a file with no log, that is all of them."""
    version = next((each for each in applied.versions if each.path == blame.path), None)
    has_log = blame.path in checkout.logs
    if not version or (has_log and all(each.cause not in _UNWRITTEN for each in blame.log.revisions)):
        return Part(blame)
    in_head = conversion.content_of(checkout.workspace.repo, blame.path, version.old)
    if blame.current == in_head and (not has_log or blame.log.last.cause in _UNWRITTEN):
        return selection.everything(blame)
    like_head = selection.found_in(blame, in_head or Content(b""))
    lines = (each for each in blame.pieces if _was_moved_by_git(blame, each))
    return replace(
        like_head,
        lines=like_head.lines & {line.index for line in lines},
        path_change=False,
        mode_change=False,
    )


def left_out(checkout: TrackedCheckout, applied: Applied, part: Part) -> Part:
    return part - find(checkout, applied, part.blame) if part and part.blame.path in applied.files else part


def _was_moved_by_git(blame: FileBlame, piece: Line) -> bool:
    """Whether git added or removed this line or word. An author's deletion stays theirs after a stash and a pop."""
    if isinstance(piece, Word):
        return not piece.added and not piece.removed
    origin = blame.history.origins[piece.index]
    if not origin.changes:
        return True
    last = origin.changes[-1]
    return last.kind == Kind.GIT and (origin.present or not origin.removal or last.hunk == UNDONE)
