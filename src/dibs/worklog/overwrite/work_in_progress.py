"""Work in progress: a live neighbour's uncommitted lines, which may well fail a test until they are finished."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dibs.agents import actors
from dibs.agents.actors import Life
from dibs.agents.identity import Actor
from dibs.git import blobs, operations
from dibs.worklog.blame import base_version, checkpoints
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.blame.line_history import Kind
from dibs.worklog.overwrite import deletions, losses, reverts
from dibs.worklog.overwrite.losses import UndoneWork
from dibs.worklog.overwrite.protection import Roster, may_commit
from dibs.worklog.overwrite.unseen import Unseen
from dibs.worklog.storage import logs
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import Cause, FileLog, Revision
from dibs.workspace import Place, Workspace


def neighbours_in(roster: Roster, log: FileLog, reader: Life) -> dict[int, list[Actor]]:
    """By revision, the live actors whose work it is or may be, other than the reader and its parent."""

    def neighbours(revision: Revision) -> list[Actor]:
        owners = map(roster.owner, roster.authors(log, revision))
        return [each.actor for each in owners if not may_commit(reader, replace(each, unsure=False))]

    written = (each for each in log.revisions if each.cause in (Cause.TOOL, Cause.COMMAND))
    return {revision.number: found for revision in written if (found := neighbours(revision))}


def can_be_found(workspace: Workspace) -> bool:
    """Whether to look for work in progress. During a merge or a rebase, committed lines differ from HEAD too."""
    return workspace.time_left() > 0 and not operations.in_progress(workspace.repo)


def against_head(contents: Contents, log: FileLog) -> list[Line]:
    """The lines of the file and of its version in HEAD."""
    blob = blobs.listed(contents.workspace.repo, "HEAD", [log.path])[log.path]
    return base_version.compare(contents, log, contents.of_blob_in(log, blob.id))[1]


def taken_out(workspace: Workspace, recorded: Sequence[Recorded]) -> Iterator[UndoneWork]:
    """The work in progress whose words an actor has deleted. It has seen or named them, so no guard objects.

    After its own or its parent's command has failed, it may take those lines for a bug. Then rewording counts too.
    """
    view, contents = workspace.local.snapshot(), Contents(workspace)
    for each in recorded:
        life = actors.life_of(view, each.explanation.authors[0])
        if not life or is_generated(each.place):
            continue
        neighbours, known = neighbours_in(Roster(view), each.before, life), each.before.by_number()
        if not neighbours or not can_be_found(workspace):
            continue
        parent = actors.life_of(view, replace(life.actor, subagent=""))
        failed_at = max(life.failed_at, parent.failed_at if parent else 0.0)
        as_a_fix = any(known[number].at <= failed_at for number in neighbours)
        if touched := (_touched if as_a_fix else _deleted)(contents, each, set(neighbours)):
            touched &= base_version.revisions_behind(against_head(contents, each.before))
            authors = {actor.key: actor for number in sorted(touched) for actor in neighbours[number]}
            yield from (
                UndoneWork(each, one, in_progress=True, as_a_fix=as_a_fix) for one in authors.values()
            )


def missing_since(place: Place, before: FileLog, writer: Actor) -> list[Actor]:
    """The live actors, but for the writer, some of whose uncommitted changes in ``before`` the file lacks now."""
    view, contents = place.workspace.local.snapshot(), Contents(place.workspace)
    after, neighbours = logs.load(view, place), neighbours_in(Roster(view), before, Life(writer))
    if not after or not neighbours:
        return []
    history = checkpoints.history_of(before, contents)
    new = contents.lines_or_whole(after.content, place.path)
    uncommitted = base_version.revisions_behind(against_head(contents, before)) & neighbours.keys()
    footprints = Unseen(before, history, "", uncommitted).footprints()
    undone = reverts.undone(history, footprints, new, place.path)
    return list(dict.fromkeys(actor for change in undone for actor in neighbours[change.revision]))


def _deleted(contents: Contents, recorded: Recorded, revisions: set[int]) -> set[int]:
    """Those of the revisions whose words the new one has deleted, and not just reworded or moved."""
    log = recorded.before
    old, new = (contents.lines_or_whole(each.content, log.path) for each in (log, recorded.after))
    if not (by_line := deletions.by_line(old, new)):
        return set()
    history = checkpoints.history_of(log, contents)
    deleted = {at: by_line[number] for number, at in enumerate(history.positions) if number in by_line}

    def words_at(indexes: Sequence[int]) -> Counter[str]:
        return deletions.words_in(history.texts[at] for at in indexes)

    found = set()
    for change, footprint in Unseen(log, history, "", revisions).footprints().items():
        if hit := [at for at in footprint.remaining if at in deleted]:
            own = words_at(footprint.added) - words_at(footprint.removed)
            if any(own.keys() & deleted[at] or words_at([at]).total() == len(deleted[at]) for at in hit):
                found.add(change.revision)
    return found


def _touched(contents: Contents, recorded: Recorded, revisions: set[int]) -> set[int]:
    """Those of the revisions that the new one has undone, or whose lines it has changed by more than layout."""
    log, history = recorded.before, checkpoints.history_of(recorded.before, contents)
    new = contents.lines_or_whole(recorded.after.content, log.path)
    if not recorded.explanation.target and losses.is_only_reordered(history.lines, new):
        return set()
    footprints = Unseen(log, history, "", revisions).footprints()
    changes = set(reverts.undone(history, footprints, new, log.path))
    for origin, _ in checkpoints.history_of(recorded.after, contents).runs:
        removal = origin.removal
        if removal and (removal.revision, removal.kind) == (recorded.after.last.number, Kind.TEXT):
            changes.update(each for each in (*origin.additions, *origin.inherited) if each.kind == Kind.TEXT)
    return revisions & {change.revision for change in changes}
