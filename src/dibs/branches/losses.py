"""What agents have lost between two states of the refs: commits, committed lines, worktrees and merges."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import groupby

from dibs.agents.identity import Actor
from dibs.branches import (
    accidental_reverts,
    checkouts,
    dropped_commits,
    loss_reports,
    makers,
    new_commits,
    refs,
    reverted_lines,
)
from dibs.branches.dropped_commits import Drop, Moves
from dibs.branches.interval import Interval
from dibs.branches.new_commits import CommitSource, NewCommit
from dibs.branches.reverted_lines import Proposal
from dibs.git import blobs
from dibs.git.config import Config
from dibs.git.run import GitError
from dibs.worklog.loss_notices import Loss
from dibs.worklog.storage.revisions import PERSON
from dibs.workspace import Workspace

_COMMITS_CHECKED = 3  # of those that one command makes in a checkout, for lines that they take back
_REWRITING = ("reset", "rebase", "branch", "update-ref", "push")
_ALSO_REWRITING = ("commit", "checkout", "switch", "fetch", "pull")  # with such an option as --amend or -B


def find(interval: Interval, added: Sequence[NewCommit]) -> list[Loss]:
    """What live agents have lost in the interval. The ``added`` commits must have been recorded by now."""
    found = [*_removed_worktrees(interval), *_aborted_operations(interval)]
    with suppress(GitError):  # a damaged object must not keep the refs from being saved
        found += _dropped_commits(interval, added)
        found += _lines_taken_back(interval, added)
    return found


def _removed_worktrees(interval: Interval) -> Iterator[Loss]:
    for head, old in interval.before.checkouts.items():
        if head not in interval.after.checkouts:
            by = interval.explain(["worktree"], naming=os.path.basename(old.root)).actors
            if residents := makers.others_among(
                interval.view, checkouts.residents(interval.view, old.root), by
            ):
                tip, has_branch = interval.before.tips.get(old.ref, ""), old.ref in interval.after.tips
                yield loss_reports.of_worktree(by, residents, old, tip, has_branch=has_branch)


def _aborted_operations(interval: Interval) -> Iterator[Loss]:
    """The merges and rebases that were aborted, which shows in their having ended without moving their branch."""
    for old, new, _ in interval.checkouts():
        ref = old.head if old.branch == refs.DETACHED else refs.HEADS + old.branch
        went_nowhere = not new.operation and interval.before.tips.get(ref) == interval.after.tips.get(ref)
        if went_nowhere and (operation := checkouts.operation(interval.view, old)):
            by = interval.explain([old.operation, "reset", "checkout"], new.root, "--abort").actors
            if owners := makers.others_among(interval.view, operation.started_by, by):
                yield loss_reports.of_abort(by, owners, operation, new)


def _dropped_commits(interval: Interval, added: Sequence[NewCommit]) -> Iterator[Loss]:
    view, who_moved = interval.workspace.local.snapshot(), cache(partial(_who_moved, interval, added))
    moves = Moves(interval.before, interval.after)
    # If it is uncertain who did it, the maker is told even where it is among the suspects.
    drops = dropped_commits.dropped(
        interval.repo, view, moves, lambda ref: () if who_moved(ref)[1:] else who_moved(ref)
    )
    for ref, group in groupby(sorted(drops, key=lambda drop: drop.ref), lambda drop: drop.ref):
        lost, remote = list(group), refs.remote_and_branch(ref)[0]
        # To remove a remote here takes nothing off it.
        if not remote or remote in Config(interval.repo).remotes():
            yield loss_reports.of_drops(who_moved(ref), lost, still_there=_changes_remain(interval, lost[-1]))


def _who_moved(interval: Interval, added: Sequence[NewCommit], ref: str) -> tuple[Actor, ...]:
    """The actors that may have moved a ref. There are none if a fetch only showed what happened on the remote."""
    branch = refs.remote_and_branch(ref)[1]
    if not refs.is_remote(ref):
        checkout = interval.after.checkout_of(ref)
        root = checkout.root if checkout else ""
        rewriters = interval.explain(_REWRITING, root, branch)
        if rewriters.foreseen:
            return rewriters.actors
        for new in added:  # dibs amends for callers that run no command too, as through MCP
            if new.origin == CommitSource.DIBS and new.made.commit.id == interval.after.tips.get(ref):
                return new.made.makers[:1]
        return interval.explain(_ALSO_REWRITING, root, "--amend").actors
    pushers = interval.explain(["push"], naming=branch)
    if ref in interval.after.tips:
        return pushers.actors if new_commits.was_pushed(interval.repo, ref) else ()
    return (
        pushers.actors
        if pushers.foreseen or not interval.explain(["fetch", "pull", "remote"]).foreseen
        else ()
    )


def _changes_remain(interval: Interval, drop: Drop) -> bool:
    """Whether the commit was amended or squashed into another, or a reset has left its changes in the files."""
    if not drop.new_tip or refs.is_remote(drop.ref):
        return False
    if dropped_commits.has_changes_of(interval.repo, drop.new_tip, drop.commit.id):
        return True
    checkout = interval.after.checkout_of(drop.ref)
    there = checkout and interval.workspace.at_root(checkout.root)
    return bool(there and reverted_lines.files_match(there.repo, drop.commit))


def _lines_taken_back(interval: Interval, added: Sequence[NewCommit]) -> Iterator[Loss]:
    """The committed lines that new commits took back.

    The person's commits are checked only if a live agent has some.
    """
    origins = [CommitSource.COMMAND]
    if makers.any_of_others(interval.view, []):
        origins.append(CommitSource.OUTSIDE)
    by_id = {
        each.made.commit.id: each
        for each in added
        if each.origin in origins and len(each.made.commit.parents) == 1
    }
    for _, checkout, there in interval.checkouts():
        head = tip = interval.after.tips.get(checkout.ref, "")
        changed_since: set[str] = set()
        for _ in range(_COMMITS_CHECKED):
            if new := by_id.get(tip):
                yield from _taken_back_by(there, new, head, changed_since)
                tip, changed_since = new.made.commit.parents[0], changed_since | {*new.made.commit.paths}


def _taken_back_by(there: Workspace, new: NewCommit, head: str, changed_since: set[str]) -> Iterator[Loss]:
    commit, view = new.made.commit, there.local.snapshot()
    if commit.subject.startswith("Revert "):
        return
    by = (
        ()
        if new.origin == CommitSource.OUTSIDE
        else new.made.makers
        if new.made.uncertain
        else new.made.makers[:1]
    )
    changes = blobs.between(there.repo, commit.parents[0], commit.id)
    changes = {path: each for path, each in changes.items() if path not in changed_since}
    proposal = Proposal(
        commit.parents[0], changes, accidental_reverts.drift_of(there, head, commit.parents[0])
    )
    for found in accidental_reverts.accidents(there, by[0] if by else PERSON, proposal):
        theirs = filter(None, map(makers.load(view).of, found.commits))
        owners = list(dict.fromkeys(each for old in theirs for each in makers.concerned(view, old, by[:1])))
        if owners or by:
            yield loss_reports.of_taken_back(by, owners, new.made, found)
