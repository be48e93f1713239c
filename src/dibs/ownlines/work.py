"""Gathering someone's own lines from the whole checkout. Every command of this package starts here."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from dibs import limits
from dibs.agents.identity import Actor, distinct
from dibs.applied import state, versions
from dibs.applied.record import Applied
from dibs.errors import DibsError, StoreUnavailable
from dibs.git import blobs, conversion
from dibs.git.blobs import Blob
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.git.status import GitStatus
from dibs.inbox import alerts
from dibs.ownlines import missing_lines, owners, reversal, selection, soundness
from dibs.ownlines.owners import Roll
from dibs.ownlines.selection import Contents, IsOwn, Part, Tangle
from dibs.system import paths
from dibs.text import listing
from dibs.textdiff.content import Mode
from dibs.worklog.applied_status import against_applied
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import disk, logs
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
    with_needed: bool = False  # take along what the lines need of others', or are entangled with


@dataclass(frozen=True)
class Work:
    checkout: TrackedCheckout  # its status is against the applied versions
    applied: Applied
    owner: Actor  # the caller, or whoever the scope names in its place
    paths: Sequence[str]  # the scope's, from the root
    everyones: Sequence[FileBlame]  # the uncommitted files of the whole checkout
    blames: Sequence[FileBlame]  # those within the scope's paths
    roll: Roll
    is_own: IsOwn
    parts: Sequence[Part]  # the own changes of each file that has some
    tangles: Sequence[Tangle]
    oversized: Sequence[Part] = ()  # those of the parts that are too large to read, and so have no data
    hidden: Sequence[Part] = ()  # own changes that were passed over, in files that git is told to overlook

    @property
    def status(self) -> GitStatus:
        return self.checkout.status

    @property
    def head(self) -> str:
        """HEAD's commit; empty on an unborn branch."""
        return self.status.head

    @property
    def authors(self) -> list[Actor]:
        """The authors of the own lines, without those whose lines only go along, as a needed import does."""
        return distinct(each for part in self.parts for each in part.authors if self.is_own(each))

    @property
    def persons_new_files(self) -> list[str]:
        return [each.path for each in self.everyones if each.base is None and each.creator == (PERSON,)]

    @property
    def oversized_paths(self) -> list[str]:
        return [part.blame.path for part in self.oversized]

    @cached_property
    def blames_by_path(self) -> Mapping[str, FileBlame]:
        """Everyone's uncommitted files by path. A renamed file is there under both of its names."""
        return {path: each for each in self.everyones for path in Part(each).paths}

    def covers(self, path: str) -> bool:
        """Whether a path is within the scope."""
        return not self.paths or any(
            Place(self.checkout.workspace, each).contains(path) for each in self.paths
        )

    def others_in(self, path: str) -> Part | None:
        """The file's changes that are not own, if it has any."""
        blame = self.blames_by_path.get(path)
        return (selection.own(blame, self.is_own).rest() or None) if blame else None

    def applied_blobs(self, paths: Collection[str]) -> dict[str, Blob]:
        """The versions that the own lines lie on: HEAD's, with every applied branch."""
        return versions.of_paths(self.checkout.workspace.repo, self.applied, paths)

    def contents(self) -> Contents:
        """The applied versions plus the own lines, for each file that has some and is not oversized."""
        unread = set(self.oversized_paths)
        return merged([part.contents() for part in self.parts if part.blame.path not in unread])

    def why_empty(self) -> str:
        names = listing(self.roll.introduced(each) for each in self.roll.authors if not self.is_own(each))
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
        with suppress(StoreUnavailable):
            alerts.send_locally(workspace, messages)


