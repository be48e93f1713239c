"""Putting to the guard the writes that replace a file with changes which their writer may not have seen."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from dibs.agents.actors import Life
from dibs.events import Write, WriteKind
from dibs.git.run import GitError
from dibs.guards.objection import Objection
from dibs.guards.overwrites import Overwrite, check_overwrites
from dibs.hooks.checks.refusals import Refusals
from dibs.hooks.context import Hook
from dibs.hooks.notices import reduced_protection
from dibs.system import paths
from dibs.textdiff import lines, three_way
from dibs.textdiff.content import Content
from dibs.worklog.blame import base_version
from dibs.worklog.blame.contents import Contents, lines_of
from dibs.worklog.overwrite import old_copies, own_changes
from dibs.worklog.overwrite.protection import may_be_outdated
from dibs.worklog.storage import refused_writes
from dibs.worklog.storage.refused_writes import RefusedWrite
from dibs.worklog.storage.revisions import Cause, FileLog
from dibs.worklog.storage.unlogged_reads import UnloggedRead
from dibs.workspace import Place


@dataclass(frozen=True)
class Suspect:
    """A whole file that is about to be written, and whose log has changes that the writer may not have seen."""

    place: Place
    write: Write
    log: FileLog
    read: UnloggedRead | None
    unseen: set[int]  # the numbers of revisions
    older: set[int]  # those that count only if they are uncommitted
    own: set[int]  # the writer's since its last read, if a commit may hold them; see ``own_changes``


def objection(
    hook: Hook, writer: Life, overwrites: Mapping[Place, Overwrite], written: str, refusals: Refusals
) -> Objection | None:
    """``written`` is the same for a call that is repeated. What is refused is kept for ``dibs merge``."""
    places = {place.path: place for place in overwrites}

    @cache
    def refused(path: str) -> RefusedWrite | None:
        return _for_merging(overwrites[places[path]], writer)

    def mergeable(path: str) -> str:
        write, place = refused(path), places[path]
        current = Contents(place.workspace).data(overwrites[place].log.content, path) if write else None
        if (
            not write
            or current is None
            or three_way.merge(*map(Content, (write.seen, current, write.proposed)), path=path).clashes
        ):
            return ""
        from_here = paths.relative(os.path.normpath(place.file), hook.workspace.cwd)
        return from_here if from_here and not from_here.startswith("-") else place.file

    found = check_overwrites(
        list(overwrites.values()), writer.actor.key, written, refusals, refusals.read, time.time(), mergeable
    )
    for path in found.paths if found else ():
        refused_writes.keep(places[path], writer.actor, refused(path))
    return found


def overwrites(hook: Hook, writer: Life, suspects: Sequence[Suspect]) -> dict[Place, Overwrite]:
    """Gather what the guard needs to know about each file."""
    found = {}
    for workspace in {each.place.workspace.repo: each.place.workspace for each in suspects}.values():
        here = [each for each in suspects if each.place.workspace.repo == workspace.repo]
        contents, uncommitted = Contents(workspace), {}
        with suppress(GitError):  # then all may be uncommitted
            uncommitted = base_version.uncommitted_revisions(
                contents, [each.log for each in here if each.older or each.own]
            )
        for each in here:
            unseen = each.unseen | (each.older & uncommitted.get(each.log.path, each.older))
            committed = each.own - uncommitted.get(each.log.path, each.own)
            if unseen or committed or may_be_outdated(each.log, writer, each.read):
                found[each.place] = _overwrite(hook, contents, writer, each, unseen, committed)
    return found


def _overwrite(
    hook: Hook, contents: Contents, writer: Life, suspect: Suspect, unseen: set[int], committed: set[int]
) -> Overwrite:
    """``committed`` has those of the writer's own revisions that HEAD holds."""
    write, log, read = suspect.write, suspect.log, suspect.read
    proposed: Sequence[str] | None = [] if write.kind == WriteKind.REMOVE else None
    if write.content is not None:
        data = write.content.encode("utf-8", "replace")
        proposed = lines_of(data)
    if contents.workspace.time_left() < 0:
        reduced_protection.report_out_of_time(hook)
        if may_be_outdated(log, writer, read):
            unseen = unseen | {max(each.number for each in log.revisions if each.cause == Cause.GIT)}
        return Overwrite(log, None, unseen, proposed)
    history, copy = old_copies.find(contents, log, writer, read)
    last_read = log.read_through(writer.actor.key)
    if committed and own_changes.are_forgotten(history, last_read, suspect.own, proposed or []):
        unseen = unseen | suspect.own
    return Overwrite(log, history, unseen, proposed, copy)


def _for_merging(overwrite: Overwrite, writer: Life) -> RefusedWrite | None:
    if not (unseen := overwrite.unseen_by(writer.actor.key)) or not overwrite.proposed:
        return None
    seen = unseen.as_seen()
    if any(map(lines.whole_content_id, [*seen[:1], *overwrite.proposed[:1]])):
        return None
    return RefusedWrite(lines.join(seen), lines.join(overwrite.proposed))
