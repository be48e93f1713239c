"""Giving uncommitted lines another owner: ``dibs adopt``, and with a claim that is handed on."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dibs import journal
from dibs.agents.identity import Actor
from dibs.claims import releases
from dibs.claims.lease import Lease
from dibs.claims.releases import Selection
from dibs.errors import DibsError
from dibs.ownlines import owners, selection
from dibs.ownlines.refusals import Refused
from dibs.ownlines.work import Scope, Work, gather
from dibs.text import count, listing
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import PERSON, FileLog, shown
from dibs.worklog.uncommitted import reassign
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Adopted:
    paths: Sequence[str]
    authors: Sequence[str]  # whose lines they were

    def describe(self) -> str:
        files = f"{count(len(self.paths), 'file')}: {listing(self.paths)}"
        return f"The lines of {listing(self.authors)} are now yours, in {files}."


def adopt(workspace: Workspace, caller: Actor, name: str, paths: Sequence[str] = ()) -> Adopted:
    """Raises ``Refused`` while that actor is live."""
    work = gather(workspace, caller, Scope(paths, by=name or "?"))
    former = [author for author in work.roll.authors if work.is_own(author) and author.key != caller.key]
    if not former:
        raise DibsError(f"nothing to adopt: {work.why_empty()}")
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
    return Adopted(sorted(taken), names)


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
    """Entangled lines count too."""
    wholes = (selection.everything(blame) for blame in work.blames)
    return {path for whole in wholes if any(map(work.is_own, whole.authors)) for path in whole.paths}
