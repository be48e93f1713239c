"""``dibs undo``: taking one actor's uncommitted lines out of the checkout, and leaving everyone else's."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dibs import journal
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.git import conversion, index, operations
from dibs.git.status import committed_since
from dibs.ownlines import owners, patches, refusals, reversal, selection
from dibs.ownlines.commit import shared_index
from dibs.ownlines.patches import Patch
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Contents, Part
from dibs.ownlines.work import Scope, Work, gather, merged
from dibs.store.records import Json
from dibs.text import count, listing
from dibs.textdiff.content import Content
from dibs.worklog.storage.revisions import PERSON, Cause, shown
from dibs.worklog.uncommitted import note_undo
from dibs.worklog.writer import rewriting
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Plan:
    work: Work
    staying: Sequence[Part]  # the other changes of each file
    before: Contents  # the files as they are
    after: Contents
    patch: Patch  # the lines that go, as the change that once brought them


@dataclass(frozen=True)
class Undone:
    paths: Sequence[str] = ()
    authors: Sequence[str] = ()
    versions: Sequence[str] = ()  # that keep what was replaced
    brought_back: Sequence[str] = ()  # files that the authors had deleted or renamed
    patch: str = ""

    @property
    def reversal(self) -> str:
        """The command that puts the files back as they were."""
        steps = [["dibs", "restore", *self.versions], ["rm", "--", *self.brought_back]]
        return " && ".join(shlex.join(step) for step in steps if step[2:])

    def to_json(self) -> Json:
        return {**vars(self), "reverse": self.reversal}

    def describe(self) -> str:
        where = " in the checkout's root" if self.brought_back else ""
        return (
            f"Undid the lines of {listing(self.authors)} in {count(len(self.paths), 'file')}: {listing(self.paths)}.\n"
            f"To reverse this, run{where}: {self.reversal}"
        )


def plan(workspace: Workspace, caller: Actor, scope: Scope) -> Plan:
    """What an undo would do. Raises ``Refused`` for lines that are entangled, or not the caller's to undo."""
    work = gather(workspace, caller, scope)
    # What a merge has brought is staged, and counts as the lines of whoever ran it.
    if any(work.status.by_path[path].staged for part in work.parts for path in part.paths):
        operations.require_none_in_progress(workspace.repo, "undo")
    if not owners.is_person(caller):
        _require_entitled(caller, work)
    if work.tangles:
        raise refusals.entangled(work, "Nothing was undone")
    before = merged(
        [{**dict.fromkeys(part.paths), part.blame.path: part.blame.current} for part in work.parts]
    )
    staying = _staying(workspace, work, scope.since)
    after = merged([part.contents() for part in staying])
    after = {path: content for path, content in after.items() if content != before[path]}
    if not after:
        raise DibsError(f"nothing to undo: {work.why_empty()}")
    before = {path: before[path] for path in after}
    if not owners.is_person(caller):
        refusals.require_unclaimed(workspace, [caller], list(after), "Nothing was undone")
    return Plan(work, staying, before, after, patches.against(workspace.repo, work.head, before, after))


def undo(workspace: Workspace, caller: Actor, planned: Plan) -> Undone:
    work = planned.work
    shared_index.await_unlocked(workspace.repo)
    with rewriting(workspace, caller, list(planned.after)) as files:
        found = {path: files.read(path) for path in planned.before}
        if changed := [path for path, was in planned.before.items() if _data(found[path]) != _data(was)]:
            raise DibsError(
                f"{listing(changed)} changed just now, so nothing was undone; run the command again"
            )
        versions = [files.replaced(path) for path, content in planned.before.items() if content]
        after = {
            path: _with_mode_on_disk(each, planned.before[path], found[path])
            for path, each in planned.after.items()
        }
        files.write_all(after, Cause.GIT)
        for rest in planned.staying:
            note_undo(workspace, rest.blame, rest.committed_path, rest.has)
    _unstage(workspace, work)
    brought_back = [path for path, content in planned.before.items() if content is None]
    names = [owners.name_of(author) for author in work.authors]
    done = Undone(list(planned.after), names, versions, brought_back, planned.patch.text)
    journal.record(workspace, "undo", caller, paths=list(done.paths)[:100], of=names)
    work.tell_authors(
        workspace,
        caller,
        lambda paths: (
            f"undid your uncommitted lines in {listing(paths)}. Read those files again before you edit "
            "them, and do not redo that work unless your user asks. `dibs history PATH` lists what was there."
        ),
    )
    return done


def _staying(workspace: Workspace, work: Work, since: float) -> list[Part]:
    times = [each.at for part in work.parts for each in part.blame.log.revisions if each.authors]
    committed_at = committed_since(workspace.repo, "HEAD", min(times)) if times else {}
    return [
        reversal.with_overwritten(
            part, since, committed_at.get(part.paths[0], 0), work.is_own, work.roll.has_lines
        ).rest()
        for part in work.parts
    ]


def _require_entitled(caller: Actor, work: Work) -> None:
    own = work.roll.own_of([caller])
    for author in (author for author in work.authors if not own(author)):
        if author.key == PERSON.key:
            raise Refused("Nothing was undone: those lines are the person's. Ask your user to undo them.")
        if work.roll.is_live(author) or work.roll.has_live_heir(author):
            raise Refused(
                f"Nothing was undone: {shown(author)} is still at work, and only it or a person may undo its lines. "
                f"Ask it with `dibs note --to {shlex.quote(owners.name_of(author))} MESSAGE`."
            )


def _unstage(workspace: Workspace, work: Work) -> None:
    """Lines that stayed staged would come back with the next plain commit."""
    repo, tree = workspace.repo, index.tree_of(workspace.repo, work.head)
    staged = shared_index.staged(repo, work.head)
    contents: Contents = {}
    for part in work.parts:
        if entries := {path: staged[path].new for path in part.paths if path in staged}:
            contents |= _staged_without(
                part, {path: conversion.content_of(repo, path, each) for path, each in entries.items()}
            )
    shared_index.put(repo, tree, conversion.store(repo, tree, contents))


def _staged_without(part: Part, staged: Mapping[str, Content | None]) -> Contents:
    path, version = next(((path, each) for path, each in staged.items() if each), (part.paths[0], None))
    if version is None and not part.path_change:
        return {}
    rest = selection.changed(version, part.blame, lambda had: had - part) if version else part.blame.base
    return {**dict.fromkeys(staged), part.paths[0] if part.path_change else path: rest}


def _data(content: Content | None) -> bytes | None:
    return content.data if content else None


def _with_mode_on_disk(
    after: Content | None, before: Content | None, found: Content | None
) -> Content | None:
    """A plan has git's modes, which are not the disk's where ``core.fileMode`` or ``core.symlinks`` is off."""
    return (
        replace(after, mode=found.mode) if after and before and found and after.mode == before.mode else after
    )
