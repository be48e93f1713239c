"""Which agent made each new file, for as long as the file has a log: until a day after it is committed."""

from dibs.store import Snapshot
from dibs.worklog.blame import line_authors
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import ABSENT, Cause


def makers(view: Snapshot) -> dict[str, str]:
    """For each path that an agent has created in any worktree, that agent's key."""
    made = (
        (log.path, line_authors.creator(log.revisions))
        for log in logs.everywhere(view)
        if log.content != ABSENT
    )
    return {
        path: revision.authors[0]
        for path, revision in made
        if revision and len(revision.authors) == 1 and revision.cause in (Cause.TOOL, Cause.COMMAND)
    }
