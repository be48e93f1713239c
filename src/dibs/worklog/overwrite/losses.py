"""Whose work some recorded revisions have undone, or have only put aside in a stash."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from dibs.agents import actors
from dibs.agents.actors import Life
from dibs.agents.identity import Actor, is_parent
from dibs.events import WriteKind
from dibs.git import ancestry, blobs, operations, status
from dibs.store import Snapshot
from dibs.worklog.blame import base_version, checkpoints, renamed_names
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_history import Change, LineHistory
from dibs.worklog.overwrite import reverts
from dibs.worklog.overwrite.protection import Author, Roster, must_be_seen
from dibs.worklog.overwrite.reverts import Footprint, Undone
from dibs.worklog.overwrite.unseen import Unseen
from dibs.worklog.storage import unlogged_reads
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import ABSENT, NOBODY, PERSON, Cause, FileLog
from dibs.workspace import Workspace

AUTOSTASH = "the autostash"
_STASHES = 5

Victims = dict[int, list[Author]]  # by revision, those of its authors whose loss would be worth a word


@dataclass(frozen=True)
class UndoneWork:
    """One actor's work that a new revision has taken out of a file."""

    recorded: Recorded
    victim: Actor
    parked_in: str = ""  # the stash that has the work, as in ``stash@{0}``, or ``AUTOSTASH``
    in_progress: bool = False  # see ``work_in_progress.taken_out``
    as_a_fix: bool = False  # of work in progress: a command had failed for whoever took it out


@dataclass
class _Case:
    """One file's undone changes, while it is being found out whether git has them somewhere."""

    recorded: Recorded
    victims: Victims
    history: LineHistory
    footprints: dict[Change, Footprint]
    undone: Undone
    parked: dict[Change, str] = field(default_factory=dict)

    def losses(self) -> Iterator[UndoneWork]:
        for change in (*self.undone, *self.parked):
            stash = self.parked.get(change, "")
            yield from (
                UndoneWork(self.recorded, each.actor, stash) for each in self.victims[change.revision]
            )

    def clear(self, changes: Collection[Change], version: Sequence[str], stash: str = "") -> None:
        """Stop counting as undone whatever ``version`` of the file has of these changes.

        ``stash`` names where it is.
        """
        footprints = {change: self.footprints[change] for change in changes}
        missing = reverts.undone(self.history, footprints, version, self.recorded.before.path)
        for change in footprints:
            self.undone[change] &= missing.get(change, set())
            if not self.undone[change]:
                del self.undone[change]
                self.parked |= {change: stash} if stash else {}


def find(workspace: Workspace, recorded: Sequence[Recorded]) -> list[UndoneWork]:
    view, contents = workspace.local.snapshot(), Contents(workspace)
    roster = Roster(view)
    at_stake = [(each, victims) for each in recorded if (victims := _at_stake(view, roster, each))]
    at_stake = _without_old_commits(contents, at_stake)
    contents.prefetch((each.before.revisions[0].content, each.before.path) for each, _ in at_stake)
    cases: list[_Case] = []
    found = []
    for each, victims in at_stake:
        if workspace.time_left() > 0:
            cases.append(_case(contents, roster, each, victims))
        elif each.wipes:  # there is time only to judge by the whole file
            found += [UndoneWork(each, victim.actor) for some in victims.values() for victim in some]
    unforeseen = [case for case in cases if case.undone and not case.recorded.explanation.target]
    _clear_committed_work_of_the_absent(contents, [case for case in unforeseen if not case.recorded.by_git])
    _clear_what_git_has(contents, [case for case in unforeseen if case.recorded.by_git])
    found += [loss for case in cases for loss in case.losses()]
    return list({(id(loss.recorded), loss.victim.key, loss.parked_in): loss for loss in found}.values())


def _at_stake(view: Snapshot, roster: Roster, recorded: Recorded) -> Victims:
    log, target, culprit_keys = recorded.before, recorded.explanation.target, recorded.after.last.authors
    written = [each for each in log.revisions if each.cause != Cause.GIT and each.authors != culprit_keys]
    if not written or recorded.moved_away or (target and target.how == WriteKind.EDIT):
        return {}
    culprits = _culprits(view, recorded)
    if target:  # the guard has let it through, so only what its writer had not seen is news
        removing = target.how == WriteKind.REMOVE
        unread = (
            roster.unread(_with_reads(view, recorded), culprits[0], removing=removing) if culprits else {}
        )
        found = {number: [each for each in some if each.actor != NOBODY] for number, some in unread.items()}
    else:
        matters = partial(_matters, culprits, recorded.wipes)
        written = [each for each in written if recorded.wipes or each.cause != Cause.FOUND]
        found = {each.number: list(filter(matters, roster.authors(log, each))) for each in written}
    found = {number: victims for number, victims in found.items() if victims}
    return {} if not found or (is_generated(recorded.place) and not recorded.by_git) else found


def _culprits(view: Snapshot, recorded: Recorded) -> list[Life]:
    agents = (each for each in recorded.explanation.authors if each != PERSON)
    return [actors.life_of(view, each) or Life(each, view.now) for each in agents]


def _with_reads(view: Snapshot, recorded: Recorded) -> FileLog:
    """The file's log before the new revision, with what its author had read before there was a log."""
    author = recorded.explanation.authors[0]
    return unlogged_reads.added_to(recorded.before, author, unlogged_reads.load(view, author, recorded.place))


