"""Whose stash is whose. Git does not record who pushed one, so it is the person's unless a command was seen to."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.git import status
from dibs.git.repo import enclosing
from dibs.shell.command import parse
from dibs.shell.effects import GitAction
from dibs.store import Snapshot, Transaction, records
from dibs.system import paths
from dibs.worklog.overwrite.protection import Author, Roster
from dibs.worklog.record.authorship import refs
from dibs.worklog.record.authorship.in_flight import InFlight
from dibs.worklog.storage.disk import CLOCK_TICK
from dibs.worklog.storage.revisions import NOBODY, PERSON
from dibs.workspace import MARKS, Workspace

_AUTOSTASHING = ("pull", "rebase", "merge")


@dataclass(frozen=True)
class OwnedStash:
    commit: str
    owner: Author
    has_persons_work: bool = False  # an agent pushed it, and swept that up


@dataclass(frozen=True)
class _Owner:
    actor: Actor = Actor()
    at: float = 0.0
    has_persons_work: bool = False


def listed(workspace: Workspace) -> list[OwnedStash]:
    """Every stash with its owner, newest first."""
    view = workspace.local.snapshot()
    roster = Roster(view)
    owners = ((each.commit, _owner(view, each)) for each in status.stashes(workspace.repo))
    return [
        OwnedStash(commit, roster.author(each.actor, each.at), each.has_persons_work)
        for commit, each in owners
    ]


def any_noted(view: Snapshot) -> bool:
    """Whether a stash has a recorded owner. If none has, git need not be asked for the agents' stashes."""
    return any(key.startswith("stash-") for key in view.keys(MARKS))


def note_owners(workspace: Workspace, *, has_persons_work: bool = False) -> None:
    """Record who pushed each stash that has no owner yet, while the command that did is still in flight.

    This is also done before a command that pushes one, since git dates a stash in whole seconds, which is too
    coarse to tell the new one from those that were there.
    """
    view = workspace.local.snapshot()
    if unowned := [stash for stash in status.stashes(workspace.repo) if view.get(MARKS, _key(stash)) is None]:
        with workspace.local.transaction() as transaction:
            for stash in (each for each in unowned if transaction.get(MARKS, _key(each)) is None):
                owner = _owner(transaction, stash)
                owner = replace(owner, has_persons_work=owner.has_persons_work or has_persons_work)
                transaction.put(MARKS, _key(stash), records.dump(owner))


def rival_that_will_pop(workspace: Workspace, actor: Actor) -> Actor | None:
    """Another actor whose running command is yet to end whichever stash is the newest."""
    view = workspace.local.snapshot()
    stashing = (
        call for call in InFlight(view).commands if call.reach.runs_git("stash") and not call.is_lingering
    )
    rivals = (call for call in stashing if call.actor.key != actor.key)
    return next((call.actor for call in rivals if _is_yet_to_pop(workspace, view, call)), None)


def ends_the_newest(action: GitAction) -> bool:
    return action.kind == "unstash" and action.revision in ("", "stash@{0}")


def disown(transaction: Transaction, selected: Callable[[Actor], bool]) -> None:
    for key in transaction.keys(MARKS):
        owner = records.load(_Owner, transaction.get(MARKS, key)) if key.startswith("stash-") else None
        if owner and selected(owner.actor):
            transaction.put(MARKS, key, records.dump(replace(owner, actor=NOBODY, at=0.0)))


def _is_yet_to_pop(workspace: Workspace, view: Snapshot, call: OpenCall) -> bool:
    effects = parse(call.ticket.command, call.ticket.cwd, call.ticket.dialect).effects
    actions = [effect for effect in effects if isinstance(effect, GitAction)]
    repos = {action: next(enclosing(paths.real(action.cwd)), None) for action in actions}
    here = {
        action: repo
        for action, repo in repos.items()
        if repo and repo.common_dir == workspace.repo.common_dir
    }
    if not any(ends_the_newest(action) and action.delayed for action in here):
        return False
    if any(_owner(view, stash).actor.key == call.actor.key for stash in status.stashes(workspace.repo)[:1]):
        return True
    # Then it has popped already, or is about to push. Pushing a whole worktree ends with a reset.
    pushes = (
        action for action in here if action.kind == "stash" and not (action.delayed or action.pathspecs)
    )
    return any(not here[push].head_left_since(call.started_at - CLOCK_TICK) for push in pushes)


def _owner(view: Snapshot, stash: status.Stash) -> _Owner:
    """A stash's recorded owner, or else who has just pushed it.

    A lone suspect may pop it, which loses nothing, but is asked before it drops what may be the person's.
    """
    if recorded := records.load(_Owner, view.get(MARKS, _key(stash))):
        return recorded
    for subcommands in (["stash"], _AUTOSTASHING):
        if (pusher := refs.explain(InFlight(view), subcommands, second=stash.made_at)).foreseen:
            break
    return _Owner(pusher.actors[0], view.now, pusher.is_unsure) if len(pusher.actors) == 1 else _Owner(PERSON)


def _key(stash: status.Stash) -> str:
    return f"stash-{stash.commit}"
