"""Ending the logs that have done their job: those of removed worktrees and committed work."""

import os
from dataclasses import replace

from dibs import limits
from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.git import status
from dibs.worklog.overwrite import loss_reports, losses
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import logs, migration, pruning
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.recorded import Explanation, Recorded
from dibs.worklog.storage.revisions import ABSENT, PERSON, Cause, Revision
from dibs.workspace import Place, Workspace


def report_removed_worktrees(workspace: Workspace, remover: Actor = PERSON) -> None:
    """Tell those whose uncommitted work went with a worktree that is no longer there."""
    every = logs.everywhere(workspace.local.snapshot())
    missing = {
        root for root in {log.worktree for log in every if log.checkout} if root and not os.path.isdir(root)
    }
    if not missing:
        return
    present = set(map(logs.checkout_of, workspace.repo.worktrees()))  # git may have moved it
    with workspace.local.transaction() as transaction:
        gone = [
            log
            for log in logs.everywhere(transaction)
            if log.worktree in missing and log.checkout not in {"", *present}
        ]
        for log in gone:
            logs.save(transaction, replace(log, worktree=""))
    explanation = Explanation(Cause.GIT, (remover,))
    for root in {log.worktree for log in gone}:
        recorded = [
            Recorded(Place(workspace, log.path), log, log.with_revision(Revision(), [remover]), explanation)
            for log in gone
            if log.worktree == root and log.content != ABSENT
        ]
        loss_reports.tell(workspace, losses.find(workspace, recorded), root)


def forget(place: Place) -> list[Version]:
    """Remove the logs and the kept versions of a file, or of all in a folder. Returns those versions.

    A file that was renamed also loses the versions that it had under its earlier names.
    """
    workspace, checkout = place.workspace, logs.checkout_of(place.workspace.repo)

    migration.migrate(workspace)

    def is_doomed(version: Version) -> bool:
        is_here = version.worktree == workspace.repo.root or not os.path.isdir(version.worktree)
        was_this_file = version.path in earlier_names and version.content in contents
        return is_here and (place.contains(version.path) or was_this_file)

    with workspace.local.transaction() as transaction:
        here = [log for log in logs.everywhere(transaction) if log.checkout == checkout or not log.worktree]
        doomed = [log for log in here if place.contains(log.path)]
        earlier_names = {each.renamed_from for log in doomed for each in log.revisions}
        contents = {each.content for log in doomed for each in log.revisions}
        doomed += [log for log in here if log.path in earlier_names and log.content == ABSENT]
        return pruning.forget(workspace.state, transaction, doomed, is_doomed)


def drop_finished_logs(checkout: TrackedCheckout) -> None:
    """A committed file needs no log once nobody is left who could undo its changes unseen."""
    workspace, view = checkout.workspace, checkout.workspace.local.snapshot()
    oldest = min([view.now - limits.DAY, *(life.remembers_since for life in actors.live(view))])
    clean = [log for path, log in checkout.logs.items() if path not in checkout.status.by_path]
    finished = [log for log in clean if log.last.at < oldest]
    if finished and status.stashes(workspace.repo):  # stashed lines get their authors back from the log
        finished = [
            log
            for log in finished
            if log.last.cause != Cause.GIT or view.now - log.last.at > limits.HISTORY_AGE
        ]
    finished += [log for log in logs.everywhere(view) if not log.worktree and log.last.at < oldest]
    if finished:
        with workspace.local.transaction() as transaction:
            latest = {log.key: log for log in logs.everywhere(transaction)}
            for log in finished:
                if latest.get(log.key) == log:
                    logs.delete(transaction, log)
