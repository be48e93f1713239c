"""``dibs shelve``: a branch's changes leave the files. The branch keeps them, and ``dibs switch`` puts them back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dibs import journal
from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Applied, Branch
from dibs.branches import makers
from dibs.errors import DibsError
from dibs.inbox.alerts import Message
from dibs.ownlines import owners
from dibs.ownlines.branch import changing
from dibs.ownlines.refusals import Refused
from dibs.store.records import Json
from dibs.text import count, listing, printable, shell_word
from dibs.worklog.writer import Job
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Shelved:
    branch: str
    commit: str
    paths: Sequence[str] = ()  # the working files that changed

    def to_json(self) -> Json:
        return {**vars(self), "paths": list(self.paths)}

    def describe(self) -> str:
        where = f"{count(len(self.paths), 'file')}: {listing(self.paths)}" if self.paths else "the files"
        return (
            f"Took {printable(self.branch)} out of {where}. The branch keeps its commits, "
            f"and `dibs switch {shell_word(self.branch)}` puts them back."
        )


def shelve(workspace: Workspace, caller: Actor, name: str = "") -> Shelved:
    """With no name, the caller's branch. Raises ``Refused`` if others work for it, or have lines that build on it."""
    done = changing.retried(lambda: _shelve(workspace, caller, name))
    journal.record(workspace, "shelve", caller, branch=done.branch, paths=list(done.paths[:100]))
    return done


def workers_of(workspace: Workspace, applied: Applied, name: str) -> list[Actor]:
    """The live actors that work for a branch."""
    live = actors.live(workspace.local.snapshot())
    return [life.actor for life in live if applied.branch_of(life.actor) == name]


def _shelve(workspace: Workspace, caller: Actor, name: str) -> Shelved:
    before = state.load(workspace)
    branch = _applied_branch(workspace, before, name or state.branch_of(workspace, before, caller))
    if above := [each.name for each in before.branches if each.is_applied and each.parent == branch.name]:
        raise Refused(
            f"Nothing was shelved: {listing(above)} is stacked on {printable(branch.name)}. "
            f"Shelve that first, with `dibs shelve {shell_word(above[0])}`.",
            {"stacked": above},
        )
    workers = workers_of(workspace, before, branch.name)
    others = [each for each in workers if not makers.is_same(caller, each)]
    if (strangers := [each for each in others if each.session != caller.session]) and not owners.is_person(
        caller
    ):
        raise Refused(
            f"Nothing was shelved: {strangers[0].shown} is at work on {printable(branch.name)}, and only "
            "it or a person may shelve that. "
            f"Ask it with `dibs note --to {shell_word(owners.name_of(strangers[0]))} MESSAGE`.",
            {"workers": [owners.name_of(each) for each in strangers]},
        )
    after = before.with_branches([replace(branch, held="", changes=())])
    paths = changing.change(workspace, caller, before, after, Job("shelve"))
    text = (
        f"Your branch {printable(branch.name)} has been shelved, so its lines are not in the files. It keeps them, "
        f"and `dibs switch {shell_word(branch.name)}` puts them back."
    )
    changing.tell(workspace, [Message(each, text) for each in others])
    return Shelved(branch.name, branch.tip, paths)


def _applied_branch(workspace: Workspace, applied: Applied, name: str) -> Branch:
    branch = applied.named(name)
    if branch and branch.is_applied and name != workspace.repo.branch():
        return branch
    those = listing((each.name for each in applied.branches if each.is_applied), 20)
    known = f"the applied branches are {those}" if those else "no branch is applied here"
    if not name or name == workspace.repo.branch():
        raise DibsError(f"HEAD's branch cannot be shelved, so name another; {known}")
    raise DibsError(f"{name[:200]!r} is not in the files; {known}")
