"""Who works in a checkout, whose branch was switched under them, and whose merge or rebase has stopped there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.branches import makers
from dibs.branches.refs import Checkout
from dibs.git import ancestry, operations, status
from dibs.names import fingerprint
from dibs.store import Snapshot, Transaction, records
from dibs.worklog.storage import logs, unlogged_reads
from dibs.worklog.storage.revisions import Cause, FileLog
from dibs.workspace import MARKS, Place, Workspace


@dataclass(frozen=True)
class LeftBranch:
    """The branch that an actor was working on when someone else switched its checkout."""

    branch: str = ""
    by: tuple[Actor, ...] = ()  # none if no agent's command was running
    at: float = 0.0


@dataclass(frozen=True)
class Operation:
    """A merge, rebase or the like that has stopped halfway."""

    name: str = ""
    started_by: tuple[Actor, ...] = ()
    incoming: str = ""  # the commit that is being merged or picked, or rebased onto


def residents(view: Snapshot, root: str) -> list[Actor]:
    """The live actors whose working folder is in this worktree."""
    return [life.actor for life in actors.live(view) if life.actor.worktree == root]


def workers(workspace: Workspace) -> list[Actor]:
    """The live actors that are in this checkout and have edited or committed there, or have uncommitted work in it."""
    view, root = workspace.local.snapshot(), workspace.repo.root
    edited = {path: _editors(log) for path, log in logs.in_checkout(view, workspace.repo).items()}
    committers = (
        maker for made in makers.load(view).by_id.values() if made.worktree == root for maker in made.makers
    )
    found = _live_owners(view, [*committers, *(actor for each in edited.values() for actor in each)])
    if all(actor.worktree == root for actor in found):
        return found
    uncommitted = [actor for entry in status.uncommitted(root) for actor in edited.get(entry.path, ())]
    from_afar = _live_owners(view, uncommitted)
    return [actor for actor in found if actor.worktree == root or actor in from_afar]


def users_of(workspace: Workspace, paths: Sequence[str]) -> dict[Actor, list[str]]:
    """The live actors that have read or edited these files here, each with its files."""
    view = workspace.local.snapshot()
    known = logs.in_checkout(view, workspace.repo)
    live = {life.actor.key: life.actor for life in actors.live(view)}
    found: dict[Actor, list[str]] = {}
    for path in paths:
        log, place = known.get(path, FileLog()), Place(workspace, path)
        readers = [live[read.reader] for read in log.reads if read.reader in live]
        readers += [actor for actor in live.values() if unlogged_reads.load(view, actor, place)]
        for actor in _live_owners(view, [*_editors(log), *readers]):
            found.setdefault(actor, []).append(path)
    return found


def _editors(log: FileLog) -> list[Actor]:
    keys = {
        key for each in log.revisions if each.cause in (Cause.TOOL, Cause.COMMAND) for key in each.authors
    }
    return [actor for actor in log.actors if actor.key in keys]


def _live_owners(view: Snapshot, authors: Iterable[Actor]) -> list[Actor]:
    return makers.others_among(view, authors, ())


def left_branch(view: Snapshot, actor: Actor, checkout: Checkout) -> LeftBranch | None:
    return records.load(LeftBranch, view.get(MARKS, _left_key(actor, checkout)))


def note_switch(
    transaction: Transaction, before: Checkout, after: Checkout, by: Sequence[Actor], under: Iterable[Actor]
) -> None:
    """Remember the branch that each actor ``under`` a switch was on, unless it made the switch or is back on it."""
    for actor in under:
        left = left_branch(transaction, actor, before) or LeftBranch(
            before.branch, tuple(by), transaction.now
        )
        if [each.key for each in by] == [actor.key] or left.branch == after.branch:
            accept_branch(transaction, actor, after)
        else:
            transaction.put(MARKS, _left_key(actor, after), records.dump(left))


def accept_branch(transaction: Transaction, actor: Actor, checkout: Checkout) -> None:
    transaction.delete(MARKS, _left_key(actor, checkout))


def _left_key(actor: Actor, checkout: Checkout) -> str:
    return f"left-branch-{fingerprint(f'{actor.key} {checkout.head}')}"


def operation(view: Snapshot, checkout: Checkout) -> Operation | None:
    """The merge or rebase that has stopped in this checkout, with who started it. None if its start was not seen."""
    found = records.load(Operation, view.get(MARKS, _operation_key(checkout)))
    return found if found and found.name == checkout.operation else None


def note_operation(transaction: Transaction, checkout: Checkout, started: Operation) -> None:
    transaction.put(MARKS, _operation_key(checkout), records.dump(started))


def incoming(workspace: Workspace, name: str) -> str:
    """The commit that the operation in this checkout is bringing in; empty if git does not say."""
    if name == "rebase":
        return operations.rebase_state(workspace.repo, "onto").decode()
    return ancestry.commit_of(workspace.repo.root, f"{name.upper().replace('-', '_')}_HEAD")


def _operation_key(checkout: Checkout) -> str:
    return f"operation-{fingerprint(checkout.head)}"
