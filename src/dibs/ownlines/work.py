"""Gathering someone's own lines from the whole checkout. Every command of this package starts here."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor
from dibs.errors import DibsError, StoreUnavailable
from dibs.git import blobs, conversion
from dibs.git.status import Status
from dibs.inbox import alerts
from dibs.ownlines import owners, reversal, selection
from dibs.ownlines.owners import Roll
from dibs.ownlines.selection import Contents, IsOwn, Part, Tangle
from dibs.system import paths
from dibs.text import listing
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import PERSON
from dibs.worklog.uncommitted import FileBlame, blame_checkout
from dibs.workspace import Place, Workspace, patterns


@dataclass(frozen=True)
class Scope:
    """Whose lines, and where."""

    paths: Sequence[str] = ()  # as typed; none means the whole checkout
    by: str = ""  # a name, in place of the caller
    together_with: Sequence[str] = ()  # further names
    since: float = 0.0  # only what was written after this instant


@dataclass(frozen=True)
class Work:
    status: Status
    blames: Sequence[FileBlame]  # everyone's files, within the scope's paths
    roll: Roll
    is_own: IsOwn
    parts: Sequence[Part]  # the own changes of each file that has some
    tangles: Sequence[Tangle]
    persons_new_files: Sequence[str]

    @property
    def head(self) -> str:
        """The commit that the lines lie on; empty on an unborn branch."""
        return self.status.head

    @property
    def authors(self) -> list[Actor]:
        return selection.distinct(author for part in self.parts for author in part.authors)

    def contents(self) -> Contents:
        """The files by which HEAD plus the own lines differs from HEAD."""
        return merged([part.contents() for part in self.parts])

    def why_empty(self) -> str:
        names = listing(owners.name_of(each) for each in self.roll.authors if not self.is_own(each))
        return f"the only uncommitted lines are by {names}" if names else "there are no uncommitted lines"

    def tell_authors(self, workspace: Workspace, caller: Actor, what: Callable[[list[str]], str]) -> None:
        """Tell each other live author ``what`` the caller did with its lines in these paths."""
        messages = []
        for author in self.authors:
            if author.key != caller.key and self.roll.is_live(author):
                theirs = [
                    part.blame.path
                    for part in self.parts
                    if author.key in {each.key for each in part.authors}
                ]
                who = "The person" if owners.is_person(caller) else caller.shown
                messages.append(alerts.Message(author, f"{who} {what(theirs)}"))
        if messages:
            with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
                alerts.send_all(transaction, messages)


def gather(workspace: Workspace, caller: Actor, scope: Scope, *, with_hidden: bool = True) -> Work:
    """``with_hidden`` takes in the files that are marked for git to overlook, as with ``--skip-worktree``."""
    checkout = tracking.track_checkout(Recorder(workspace, caller))
    status, head = checkout.status, checkout.status.head
    every = selection.with_renames_joined(blame_checkout(checkout))
    every = [each for each in every if with_hidden or not status.by_path[each.path].flag]
    blames = _within(workspace, every, scope.paths) if scope.paths else every
    authors = selection.distinct(each for blame in every for each in selection.everything(blame).authors)
    roll = Roll(workspace.local.snapshot(), authors)
    whose = roll.named(scope.by) if scope.by else [caller]
    is_own = roll.own_of([*whose, *(each for name in scope.together_with for each in roll.named(name))])
    parts = [part for blame in blames if (part := selection.own(blame, is_own))]
    parts = [replace(part, blame=_with_data(workspace, head, part.blame)) for part in parts]
    if scope.since:
        parts = [recent for part in parts if (recent := reversal.since(part, scope.since))]
    tangles = [tangle for blame in blames for tangle in selection.tangles(blame, is_own, scope.since)]
    persons = [each.path for each in every if each.base is None and each.creator == (PERSON,)]
    return Work(status, blames, roll, is_own, parts, tangles, persons)


def _within(workspace: Workspace, blames: Sequence[FileBlame], words: Sequence[str]) -> list[FileBlame]:
    """A renamed file goes by either of its names."""
    found: dict[str, FileBlame] = {}
    for word in words:
        place = Place(workspace, path_of(workspace, word))
        matching = [
            each for each in blames if any(map(place.contains, filter(None, (each.path, each.renamed_from))))
        ]
        if not matching and not os.path.lexists(place.file) and not _was_recorded(place):
            raise DibsError(
                f"there is no file or folder {word[:200]!r}; `dibs changes` lists the changed files"
            )
        found |= {each.path: each for each in matching}
    return list(found.values())


def _with_data(workspace: Workspace, head: str, blame: FileBlame) -> FileBlame:
    """The work log has no bytes for a file that is too large to keep."""
    repo, base, current = workspace.repo, blame.base, blame.current
    if blame.is_whole and base and not base.data:
        path = blame.renamed_from or blame.path
        base = conversion.content_of(repo, path, blobs.in_tree(repo, head, [path])[path])
    if blame.is_whole and current and not current.data:
        with open(repo.file(blame.path), "rb") as file:
            current = replace(current, data=file.read())
    return replace(blame, base=base, current=current)


def _was_recorded(place: Place) -> bool:
    known = logs.in_checkout(place.workspace.local.snapshot(), place.workspace.repo)
    return any(map(place.contains, known))


def path_of(workspace: Workspace, word: str) -> str:
    """A path from the root. As in git, it starts in the current folder, and a link means the link itself."""
    typed = paths.absolute(word, workspace.cwd)
    if word and os.path.lexists(typed):
        folder, name = os.path.split(os.path.normpath(typed))
        found = paths.relative(os.path.join(os.path.realpath(folder), name), workspace.repo.root)
    else:
        place = patterns.own_place(workspace, word)
        found = place.path if place.workspace.repo == workspace.repo else None
    if found is None:
        raise DibsError(f"{word[:200]!r} is not in this checkout; run the command in the one that has it")
    return found


def merged(several: Sequence[Contents]) -> Contents:
    """Where one file has left a path and another has taken it, the path has that other."""
    return {path: None for each in several for path in each} | {
        path: content for each in several for path, content in each.items() if content
    }