def _without_old_commits(
    contents: Contents, at_stake: list[tuple[Recorded, Victims]]
) -> list[tuple[Recorded, Victims]]:
    """What was committed before a writer started is no loss to report when that writer replaces the file."""
    view = contents.workspace.local.snapshot()

    def older(recorded: Recorded, victims: Victims) -> set[int]:
        writers = _culprits(view, recorded) if recorded.explanation.target else []
        return {
            number
            for number, some in victims.items()
            if writers and not any(must_be_seen(each, writers[0]) for each in some)
        }

    old = {each.before.path: older(each, victims) for each, victims in at_stake}
    uncommitted = base_version.uncommitted_revisions(
        contents, [each.before for each, _ in at_stake if old[each.before.path]]
    )
    left = []
    for each, victims in at_stake:
        committed = old[each.before.path] - uncommitted.get(each.before.path, set())
        if rest := {number: some for number, some in victims.items() if number not in committed}:
            left.append((each, rest))
    return left


def _matters(culprits: Sequence[Life], wipes: bool, author: Author) -> bool:
    """Whether undoing this author's work deserves a notice. With no ``culprits``, the person undid it."""
    if not culprits:
        return author.live
    if [culprit.actor.key for culprit in culprits] == [author.actor.key] or (
        author.actor == NOBODY and not wipes
    ):
        return False
    # A finished subagent's work is its parent's to keep or to drop.
    return author.live or not all(is_parent(culprit.actor, author.actor) for culprit in culprits)


def _case(contents: Contents, roster: Roster, recorded: Recorded, victims: Victims) -> _Case:
    view, reader = contents.workspace.local.snapshot(), recorded.explanation.authors[0].key
    log, culprits = _with_reads(view, recorded), _culprits(view, recorded)
    history = checkpoints.history_of(log, contents)
    new = contents.lines_or_whole(recorded.after.content, log.path)
    is_earlier = any(each.content == recorded.after.content for each in log.revisions)
    by_a_command = recorded.explanation.cause == Cause.COMMAND and not is_earlier
    if by_a_command and renamed_names.is_all_that(contents, recorded.after, history.lines, new):
        return _Case(recorded, victims, history, {}, {})
    if recorded.explanation.target:
        lost = Unseen(log, history, reader, victims).undone_by(new)
        return _Case(recorded, victims, history, {}, {change: set() for change in lost})
    if not is_earlier and is_only_reordered(history.lines, new):
        return _Case(recorded, victims, history, {}, {})

    def is_absent(author: Author) -> bool:
        return author.is_person or all(roster.is_long_gone(author, culprit) for culprit in culprits)

    # A script may edit what the person or a long-ended actor wrote, once its agent has read that.
    editable = {
        number for number, some in victims.items() if culprits and is_absent(some[0]) and not recorded.wipes
    }
    footprints = Unseen(log, history, "", victims.keys() - editable).footprints()
    footprints |= Unseen(log, history, reader, editable).footprints()
    undone = reverts.undone(history, footprints, new, log.path) if footprints else {}
    return _Case(recorded, victims, history, footprints, undone)


def is_only_reordered(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether lines were only sorted, or split up with no word gained or lost, as imports are."""
    if len(old) == len(new) and Counter(old) == Counter(new):
        return True
    was, now = (re.findall(r"\w+", "".join(side)) for side in (old, new))
    return was != now and set(was) == set(now) and Counter(was) <= Counter(now)


def _clear_committed_work_of_the_absent(contents: Contents, cases: Sequence[_Case]) -> None:
    """Drop the changes that HEAD still has and whose authors have ended. Only a live author is told of those."""

    def of_the_absent(case: _Case) -> list[Change]:
        return [each for each in case.undone if not any(one.live for one in case.victims[each.revision])]

    for case, version in _versions_in("HEAD", contents, list(filter(of_the_absent, cases))):
        case.clear(of_the_absent(case), version)


def _clear_what_git_has(contents: Contents, cases: list[_Case]) -> None:
    """Drop the changes that a commit still has, as after a switch or a merge. Those in a stash count as parked."""
    for commit, stash in _commits_to_try(contents.workspace, cases):
        if not (cases := [case for case in cases if case.undone]):
            return
        for case, version in _versions_in(commit, contents, cases):
            if version or not stash.endswith("^3"):
                case.clear(list(case.undone), version, stash.removesuffix("^3"))


def _versions_in(
    commit: str, contents: Contents, cases: Sequence[_Case]
) -> Iterator[tuple[_Case, Sequence[str]]]:
    """Each case with its file's lines in the commit. A file that exists on one side only is left out."""
    there = blobs.listed(contents.workspace.repo, commit, [case.recorded.before.path for case in cases])
    contents.prefetch((blob.id, path) for path, blob in there.items())
    for case in cases:
        log = case.recorded.before
        if (there[log.path].id == ABSENT) == (log.content == ABSENT):
            yield case, contents.lines_or_whole(contents.of_blob_in(log, there[log.path].id), log.path)


def _commits_to_try(workspace: Workspace, cases: Sequence[_Case]) -> Iterator[tuple[str, str]]:
    """The commits that may hold the undone work, each with its stash's name if it is one.

    A stash keeps untracked files in its third parent.
    """
    if not cases:
        return
    heads = dict.fromkeys(case.recorded.explanation.head for case in cases)
    yield from ((commit, "") for commit in filter(None, heads))
    yield from ((commit, "") for commit in ancestry.lasting_commits(workspace.repo) if commit not in heads)
    if autostash := operations.autostash(workspace.repo):
        yield autostash, AUTOSTASH
    for at, stash in enumerate(status.stashes(workspace.repo)[:_STASHES]):
        yield from ((stash.commit + parent, f"stash@{{{at}}}{parent}") for parent in ("", "^3"))
