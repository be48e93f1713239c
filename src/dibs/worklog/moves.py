"""A file that is moved takes the uncommitted work in it along, and so its authors."""

import os
from collections.abc import Iterable
from dataclasses import replace

from dibs.git import status
from dibs.worklog import changes, contents, history
from dibs.worklog.authorship import ABSENT
from dibs.worklog.content import mostly_same_words
from dibs.worklog.tracking import Drift, Watcher
from dibs.workspace import by_worktree

_COMPARED = 20


def carry_authorship(watcher: Watcher) -> None:
    """A move shows as one call removing a content from one file and putting it in another."""
    written = (drift for drift in watcher.drifts if drift.writer and drift.after.content != ABSENT)
    arrivals = {drift.after.content: drift for drift in written}
    sources = {at: each for at, each in enumerate(watcher.drifts) if each.may_move_work}
    in_head = {
        workspace.repo: status.contents(workspace.repo, "HEAD", paths)
        for workspace, paths in by_worktree(source.place for source in sources.values() if arrivals)
    }
    for at, source in sources.items():
        if source.how == "edit":  # a patch names the destination next
            arrival = next(
                (each for each in watcher.drifts[at + 1 : at + 2] if each in arrivals.values()), None
            )
        else:
            arrival = arrivals.get(source.before.content) or _edited_on_the_way(source, arrivals.values())
        if arrival is None:
            continue
        workspace, path = source.place.workspace, source.place.path
        moved = contents.of_id(workspace.state, source.before.content)
        committed = contents.of_bytes(in_head[workspace.repo][path])
        uncommitted = changes.missing(workspace, source.before, moved, [committed])
        # After the mover's own change, to which every line is new, so that their lines stay theirs.
        combined = (*arrival.after.changes, *reversed(uncommitted))
        watcher.save(arrival.place, replace(arrival.after, changes=combined))
        watcher.drifts[at] = replace(source, how="move")


def _edited_on_the_way(source: Drift, arrivals: Iterable[Drift]) -> Drift | None:
    """A new file that is much like the removed one, preferring those of the same name."""
    state, name = source.place.workspace.state, os.path.basename(source.place.path)
    new = (drift for drift in arrivals if drift.before.content == ABSENT)
    data = history.read(state, source.before.content) or b""
    for drift in sorted(new, key=lambda each: os.path.basename(each.place.path) != name)[:_COMPARED]:
        if data and mostly_same_words(data, history.read(state, drift.after.content) or b""):
            return drift
    return None
