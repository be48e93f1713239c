"""A file tool that would replace or remove an ignored file. The inventory knows those, so no git is started."""

from collections.abc import Sequence

from dibs.events import WriteKind
from dibs.git import artifacts
from dibs.guards import ignored_files as guard
from dibs.guards.objection import Objection
from dibs.hooks.checks.write_targets import WriteTarget
from dibs.hooks.context import Hook
from dibs.worklog.ignored import inventory, search
from dibs.worklog.storage import disk, logs
from dibs.worklog.storage.revisions import Cause
from dibs.workspace import Place


def objection(hook: Hook, targets: Sequence[WriteTarget]) -> Objection | None:
    sizes = {}
    for target in targets:
        if target.file and target.write.kind in (WriteKind.REPLACE, WriteKind.REMOVE) and not target.moved_to:
            size = disk.look(target.file.file).size
            if (
                size
                and _is_guarded(hook, target.file)
                and not search.keeps_its_lines(target.file, target.write.content)
            ):
                sizes[target.file.seen_from(hook.workspace.repo.root)] = size
    return guard.check(sizes, "", is_clean=False)


def _is_guarded(hook: Hook, place: Place) -> bool:
    """Whether this is an ignored file that the caller did not make. One that an agent has edited has another guard."""
    view = place.workspace.local.snapshot()
    if not inventory.has(view, place) or artifacts.is_replaceable_file(place.path):
        return False
    log = logs.load(view, place)
    if log and any(each.cause in (Cause.TOOL, Cause.COMMAND) for each in log.revisions):
        return False
    entry = inventory.entry_for(inventory.load(view, place.workspace), place.path)
    is_own = inventory.is_made_by(view, entry, hook.actor)
    return not is_own and not artifacts.is_compiled(place.file, search.sample_of(place.file))
