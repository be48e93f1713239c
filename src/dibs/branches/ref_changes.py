"""Acting on what has happened between two states of the refs: it is recorded, and both sides hear of any loss."""

from collections.abc import Sequence

from dibs.branches import accidental_reverts, checkouts, loss_reports, losses, makers, new_commits
from dibs.branches.checkouts import Operation
from dibs.branches.interval import Interval
from dibs.branches.new_commits import CommitSource, NewCommit
from dibs.branches.refs import HEADS, Checkout
from dibs.inbox import alerts
from dibs.worklog import loss_notices
from dibs.workspace import Workspace

_SWITCHING = ("switch", "checkout", "bisect", "rebase", "symbolic-ref", "stash")


def compare(interval: Interval) -> None:
    workspace, added = interval.workspace, list(new_commits.find(interval))
    if unrecorded := [each.made for each in added if each.origin != CommitSource.DIBS and each.made.makers]:
        with workspace.local.transaction() as transaction:
            makers.save(transaction, unrecorded)
    if by_commands := [each.made for each in added if each.origin == CommitSource.COMMAND]:
        makers.add_to_journal(workspace, by_commands)
    for old, new, there in interval.checkouts():
        _note_switch(interval, old, new, there)
        _note_commits(there, new, added)
        if new.operation not in ("", old.operation):
            by = interval.explain([new.operation, "pull"], new.root).actors
            started = Operation(new.operation, by, checkouts.incoming(there, new.operation))
            with workspace.local.transaction() as transaction:
                checkouts.note_operation(transaction, new, started)
        tip = interval.after.tips.get(new.ref)
        if tip and old.branch == new.branch and tip not in {each.made.commit.id for each in added}:
            accidental_reverts.drift_of(there, tip)
    for loss in losses.find(interval, added):
        loss_notices.report(workspace, loss)


def _note_switch(interval: Interval, old: Checkout, new: Checkout, there: Workspace) -> None:
    is_renamed = not (
        old.is_detached
        or new.is_detached
        or HEADS + old.branch in interval.after.tips
        or new.ref in interval.before.tips
    )
    if old.branch != new.branch and not is_renamed and (workers := checkouts.workers(there)):
        by = interval.explain(_SWITCHING, new.root, new.branch).actors
        with there.local.transaction() as transaction:
            checkouts.note_switch(transaction, old, new, by, workers)


def _note_commits(there: Workspace, checkout: Checkout, added: Sequence[NewCommit]) -> None:
    """An actor that commits after its branch was switched hears where the commit went, and then works there."""
    for made in (each.made for each in added if each.origin in (CommitSource.COMMAND, CommitSource.DIBS)):
        is_here = (made.worktree, made.branch) == (checkout.root, checkout.branch) and not made.uncertain
        if is_here and (left := checkouts.left_branch(there.local.snapshot(), made.makers[0], checkout)):
            with there.local.transaction() as transaction:
                checkouts.accept_branch(transaction, made.makers[0], checkout)
                alerts.send(
                    transaction, made.makers[0], loss_reports.of_commit_after_switch(made, left.branch)
                )
