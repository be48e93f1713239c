"""Keeping what neither git nor the work log has a copy of, whenever a checkout has been recorded."""

from collections.abc import Collection, Iterable

from dibs import health, limits
from dibs.errors import DibsError
from dibs.git import artifacts
from dibs.hooks.context import Hook
from dibs.text import listing
from dibs.worklog import large_files
from dibs.worklog.ignored import survey
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import copies
from dibs.worklog.storage.revisions import FileLog
from dibs.workspace import Place, Workspace


def keep(hook: Hook, checkout: TrackedCheckout) -> None:
    """Keep the checkout's small ignored files, and its large uncommitted ones."""
    try:
        survey.run(checkout.workspace, checkout.status.ignored)
    except (DibsError, OSError) as error:
        health.note_fault(checkout.workspace.state, hook.actor.host, error)
    keep_large(hook, checkout.workspace, _uncommitted(checkout))


def keep_doomed(hook: Hook, checkout: TrackedCheckout, doomed: Collection[str]) -> None:
    """Keep the files, at or below these paths, that are too large or too many to have been kept beforehand."""
    workspace, folders = checkout.workspace, tuple(f"{path}/" for path in doomed)
    logs = [log for log in _uncommitted(checkout) if f"{log.path}/".startswith(folders)]
    keep_large(hook, workspace, logs, {log.path for log in logs})
    many = (path for some in checkout.bulk.values() for path in some if f"{path}/".startswith(folders))
    places = [Place(workspace, path) for path in many if not artifacts.is_replaceable_file(path)]
    if stored := copies.store_all(places[: limits.REMOVED_FILES]):
        with workspace.local.transaction() as transaction:
            copies.add_to_history(workspace.state, transaction, list(filter(None, stored.values())))
    if lost := [place.path for place in places if not stored.get(place)]:
        hook.notices.append(f"There were too many files to keep. Not kept: {listing(lost)}.")


def keep_large(
    hook: Hook, workspace: Workspace, logs: Iterable[FileLog], doomed: Collection[str] = ()
) -> None:
    try:
        left_out = large_files.keep(workspace, logs, doomed)
    except (DibsError, OSError) as error:
        health.note_fault(workspace.state, hook.actor.host, error)
        return
    if left_out:
        most = limits.REPLACED_FILE_BYTES // limits.MB
        text = f"Not kept, since dibs has no room or time, or a file is over {most} MB: {listing(left_out)}."
        hook.report_reduced_protection("large-files", f"{text} Copy or commit what must not be lost.")


def _uncommitted(checkout: TrackedCheckout) -> list[FileLog]:
    return [log for path, log in checkout.logs.items() if path in checkout.status.by_path]
