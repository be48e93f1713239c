"""Keeping uncommitted files that are too large to be followed line by line."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from dibs import limits
from dibs.worklog.storage import copies, disk, history, logs
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.revisions import ABSENT, TOO_LARGE, Cause, FileLog
from dibs.workspace import Place, Workspace


def keep(workspace: Workspace, uncommitted: Iterable[FileLog], doomed: Collection[str] = ()) -> list[str]:
    """Give a version to each large file that has none. Returns the paths of those that could not be kept.

    A version that has been pruned is made again only for the ``doomed`` paths, which are about to be replaced.
    """
    large = {log.path: log for log in uncommitted if log.content.startswith(TOO_LARGE)}
    kept = {log.version for log in large.values()} - {""}
    if kept and not large.keys().isdisjoint(doomed):
        kept -= {large[path].version for path in doomed if path in large} - history.restorable(
            workspace.state, kept
        )
    due = [log for log in large.values() if log.version not in kept]
    # What a log cannot read counts as too large too. It is another user's, so there is nothing to say of it.
    due = [log for log in due if disk.look(workspace.repo.file(log.path)).size > limits.HISTORY_FILE_BYTES]
    stored = copies.store_all(Place(workspace, log.path) for log in due)
    if any(stored.values()):
        with workspace.local.transaction() as transaction:
            versions = []
            for place, version in stored.items():
                log = logs.load(transaction, place)
                if version and log and log.content == disk.identify(None, disk.look(place.file)):
                    versions.append(_described(version, log, is_doomed=place.path in doomed))
                    logs.save(transaction, replace(log, version=version.id))
            copies.add_to_history(workspace.state, transaction, versions)
    return [place.path for place, version in stored.items() if not version]


def _described(version: Version, log: FileLog, *, is_doomed: bool) -> Version:
    """The version with its author.

    A large new file that a command wrote counts as build output, and is pruned first.
    """
    author = log.author_of(log.last)
    looks_built = log.last.cause == Cause.COMMAND and log.revisions[0].content == ABSENT and not is_doomed
    return replace(version, agent=author.name, label=author.label, cause=log.last.cause, bulk=looks_built)
