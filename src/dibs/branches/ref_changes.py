"""Acting on what has happened between two states of the refs: it is recorded, and both sides hear of any loss."""

from collections.abc import Sequence
from contextlib import suppress

from dibs.branches import (
    accidental_reverts,
    checkouts,
    loss_reports,
    losses,
    makers,
    new_commits,
    refs,
    unpublished,
)
from dibs.branches.checkouts import Operation
from dibs.branches.interval import Interval
from dibs.branches.new_commits import CommitSource, NewCommit
from dibs.branches.refs import HEADS, Checkout
from dibs.git.run import GitError
from dibs.inbox import alerts
from dibs.text import printable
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
    with suppress(GitError):
        _tell_of_pushes(interval)
    for loss in losses.find(interval, added):
        loss_notices.report(workspace, loss)


def _tell_of_pushes(interval: Interval) -> None:
    """A live agent hears when another has published its commit, which it may have meant to amend."""
    repo, before, view = interval.repo, interval.before, interval.workspace.local.snapshot()
    moved = {ref: tip for ref, tip in interval.after.tips.items() if before.tips.get(ref) != tip}
    pushers = interval.explain(["push"])
    if not pushers.foreseen or pushers.is_unsure or not makers.any_of_others(view, pushers.actors):
        return
    for ref in (ref for ref in moved if refs.is_remote(ref) and new_commits.was_pushed(repo, ref)):
        pushed, who = unpublished.leading_to(repo, before, [moved[ref]]), pushers.actors[0].shown
        where = printable(refs.short_name(ref))
        messages = [
            alerts.Message(owner, f"{who} pushed your commit {each.commit.shown} to {where}.", can_wait=True)
            for each in unpublished.of_others(repo, view, before, pushed, pushers.actors)[:5]
            for owner in each.owners
        ]
        if messages:
            with interval.workspace.local.transaction() as transaction:
                alerts.send_all(transaction, messages)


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
