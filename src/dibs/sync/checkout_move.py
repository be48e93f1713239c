"""The one job of a sync: the files, the index, HEAD and the branches move together."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from dibs.agents.identity import Actor
from dibs.applied import versions
from dibs.applied.record import Applied
from dibs.git import blobs
from dibs.git.blobs import Difference
from dibs.git.index import tree_of
from dibs.inbox.alerts import Message
from dibs.ownlines.branch import changing, working_files
from dibs.ownlines.derived import applied_lockfiles
from dibs.sync import conflict_report
from dibs.sync.carry.plan import plan
from dibs.worklog import writer
from dibs.worklog.storage import disk
from dibs.worklog.writer import Job
from dibs.workspace import Place, Workspace


def run(
    workspace: Workspace,
    caller: Actor,
    upstream: str,
    before: Applied,
    after: Applied,
    merged: Sequence[str],
    job: Job,
) -> list[str]:
    """Returns the working files that changed. Raises ``SyncConflict``, and ``Stale``.

    ``job`` has the refs. A file that a branch changes goes by its applied version, and any other by HEAD's.
    """
    repo, old = workspace.repo, tree_of(workspace.repo, before.head)
    before = _with_deleted_branches(workspace, before, merged)
    gained = blobs.between(repo, old, after.head) if before.branches and before.head != after.head else {}
    # Next to a merged branch's lines, upstream's are that work in a new form, and so no rival to a neighbour's.
    strict = gained.keys() - {
        each.path for branch in before.branches if branch.name in merged for each in branch.changes
    }
    after, clashes, notices = applied_lockfiles.recombined(repo, before, after, strict)
    if clashes:
        raise conflict_report.of_branches(workspace, caller, upstream, after, clashes)
    on_branches = working_files.plan(workspace, caller, before, after, strict=strict)
    found = conflict_report.as_files(on_branches.clashes)
    job = replace(job, files=on_branches.updates, applied=after if before.branches else None)
    with ExitStack() as stack:
        if before.head != after.head:
            carried = stack.enter_context(
                plan(workspace, caller, old, after.head, {*before.files, *after.files})
            )
            found += carried.clashes
            files = {**carried.files, **job.files}
            job = replace(job, files=files, index=carried.index, skip_worktree=carried.skip_worktree)
        if found:
            raise conflict_report.of_uncommitted_work(workspace, caller, upstream, found)
        writer.run(workspace, caller, job)
    _update_submodule_folders(workspace, job.index)
    changing.tell(workspace, [Message(caller, each) for each in notices])
    return sorted(job.files)


def _with_deleted_branches(workspace: Workspace, before: Applied, merged: Sequence[str]) -> Applied:
    """A forge's tool deletes a branch as it merges it. Its lines are still in the files, and must give way too."""
    deleted = [
        replace(each, tip=each.held) for each in before.branches if each.name in merged and not each.tip
    ]
    return (
        versions.recombined(workspace.repo, before, before.with_branches(deleted))[0] if deleted else before
    )


def _update_submodule_folders(workspace: Workspace, entries: Mapping[str, Difference]) -> None:
    """As in git, a new submodule gets an empty folder, and a removed one loses its folder only if that is empty."""
    for path, entry in entries.items():
        place = Place(workspace, path)
        with suppress(OSError):
            if entry.new.is_submodule and not disk.is_behind_a_link(place):
                os.makedirs(place.file)
            elif entry.old.is_submodule and not entry.new and not disk.is_behind_a_link(place):
                os.rmdir(place.file)
