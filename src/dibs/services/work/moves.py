"""A file that is moved takes the uncommitted work in it along, and so its authors."""

from dibs.git import status
from dibs.rules.authorship import ABSENT
from dibs.services.work import changes, contents
from dibs.services.work.tracking import Watcher


def carry_authorship(watcher: Watcher) -> None:
    """A move shows as one call removing a content from one file and putting it in another."""
    arrivals = {
        drift.after.content: drift
        for drift in watcher.drifts
        if drift.writer and drift.after.content != ABSENT
    }
    for at, source in enumerate(watcher.drifts):
        arrival = arrivals.get(source.before.content)
        if not (arrival and source.how == "remove" and source.before.changes):
            continue
        workspace, path = source.place
        moved = contents.of_id(workspace.state, source.before.content)
        committed = contents.of_bytes(status.contents(workspace.repo, "HEAD", [path])[path])
        uncommitted = changes.missing(workspace, source.before, moved, [committed])
        # After the mover's own change, to which every line is new, so that their lines stay theirs.
        combined = (*arrival.after.changes, *reversed(uncommitted))
        watcher.save(arrival.place, arrival.after._replace(changes=combined))
        watcher.drifts[at] = source._replace(how="move")
