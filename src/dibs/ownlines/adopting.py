"""Giving uncommitted lines another owner: ``dibs adopt``, and with a claim that is handed on."""

import os
import re
import shlex
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dibs import journal
from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Branch
from dibs.claims import releases
from dibs.claims.lease import Lease
from dibs.claims.releases import Selection
from dibs.errors import DibsError
from dibs.ownlines import owners, selection, unsure
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Part
from dibs.ownlines.unsure import UnsureChange
from dibs.ownlines.work import Scope, Work, gather, path_of
from dibs.text import count, listing, shell_word
from dibs.worklog.record import settling
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import PERSON, FileLog, shown
from dibs.worklog.uncommitted import FileBlame, reassign
from dibs.workspace import Place, Workspace

_UNSURE = "unsure"  # in place of a former author's name
_ATTEMPTS = 5


@dataclass(frozen=True)
class Adopted:
    paths: Sequence[str]
    authors: Sequence[str]  # whose lines they were
    to: str = ""  # whose they are now, if not the caller's
    branch: str = ""  # that the former author worked for, if the caller does not

    def describe(self) -> str:
        files = f"{count(len(self.paths), 'file')}: {listing(self.paths)}"
        what = (
            "Those unsure changes"
            if list(self.authors) == [_UNSURE]
            else f"The lines of {listing(self.authors)}"
        )
        offer = f" {_offer(self.branch)}." if self.branch else ""
        return f"{what} are now {f'those of {self.to}' if self.to else 'yours'}, in {files}.{offer}"


def adopt(workspace: Workspace, caller: Actor, name: str, paths: Sequence[str] = ()) -> Adopted:
    """Raises ``Refused`` while that actor is live."""
    work = gather(workspace, caller, Scope(paths, by=name or "?"))
    former = [author for author in work.roll.authors if work.is_own(author) and author.key != caller.key]
    branch = state.branch_of(workspace, work.applied, work.owner)
    if branch == work.applied.branch_of(caller) or not (work.applied.named(branch) or Branch()).tip:
        branch = ""
    if not former:
        raise DibsError(f"nothing to adopt: {work.why_empty()}" + (f". {_offer(branch)}" if branch else ""))
    own, flag = work.roll.own_of([caller]), f"--with {shlex.quote(name)}"
    for author in (author for author in former if not own(author)):
        if author.key == PERSON.key:
            raise Refused(
                f"Nothing was adopted: those lines are the person's. To commit them too, add `{flag}`."
            )
        if work.roll.is_live(author) or work.roll.has_live_heir(author):
            raise Refused(
                f"Nothing was adopted: {shown(author)} is still at work. It can pass its lines on with "
                f"`dibs handoff`, or you can commit them with yours by adding `{flag}`."
            )
    taken = _paths_with_lines(work)
    _give(workspace, former, caller, taken)
    names = [owners.name_of(author) for author in former]
    journal.record(workspace, "adopt", caller, paths=sorted(taken)[:100], of=names)
    return Adopted(sorted(taken), names, branch=branch)


def _offer(branch: str) -> str:
    return f"To carry on with that agent's branch: `dibs switch {shell_word(branch)}`"


