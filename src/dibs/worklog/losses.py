"""Whose work some recorded revisions have undone, or have only put aside in a stash."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dibs.agents import actors
from dibs.agents.actors import Life
from dibs.agents.identity import Actor, is_parent
from dibs.git import blobs, landing, status
from dibs.store import Snapshot
from dibs.worklog import checkpoints, undoing
from dibs.worklog.contents import Contents, is_generated
from dibs.worklog.line_history import Change, LineHistory
from dibs.worklog.protection import Author, Roster, may_discard, must_be_seen
from dibs.worklog.recording import Recorded
from dibs.worklog.revisions import ABSENT, PERSON, Cause
from dibs.worklog.tokens import syntax_of
from dibs.worklog.undoing import Footprint, Undone
from dibs.worklog.unseen import Unseen
from dibs.workspace import Workspace

AUTOSTASH = "the autostash"
_STASHES = 5


@dataclass(frozen=True)
class Loss:
    recorded: Recorded
    victim: Actor
    parked_in: str = ""  # the stash that has the work, as in ``stash@{0}``, or ``AUTOSTASH``


@dataclass
class _Case:
    """One file's undone changes, while it is being found out whether git has them somewhere."""

    recorded: Recorded
    history: LineHistory
    footprints: dict[Change, Footprint]
    undone: Undone
    victims: dict[int, list[Actor]]  # by revision
    parked: dict[Change, str] = field(default_factory=dict)


def find(workspace: Workspace, recorded: Sequence[Recorded]) -> list[Loss]:
    view, contents = workspace.local.snapshot(), Contents(workspace)
    roster = Roster(view)
    at_stake = [(each, victims) for each in recorded if (victims := _at_stake(view, roster, each))]
    contents.prefetch(
        (rev.content, each.before.path) for each, _ in at_stake for rev in each.before.revisions[:1]
    )
    cases: list[_Case] = []
    found = []
    for each, victims in at_stake:
        if workspace.time_left() > 0:
            cases += filter(None, [_case(contents, each, victims)])
        elif each.after.content == ABSENT or each.explanation.cause == Cause.GIT:  # judged by the whole file
            found += [Loss(each, victim) for some in victims.values() for victim in some]
    _clear_what_git_has(contents, [case for case in cases if not case.recorded.explanation.target])
    for case in cases:
        for change in (*case.undone, *case.parked):
            found += [
                Loss(case.recorded, each, case.parked.get(change, ""))
                for each in case.victims[change.revision]
            ]
    return list({(id(loss.recorded), loss.victim.key, loss.parked_in): loss for loss in found}.values())


def _at_stake(view: Snapshot, roster: Roster, recorded: Recorded) -> dict[int, list[Actor]]:
    """For each earlier revision, those of its authors whose loss would be worth a word."""
    log, explanation = recorded.before, recorded.explanation
    written = [
        each
        for each in log.revisions
        if each.cause != Cause.GIT and each.authors != recorded.after.last.authors
    ]
    if not written or recorded.moved_away or (explanation.target and explanation.target.how == "edit"):
        return {}
    culprits = [
        actors.life_of(view, each) or Life(each, view.now) for each in explanation.authors if each != PERSON
    ]
    if explanation.target:
        removing = explanation.target.how == "remove"
        numbers = roster.to_be_seen(log, culprits[0], removing=removing) if culprits else set()
        found = {each.number: list(log.authors_of(each)) for each in written if each.number in numbers}
    else:
        wipes = explanation.cause == Cause.GIT or recorded.after.content == ABSENT
        found = {
            each.number: [
                author.actor
                for author in roster.authors(log, each)
                if _matters(view, author, culprits, wipes)
            ]
            for each in written
            if wipes or each.cause != Cause.FOUND
        }
    found = {number: victims for number, victims in found.items() if victims}
    return {} if not found or is_generated(recorded.place) else found


