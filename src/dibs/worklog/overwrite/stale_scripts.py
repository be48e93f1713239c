"""Whether a command has written a file from a copy that is older than git's last change to it."""

from dibs.agents import actors
from dibs.worklog.blame.contents import Contents
from dibs.worklog.overwrite import deletions, old_copies, reverts
from dibs.worklog.overwrite.git_changes import GitChanges
from dibs.worklog.overwrite.protection import may_be_outdated
from dibs.worklog.storage import unlogged_reads
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import Cause


def reverts_git(recorded: Recorded) -> bool:
    """Whether a revision by one agent's command deletes what git had brought, or brings back what git had deleted."""
    workspace, log, author = recorded.place.workspace, recorded.before, recorded.explanation.authors[0]
    if recorded.explanation.cause != Cause.COMMAND or recorded.wipes or workspace.time_left() < 0:
        return False
    view, contents = workspace.local.snapshot(), Contents(workspace)
    life, read = actors.life_of(view, author), unlogged_reads.load(view, author, recorded.place)
    if not life or not may_be_outdated(log, life, read) or is_generated(recorded.place):
        return False
    history, copy = old_copies.find(contents, log, life, read)
    new = contents.lines_or_whole(recorded.after.content, log.path)
    if (
        not copy
        or not copy.was_read
        or not (changes := GitChanges(log, history, author.key, copy)).is_source_of(new)
    ):
        return False
    deleted = {history.positions[at] for at in deletions.by_line(history.lines, new)}
    undone = reverts.undone(history, changes.footprints(new, ()), new, log.path)
    return any(at in deleted or not history.present[at] for lost in undone.values() for at in lost)
