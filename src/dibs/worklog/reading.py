"""Noting which of other actors' changes a read, a search or a command's output has shown."""

import os

from dibs.shell.command import parse
from dibs.shell.mentions import Mentions
from dibs.text import without_colours
from dibs.worklog import guard, tracking
from dibs.worklog.authorship import ABSENT, ALL_FACTS, Life, Tracked
from dibs.workspace import Place, Workspace


def note_read(workspace: Workspace, reader: Life, place: Place, shown: str | None) -> None:
    """The actor was shown this text of a file, or with None all of it."""
    tracked = tracking.load(workspace.local.snapshot(), place)
    if tracked:
        _note_shown(workspace, reader, [(place, tracked)], shown)


def note_output(workspace: Workspace, reader: Life, folder: str, command: str, output: str) -> None:
    """The output of a command that ran in ``folder`` counts as a read of each file that either of them names."""
    if (plain := without_colours(output)) != output:  # the codes may be the program's, or the file's own
        output += f"\n{plain}"
    mentions = Mentions(parse(command, folder), output, folder)
    named = [
        each
        for each in tracking.authored(workspace.local.snapshot(), lambda _, path: mentions.may_have(path))
        if any(change.author.key != reader.actor.key for change in each.changes)
        and os.path.normpath(os.path.join(each.worktree, each.path)) in mentions
    ]
    worktrees = {root: workspace.at_root(root) for root in {each.worktree for each in named}}
    read = [(Place(there, each.path), each) for each in named if (there := worktrees[each.worktree])]
    _note_shown(workspace, reader, read, output)


def _note_shown(
    workspace: Workspace, reader: Life, read: list[tuple[Place, Tracked]], shown: str | None
) -> None:
    view, actor = workspace.local.snapshot(), reader.actor
    pending = [
        (place, tracked, unseen)
        for place, tracked in read
        if (unseen := guard.to_be_seen(view, tracked, reader))
    ]
    if not pending:
        return
    from dibs.worklog import contents
    from dibs.worklog.facts import seen_in

    # Worked out before taking the lock, which others need for their edits.
    text = None if shown is None else contents.of_text(shown)
    masks: dict[tuple[Place, str, str], int] = {}
    for place, tracked, unseen in pending:
        current = contents.of_id(workspace.state, tracked.content)
        if tracked.content == ABSENT and shown is not None:
            continue
        for change, facts in contents.own_facts(workspace.state, tracked, unseen, current):
            mask = seen_in(facts, current, text) | change.seen_by(actor)
            in_full = all(mask >> bit & 1 for bit in facts)
            masks[place, change.before, change.after] = ALL_FACTS if in_full else mask
    with tracking.watching(workspace) as watcher:
        for place, *_ in pending:
            if latest := tracking.load(watcher.transaction, place):
                marks = {
                    each: each.shown_to(actor, masks.get((place, each.before, each.after), 0))
                    for each in latest.changes
                }
                if (updated := latest.marked(marks)) != latest:
                    watcher.save(place, updated)
