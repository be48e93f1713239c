"""Whose stash is whose. Git does not record who pushed one, so it is the person's unless a command was seen to."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.git import status
from dibs.git.repo import enclosing
from dibs.shell.command import parse
from dibs.shell.effects import GitAction
from dibs.store import Snapshot, Transaction, records
from dibs.system import paths
from dibs.worklog.overwrite.protection import Author, Roster
from dibs.worklog.storage.disk import CLOCK_TICK
from dibs.worklog.storage.revisions import NOBODY, PERSON
from dibs.workspace import MARKS, Workspace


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


def note_existing(workspace: Workspace) -> None:
    """Record the owners of the existing stashes, before a command that may push one.

    Git dates a stash in whole seconds, which is too coarse to tell the new one from these.
    """
    _note(workspace, status.stashes(workspace.repo), _owner)


def note_new(workspace: Workspace, call: OpenCall, *, has_persons_work: bool) -> None:
    """The stashes that appeared while this command ran are its actor's."""
    new = [stash for stash in status.stashes(workspace.repo) if stash.made_at >= int(call.started_at)]
    _note(workspace, new, lambda view, _: _Owner(call.actor, view.now, has_persons_work))


def rival_that_will_pop(workspace: Workspace, actor: Actor) -> Actor | None:
    """Another actor whose running command is yet to end whichever stash is the newest."""
    view = workspace.local.snapshot()
    rivals = (
        call for call in _stashing(view) if call.actor.key != actor.key and not call.is_abandoned(view.now)
    )
    return next((call.actor for call in rivals if _is_yet_to_pop(workspace, view, call)), None)


def ends_the_newest(action: GitAction) -> bool:
    return action.kind == "unstash" and action.revision in ("", "stash@{0}")


def disown(transaction: Transaction, selected: Callable[[Actor], bool]) -> None:
    for key in transaction.keys(MARKS):
        owner = records.load(_Owner, transaction.get(MARKS, key)) if key.startswith("stash-") else None
        if owner and selected(owner.actor):
            transaction.put(MARKS, key, records.dump(replace(owner, actor=NOBODY, at=0.0)))


def _note(
    workspace: Workspace, stashes: list[status.Stash], owner: Callable[[Snapshot, status.Stash], _Owner]
) -> None:
    view = workspace.local.snapshot()
    if unowned := [stash for stash in stashes if view.get(MARKS, _key(stash)) is None]:
        with workspace.local.transaction() as transaction:
            for stash in (each for each in unowned if transaction.get(MARKS, _key(each)) is None):
                transaction.put(MARKS, _key(stash), records.dump(owner(transaction, stash)))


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
    """A stash's recorded owner, or else the actor whose running command may have pushed it, or else the person."""
    pushing = (
        _Owner(call.actor, view.now) for call in _stashing(view) if int(call.started_at) <= stash.made_at
    )
    return records.load(_Owner, view.get(MARKS, _key(stash))) or next(pushing, _Owner(PERSON))


def _stashing(view: Snapshot) -> list[OpenCall]:
    running = (call for call in calls.in_flight(view) if call.running and not call.is_lingering)
    return [call for call in running if "stash" in call.spelled_out]


def _key(stash: status.Stash) -> str:
    return f"stash-{stash.commit}"
