"""Carrying out an undo, in the files and the index, and saying what it did."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from dibs import journal
from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blob, Difference
from dibs.ownlines import owners, selection
from dibs.ownlines.selection import Contents, IsOwn, Part
from dibs.ownlines.undo import needed_lines
from dibs.ownlines.undo.planning import UndoPlan, describe_left_out
from dibs.store.records import Json
from dibs.text import count, listing, shell_word
from dibs.textdiff.content import Content
from dibs.worklog import writer
from dibs.worklog.record import retyping
from dibs.worklog.storage import logs
from dibs.worklog.uncommitted import FileBlame, note_undo
from dibs.worklog.writer import Job
from dibs.workspace import Place, Workspace


@dataclass(frozen=True)
class Undone:
    paths: Sequence[str] = ()
    authors: Sequence[str] = ()
    versions: Sequence[str] = ()  # that keep what was replaced
    brought_back: Sequence[str] = ()  # files that the authors had deleted or renamed
    patch: str = ""
    left_out: Mapping[str, str] = field(default_factory=dict)  # by path, why a file was not undone

    @property
    def reversal(self) -> str:
        """The command that puts the files back as they were. Removals come first, to make way."""
        steps = [["rm", "--", *self.brought_back], ["dibs", "restore", *self.versions]]
        return " && ".join(" ".join(map(shell_word, step)) for step in steps if step[2:])

    def to_json(self) -> Json:
        return {**vars(self), "reverse": self.reversal}

    def describe(self) -> str:
        files = f"{count(len(self.paths), 'file')}: {listing(self.paths)}"
        where = " in the checkout's root" if self.brought_back else ""
        return "\n".join(
            [
                f"Undid the lines of {listing(self.authors)} in {files}.",
                *describe_left_out(self.left_out),
                f"To reverse this, run{where}: {self.reversal}",
            ]
        )


def undo(workspace: Workspace, caller: Actor, planned: UndoPlan) -> Undone:
    """Raises ``Refused`` once if others' lines use a definition that would go."""
    needed_lines.ask_once(workspace, caller, planned.needs)
    work, updates = planned.work, planned.updates
    job = Job("undo", updates, _unstaged(workspace, planned), head=work.head)
    versions = writer.run(workspace, caller, job).versions
    for each in planned.files:
        if each.staying is not None:
            _note_lines(workspace, each.own.blame, each.staying)
    _mark_undone(workspace, planned)
    for kept in (each.kept_imports for each in planned.files if each.kept_imports):
        place = Place(workspace, kept.remaining.committed_path)
        retyping.credit(place, kept.content.data, kept.without.data, kept.heir)
    needed_lines.tell_users(work, caller, planned.needs)
    brought_back = [path for path, update in updates.items() if not update.old]
    names = list(dict.fromkeys(map(owners.name_of, planned.authors)))
    done = Undone(
        list(updates), names, list(versions.values()), brought_back, planned.patch.text, planned.left_out
    )
    journal.record(workspace, "undo", caller, paths=list(done.paths)[:100], of=names)
    replace(work, parts=[part for part in work.parts if part.blame.path in updates]).tell_authors(
        workspace,
        caller,
        lambda paths: (
            f"undid your uncommitted lines in {listing(paths)}. Read those files again before you edit "
            "them, and do not redo that work unless your user asks. `dibs history PATH` lists what was there."
        ),
    )
    return done


def _note_lines(workspace: Workspace, before: FileBlame, staying: Part) -> None:
    unchanged = {line.index for line in before.lines if not line.changed}
    deleted_again = (line.index for line in staying.blame.lines if line.changed and line.index in unchanged)
    retyped = {at for at in deleted_again if not before.history.origins[at].removal}
    note_undo(workspace, staying.blame, staying.committed_path, staying.has, retyped)


def _mark_undone(workspace: Workspace, planned: UndoPlan) -> None:
    """Mark the target's revisions as undone. A file that was renamed back has its log under the old path again."""
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        for path in {*planned.settled, *planned.updates}:
            if log := logs.load(transaction, Place(workspace, path)):
                marked = (
                    replace(each, undone=each.undone or planned.target.has(log, each))
                    for each in log.revisions
                )
                if (revisions := tuple(marked)) != log.revisions:
                    logs.save(transaction, replace(log, revisions=revisions))


def _unstaged(workspace: Workspace, planned: UndoPlan) -> dict[str, Difference]:
    """The index entries without the undone lines, which would otherwise come back with the next plain commit."""
    repo, work = workspace.repo, planned.work
    parts = [_with_shared_lines(each.own, work.is_own) for each in planned.files]
    paths = [path for part in parts for path in part.paths]
    tree = index.tree_of(repo, work.head)
    staged, in_head = writer.staged(repo, paths), blobs.in_tree(repo, tree, paths)
    contents: Contents = {}
    entries: dict[str, Blob] = {}
    for part in parts:
        differing = [path for path in part.paths if staged[path] != in_head[path]]
        if part.blame.is_whole and part.lines:
            entries |= {path: in_head[path] for path in differing if _is_staged_as_it_is(planned, part)}
        elif differing:
            versions = {path: conversion.content_of(repo, path, staged[path]) for path in differing}
            contents |= _staged_without(part, versions)
    entries |= conversion.store(repo, tree, contents)
    return {path: Difference(staged[path], entry) for path, entry in entries.items()}


def _with_shared_lines(own: Part, is_own: IsOwn) -> Part:
    """The own changes, with the lines that the owner wrote over another's. Those leave the index too."""
    blame = own.blame
    shared = (line for line in blame.pieces if selection.is_shared(blame, line, is_own))
    return own | Part(blame, frozenset(line.index for line in shared))


def _is_staged_as_it_is(planned: UndoPlan, part: Part) -> bool:
    """Whether a binary file's staged version is the owner's: it is the working file, or has no other author."""
    is_all_own = all(map(planned.work.is_own, part.authors))
    return is_all_own or not planned.work.status.by_path[part.blame.path].unstaged


def _staged_without(part: Part, staged: Mapping[str, Content | None]) -> Contents:
    path, version = next(((path, each) for path, each in staged.items() if each), (part.paths[0], None))
    if version is None and not part.path_change:
        return {}
    rest = selection.changed(version, part.blame, lambda had: had - part) if version else part.blame.base
    return {**dict.fromkeys(staged), part.paths[0] if part.path_change else path: rest}