def gather(
    workspace: Workspace,
    caller: Actor,
    scope: Scope,
    *,
    with_hidden: bool = True,
    most_bytes: int | None = None,
    with_unsure: bool = False,
) -> Work:
    """``with_hidden`` takes in the files that are marked for git to overlook, as with ``--skip-worktree``.

    A file of over ``most_bytes`` is not read. ``with_unsure`` counts an unsure change as each suspect's own.
    """
    tracked = tracking.track_checkout(Recorder(workspace, caller))
    applied = state.load(workspace, tracked.status.head)
    checkout = against_applied(tracked, applied)
    status, repo = checkout.status, workspace.repo
    every = selection.with_renames_joined(_with_gits_modes(repo, status, blame_checkout(checkout)))
    authors = distinct(each for blame in every for each in selection.everything(blame).authors)
    roll = Roll(workspace.local.snapshot(), authors, applied)
    whose = roll.named(scope.by) if scope.by else [caller]
    is_own = roll.own_of([*whose, *(each for name in scope.together_with for each in roll.named(name))])
    if with_unsure:
        every = [selection.with_unsure_as_own(each, is_own) for each in every]
    within = _within(workspace, every, scope.paths) if scope.paths else every
    flagged = {} if with_hidden else {each.path: each for each in within if status.by_path[each.path].flag}
    blames = [each for each in within if each.path not in flagged]
    written = (missing_lines.left_out(checkout, applied, selection.own(blame, is_own)) for blame in blames)
    own = [part for part in written if part]
    most_bytes = limits.REPLACED_FILE_BYTES if most_bytes is None else most_bytes
    unread = {part.blame.path for part in own if _largest_size(repo, status, part.blame) > most_bytes}
    parts = [
        part if part.blame.path in unread else replace(part, blame=_with_data(workspace, status, part.blame))
        for part in own
    ]
    if scope.since:
        parts = [recent for part in parts if (recent := reversal.since(part, scope.since))]
    shared = [tangle for blame in blames for tangle in selection.tangles(blame, is_own, scope.since)]
    return Work(
        checkout,
        applied,
        whose[0],
        [path_of(workspace, word) for word in scope.paths],
        every,
        blames,
        roll,
        is_own,
        parts,
        tangles=shared + _unsound(parts, every, is_own, {each.path for each in shared}),
        oversized=[part for part in parts if part.blame.path in unread],
        hidden=[part for blame in flagged.values() if (part := selection.own(blame, is_own))],
    )


def _unsound(
    parts: Sequence[Part], every: Sequence[FileBlame], is_own: IsOwn, entangled: Collection[str]
) -> list[Tangle]:
    """The own changes that cannot stand alone. Files with entangled words are skipped, since their parts lack those."""
    found = [
        tangle for part in parts if part.blame.path not in entangled for tangle in soundness.tangles(part)
    ]
    if carried := [part for part in parts if any(each.carried_by for each in part.blame.pieces)]:
        others = [selection.own(blame, is_own).rest() for blame in every]
        found += [tangle for part in carried for tangle in soundness.ahead_of_their_carriers(part, others)]
    return found


def _with_gits_modes(repo: Repo, status: GitStatus, blames: list[FileBlame]) -> list[FileBlame]:
    """Where git does not trust the disk's executable bits, it adds a new file without one."""
    plain = {
        each.path: replace(each, current=replace(each.current, mode=Mode.FILE))
        for each in blames
        if each.current and each.current.mode == Mode.EXECUTABLE and status.by_path[each.path].untracked
    }
    if not plain or try_git(repo.root, "config", "--type=bool", "core.fileMode") != b"false\n":
        return blames
    return [plain.get(each.path, each) for each in blames]


def _largest_size(repo: Repo, status: GitStatus, blame: FileBlame) -> int:
    """The larger size of the file and its version in HEAD. It is 0 for a file whose lines have been read already."""
    if not blame.is_whole:
        return 0
    sizes = [disk.look(repo.file(blame.path)).size]
    if blame.base and not blame.base.data:
        blob = status.by_path[blame.renamed_from or blame.path].head.id
        sizes.append(conversion.checked_out_size(repo, blob, blobs.read(repo, [blob]).get(blob)))
    return max(sizes)


def _within(workspace: Workspace, blames: Sequence[FileBlame], words: Sequence[str]) -> list[FileBlame]:
    """The files at or below the typed paths. A renamed file goes by either of its names."""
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


def _with_data(workspace: Workspace, status: GitStatus, blame: FileBlame) -> FileBlame:
    """The blame with both versions' bytes, which the work log lacks for a file that is too large to keep."""
    repo, base, current = workspace.repo, blame.base, blame.current
    if blame.is_whole and base and not base.data:
        path = blame.renamed_from or blame.path
        base = conversion.content_of(repo, path, status.by_path[path].head)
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
    """The contents together. Where one file has left a path and another has taken it, the path has the second."""
    return {path: None for each in several for path in each} | {
        path: content for each in several for path, content in each.items() if content
    }