def _matters(view: Snapshot, author: Author, culprits: Sequence[Life], wipes: bool) -> bool:
    """``wipes`` is whether the file's uncommitted content has gone altogether."""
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
    return not is_own and (wipes or actors.heir(view, author.actor) is not None)


def _case(contents: Contents, recorded: Recorded, victims: dict[int, list[Actor]]) -> _Case | None:
    log, explanation = recorded.before, recorded.explanation
    history, new = (
        checkpoints.history_of(log, contents),
        contents.lines_or_whole(recorded.after.content, log.path),
    )
    reader = explanation.authors[0].key
    if explanation.target:
        undone = Unseen(log, history, reader, victims).undone_by(new)
        return _Case(recorded, history, {}, undone, victims) if undone else None
    is_earlier = any(each.content == recorded.after.content for each in log.revisions)
    if not is_earlier and _is_only_reordered(history.lines, new):
        return None
    footprints = Unseen(log, history, "", victims).footprints()
    if (
        explanation.cause == Cause.COMMAND and new
    ):  # a script may edit what the person wrote and its agent has read
        persons = [number for number, some in victims.items() if some == [PERSON]]
        unseen = Unseen(log, history, reader, persons).footprints()
        footprints = {
            change: each
            for change, each in footprints.items()
            if change.revision not in persons or change in unseen
        }
    undone = undoing.undone(history, footprints, new, syntax_of(log.path)) if footprints else {}
    return _Case(recorded, history, footprints, undone, victims) if undone else None


def _is_only_reordered(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether no word has come or gone, as after sorting imports."""
    was, now = (Counter(re.findall(r"\w+", "".join(side))) for side in (old, new))
    return (was.keys() == now.keys() and was <= now and sorted(old) != sorted(new)) or sorted(old) == sorted(
        new
    )


def _clear_what_git_has(contents: Contents, cases: list[_Case]) -> None:
    """Work that left with a switch, a merge or a stash is not lost, since a commit has it."""
    by_git = [case for case in cases if case.recorded.explanation.cause == Cause.GIT]
    for commit, stash in _commits_to_try(contents.workspace, by_git):
        if not (by_git := [case for case in by_git if case.undone]):
            return
        there = blobs.listed(contents.workspace.repo, commit, [case.recorded.before.path for case in by_git])
        contents.prefetch((blob.id, path) for path, blob in there.items())
        for case in by_git:
            log = case.recorded.before
            if (there[log.path].id == ABSENT) == (log.content == ABSENT) and not (
                stash.endswith("^3") and log.content == ABSENT
            ):
                content = contents.of_blob_in(log, there[log.path].id)
                _clear(case, contents.lines_or_whole(content, log.path), stash.removesuffix("^3"))


def _clear(case: _Case, version: Sequence[str], stash: str) -> None:
    pending = {change: case.footprints[change] for change in case.undone}
    missing = undoing.undone(case.history, pending, version, syntax_of(case.recorded.before.path))
    left = {change: lost & missing.get(change, set()) for change, lost in case.undone.items()}
    case.undone = {change: lost for change, lost in left.items() if lost}
    case.parked |= {change: stash for change, lost in left.items() if stash and not lost}


def _commits_to_try(workspace: Workspace, cases: Sequence[_Case]) -> Iterator[tuple[str, str]]:
    """Each with its name if it is a stash. A stash keeps untracked files in its third parent."""
    if not cases:
        return
    heads = dict.fromkeys(case.recorded.explanation.head for case in cases)
    yield from ((commit, "") for commit in filter(None, heads))
    yield from ((commit, "") for commit in status.lasting_commits(workspace.repo) if commit not in heads)
    if autostash := landing.autostash(workspace.repo):
        yield autostash, AUTOSTASH
    for at, stash in enumerate(status.stashes(workspace.repo)[:_STASHES]):
        yield from ((stash.commit + parent, f"stash@{{{at}}}{parent}") for parent in ("", "^3"))