def adopt_unsure(workspace: Workspace, caller: Actor, places: Sequence[str], to: str = "") -> Adopted:
    """Settle the unsure changes at these places, each ``PATH[:LINE[-LINE]]``, as the caller's.

    An agent can adopt only those that it may have made. The person can adopt any, or give them ``to`` a suspect.
    """
    if not places:
        raise DibsError(
            "name the changes, as in `dibs adopt --unsure src/app.py:10-14`; `dibs changes` lists them"
        )
    if to and not owners.is_person(caller):
        raise DibsError("--to is for people; an agent adopts only what it has made itself")
    wanted = [_place(workspace, word) for word in places]
    adopted: dict[str, list[UnsureChange]] = {}
    for _ in range(_ATTEMPTS):
        work = gather(workspace, caller, Scope([word for word, _, _ in wanted], by=to), most_bytes=0)
        pending = False
        for blame in work.blames:
            spans = [span for _, place, span in wanted if any(map(place.contains, Part(blame).paths))]
            chosen = [each for each in unsure.changes_in(blame) if any(each.line in span for span in spans)]
            if to or not owners.is_person(caller):
                chosen = [each for each in chosen if any(map(work.is_own, each.suspects))]
            if chosen and _settle(workspace, blame, chosen, _heir(caller, work, chosen, to)):
                adopted[blame.path] = chosen
            elif chosen:
                pending = True
        if not pending:
            break
    else:
        raise DibsError("these files kept changing, so not all of their changes were adopted; try again")
    if not adopted:
        whose = f"{to} may have" if to else "anyone" if owners.is_person(caller) else "you may have"
        raise DibsError(
            f"nothing to adopt: there is no unsure change there that {whose} made; see `dibs blame PATH`"
        )
    journal.record(workspace, "adopt", caller, paths=sorted(adopted)[:100], of=[_UNSURE])
    return Adopted(sorted(adopted), [_UNSURE], to)


def _place(workspace: Workspace, word: str) -> tuple[str, Place, range]:
    """Parse ``PATH[:LINE[-LINE]]`` into the typed path, its place and its lines. A bare path includes line 0."""
    found = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", word, re.DOTALL)
    if not found or os.path.lexists(os.path.join(workspace.cwd, word)):
        return word, Place(workspace, path_of(workspace, word)), range(sys.maxsize)
    first, last = int(found[2]), int(found[3] or found[2])
    if not 0 < first <= last:
        raise DibsError(f"{word[:200]!r} names no lines; write PATH:FIRST-LAST, counting from 1")
    return found[1], Place(workspace, path_of(workspace, found[1])), range(first, last + 1)


def _heir(caller: Actor, work: Work, chosen: Sequence[UnsureChange], to: str) -> Actor:
    if to:
        return next(filter(work.is_own, chosen[0].suspects))
    return PERSON if owners.is_person(caller) else caller


def _settle(workspace: Workspace, blame: FileBlame, chosen: Sequence[UnsureChange], heir: Actor) -> bool:
    taken = set(chosen)
    numbers = {each.revision.number for each in chosen}
    in_part = numbers & {each.revision.number for each in unsure.changes_in(blame) if each not in taken}
    indexes = {each.index for each in chosen}
    place = Place(workspace, blame.path)
    return settling.settle(place, blame.log, blame.history, heir, numbers - in_part, in_part, indexes)


def handoff(workspace: Workspace, giver: Actor, claims: Selection, to: str, note: str = "") -> list[Lease]:
    """Pass claims on, and with them the giver's uncommitted lines in the files that they cover."""
    given = releases.handoff(workspace, giver, claims, to, note)
    if any(lease.patterns for lease in given) and not owners.is_person(giver):
        work = gather(workspace, giver, Scope())
        covered = {
            path
            for path in _paths_with_lines(work)
            if any(lease.covers(path, workspace.fold) for lease in given)
        }
        _give(workspace, list(filter(work.is_own, work.roll.authors)), given[0].owner, covered)
    return given


def _give(workspace: Workspace, former: Sequence[Actor], heir: Actor, paths: Collection[str]) -> None:
    keys, checkout = {actor.key for actor in former}, logs.checkout_of(workspace.repo)

    def is_given_up(log: FileLog, author: Actor) -> bool:
        return log.checkout == checkout and log.path in paths and author.key in keys

    if paths:
        with workspace.local.transaction() as transaction:
            reassign(transaction, is_given_up, PERSON if owners.is_person(heir) else heir)


def _paths_with_lines(work: Work) -> set[str]:
    """The paths of the files that have own lines, including entangled ones."""
    wholes = (selection.everything(blame) for blame in work.blames)
    return {path for whole in wholes if any(map(work.is_own, whole.authors)) for path in whole.paths}
