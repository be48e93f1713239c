"""Whose stash is whose. The stash list is shared by all worktrees, and git does not record who pushed."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from dibs.agents import actors, calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.git import status
from dibs.git.repo import enclosing
from dibs.shell.effects import GitAction
from dibs.store import Snapshot, Transaction, records
from dibs.text import quoted
from dibs.worklog.authorship import Life, may_discard
from dibs.worklog.blame import CLOCK_TICK
from dibs.workspace import MARKS, Workspace


@dataclass(frozen=True)
class _Owner:
    actor: Actor = Actor()
    at: float = 0.0


def note_new(workspace: Workspace, call: OpenCall) -> None:
    """The stashes that appeared while this command ran are its actor's."""
    new = [stash for stash in status.stashes(workspace.repo) if stash.made_at >= int(call.started_at)]
    with workspace.local.transaction() as transaction:
        for stash in new:
            if transaction.get(MARKS, _key(stash)) is None:
                transaction.put(MARKS, _key(stash), records.dump(_Owner(call.actor, transaction.now)))


def judge(workspace: Workspace, writer: Life, action: GitAction) -> str:
    """Why this pop, drop or clear is refused; empty if it is not."""
    view = workspace.local.snapshot()
    listed = status.stashes(workspace.repo)
    owners = [_owner(view, stash) for stash in listed]
    chosen = status.commit_of(action.cwd, action.revision or "stash@{0}")
    for at, (stash, owner) in enumerate(zip(listed, owners, strict=True)):
        doomed = "clear" in action.options or stash.commit == chosen
        if doomed and owner and not may_discard(writer, actors.author(view, owner.actor, owner.at)):
            own = [n for n, each in enumerate(owners) if each and each.actor.key == writer.actor.key]
            verb = "pop" if "pop" in action.options else "drop"
            way_on = (
                f"Name your own: git stash {verb} 'stash@{{{own[0]}}}'"
                if own
                else "You have none of your own."
            )
            return (
                f"stash@{{{at}}} holds the work of {owner.actor.shown}, and all worktrees share one stash list.\n"
                f"{way_on}\n`git stash show -p` and `git stash apply` leave a stash in place."
            )
    return ""


def judge_push(workspace: Workspace, writer: Life) -> str:
    """Why a new stash is refused: another's running command is yet to end whichever is the newest."""
    view = workspace.local.snapshot()
    for call in calls.in_flight(view):
        is_rival = call.may_write and "stash" in call.command and call.actor.key != writer.actor.key
        if is_rival and not call.is_abandoned(view.now) and _is_yet_to_pop(workspace, view, call):
            return (
                f"{call.actor.shown} is running {quoted(call.command, 80)}. All worktrees share one stash list, "
                "so that would take your stash for its own.\n"
                "Try again once it has ended. To try the committed code meanwhile: git worktree add --detach FOLDER"
            )
    return ""


def ends_the_newest(action: GitAction) -> bool:
    return action.kind == "unstash" and action.revision in ("", "stash@{0}")


def _is_yet_to_pop(workspace: Workspace, view: Snapshot, call: OpenCall) -> bool:
    from dibs.shell.command import parse

    actions = [effect for effect in parse(call.command, call.cwd).effects if isinstance(effect, GitAction)]
    repos = {action: next(enclosing(os.path.realpath(action.cwd)), None) for action in actions}
    here = {
        action: repo
        for action, repo in repos.items()
        if repo and repo.common_dir == workspace.repo.common_dir
    }
    if not any(ends_the_newest(action) and action.delayed for action in here):
        return False
    newest = (_owner(view, stash) for stash in status.stashes(workspace.repo)[:1])
    if any(owner and owner.actor.key == call.actor.key for owner in newest):
        return True
    # Then it has popped already, or is about to push. Pushing a whole worktree ends with a reset.
    pushes = (
        action for action in here if action.kind == "stash" and not (action.delayed or action.pathspecs)
    )
    return any(not here[push].head_left_since(call.started_at - CLOCK_TICK) for push in pushes)


def _owner(view: Snapshot, stash: status.Stash) -> _Owner | None:
    """The command that pushed it may still be running, as `git stash && make test` does."""
    pushing = (call for call in calls.in_flight(view) if "stash" in call.command and call.may_write)
    running = (_Owner(call.actor, view.now) for call in pushing if int(call.started_at) <= stash.made_at)
    return records.load(_Owner, view.get(MARKS, _key(stash))) or next(running, None)


def disown(transaction: Transaction, selected: Callable[[Actor], bool]) -> None:
    for key in transaction.keys(MARKS):
        owner = records.load(_Owner, transaction.get(MARKS, key)) if key.startswith("stash-") else None
        if owner and selected(owner.actor):
            transaction.delete(MARKS, key)


def _key(stash: status.Stash) -> str:
    return f"stash-{stash.commit}"
