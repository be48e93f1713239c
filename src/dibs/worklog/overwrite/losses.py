"""Whose work some recorded revisions have undone, or have only put aside in a stash."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from dibs.agents import actors, ownership
from dibs.agents.actors import Life
from dibs.agents.identity import Actor, is_parent
from dibs.events import WriteKind
from dibs.git import blobs, operations, status
from dibs.store import Snapshot
from dibs.worklog.blame import checkpoints
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_history import Change, LineHistory
from dibs.worklog.overwrite import reverts
from dibs.worklog.overwrite.protection import Author, Roster, may_discard, must_be_seen
from dibs.worklog.overwrite.reverts import Footprint, Undone
from dibs.worklog.overwrite.unseen import Unseen
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import ABSENT, PERSON, Cause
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
    in_progress: bool = False  # see ``in_progress.taken_out``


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
    contents.prefetch((each.before.revisions[0].content, each.before.path) for each, _ in at_stake)
    cases: list[_Case] = []
    found = []
    for each, victims in at_stake:
        if workspace.time_left() > 0:
            cases.append(_case(contents, each, victims))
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
    agents = (each for each in recorded.explanation.authors if each != PERSON)
    culprits = [actors.life_of(view, each) or Life(each, view.now) for each in agents]
    if target:  # the guard has let it through, so only what its writer had not seen is news
        removing = target.how == WriteKind.REMOVE
        unseen = roster.to_be_seen(log, culprits[0], removing=removing) if culprits else set()
        found = {each.number: roster.authors(log, each) for each in written if each.number in unseen}
    else:
        matters = partial(_matters, view, culprits, recorded.wipes)
        written = [each for each in written if recorded.wipes or each.cause != Cause.FOUND]
        found = {each.number: list(filter(matters, roster.authors(log, each))) for each in written}
    found = {number: victims for number, victims in found.items() if victims}
    return {} if not found or (is_generated(recorded.place) and not recorded.by_git) else found


def _matters(view: Snapshot, culprits: Sequence[Life], wipes: bool, author: Author) -> bool:
    """Whether undoing this author's work deserves a notice. With no ``culprits``, the person undid it."""
    if not culprits:
        return author.live
    if [culprit.actor.key for culprit in culprits] == [author.actor.key]:
        return False
    if author.is_person:
        return wipes or all(must_be_seen(author, culprit) for culprit in culprits)
    if author.live or not all(may_discard(culprit, author) for culprit in culprits):
        return True
    # A finished subagent's work is its parent's to keep or to drop.
    is_own = all(is_parent(culprit.actor, author.actor) for culprit in culprits)
    return not is_own and (wipes or ownership.heir(view, author.actor) is not None)


def _case(contents: Contents, recorded: Recorded, victims: Victims) -> _Case:
    log, reader = recorded.before, recorded.explanation.authors[0].key
    history = checkpoints.history_of(log, contents)
    new = contents.lines_or_whole(recorded.after.content, log.path)
    if recorded.explanation.target:
        return _Case(recorded, victims, history, {}, Unseen(log, history, reader, victims).undone_by(new))
    is_earlier = any(each.content == recorded.after.content for each in log.revisions)
    if not is_earlier and is_only_reordered(history.lines, new):
        return _Case(recorded, victims, history, {}, {})
    # A script may edit what the person wrote, once its agent has read that.
    persons = {number for number, some in victims.items() if some[0].is_person and not recorded.wipes}
    footprints = Unseen(log, history, "", victims.keys() - persons).footprints()
    footprints |= Unseen(log, history, reader, persons).footprints()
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
    yield from ((commit, "") for commit in status.lasting_commits(workspace.repo) if commit not in heads)
    if autostash := operations.autostash(workspace.repo):
        yield autostash, AUTOSTASH
    for at, stash in enumerate(status.stashes(workspace.repo)[:_STASHES]):
        yield from ((stash.commit + parent, f"stash@{{{at}}}{parent}") for parent in ("", "^3"))
