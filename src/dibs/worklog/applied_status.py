"""A checkout's status against the applied versions, in which a branch's lines are committed and not anyone's own."""

from dataclasses import replace

from dibs.applied import state
from dibs.applied.record import Applied, ChangedBlob
from dibs.git.status import StatusEntry
from dibs.worklog.record.tracking import TrackedCheckout


def against_applied(checkout: TrackedCheckout, applied: Applied | None = None) -> TrackedCheckout:
    """Each entry's ``head`` is the file's applied version. A file that holds just that is not listed."""
    applied = applied or state.load(checkout.workspace, checkout.status.head)
    if not applied.versions:
        return checkout
    entries = [each for each in checkout.status.entries if each.path not in applied.files]
    for version in (
        each for each in applied.versions if not (each.old.is_submodule or each.new.is_submodule)
    ):
        log, entry = checkout.logs.get(version.path), checkout.status.by_path.get(version.path)
        if entry is None and version.old != version.new:  # it is as in HEAD, and so lacks a branch's lines
            entry = StatusEntry(
                version.path, " M" if version.old else " D", index=version.old, mode=version.old.mode
            )
        elif entry is None or (
            log and not entry.staged and _holds(entry, log.content, log.last.mode, version)
        ):
            continue
        entries.append(replace(entry, head=version.new))
    return replace(checkout, status=replace(checkout.status, entries=entries))


def _holds(entry: StatusEntry, content: str, mode: str, version: ChangedBlob) -> bool:
    return content == version.new.id and (not content or (entry.mode or mode) == version.new.mode)
