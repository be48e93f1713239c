"""Keeping whole files of which the work log has no content: ignored ones, and those that are too large for it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.store import Transaction
from dibs.textdiff.content import Mode
from dibs.worklog.storage import disk, history, objects, pruning
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.revisions import PERSON
from dibs.workspace import Place


def store(place: Place, author: Actor = PERSON) -> Version | None:
    """Stream a regular file into the object store. Returns its version, which is not listed yet.

    None if the file is too large, cannot be read or stored, or changed while it was read.
    """
    workspace, on_disk = place.workspace, disk.look(place.file)
    if not on_disk.exists or on_disk.mode == Mode.SYMLINK or on_disk.size > limits.REPLACED_FILE_BYTES:
        return None
    if disk.is_behind_a_link(place):
        return None
    with suppress(OSError):
        content = objects.id_of_file(place.file)
        private = objects.is_private_file(workspace.state, place.file, workspace.repo.root)
        if objects.put_file(workspace.state, content, place.file, private=private):
            now = workspace.local.snapshot().now
            version = history.new_version(place, content, on_disk.size, on_disk.mode, author, now)
            return replace(version, permissions=on_disk.permissions)
    return None


def store_all(places: Iterable[Place]) -> dict[Place, Version | None]:
    """Store files, the smallest first, for as long as the hook's time and ``limits.REPLACED_BYTES`` last."""
    sizes = {place: disk.look(place.file).size for place in places}
    stored: dict[Place, Version | None] = dict.fromkeys(sizes)
    room = limits.REPLACED_BYTES
    for place in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[place]
        if room >= 0 and place.workspace.time_left() > 0:
            stored[place] = store(place)
    return stored


def add_to_history(state: str, transaction: Transaction, versions: Sequence[Version]) -> None:
    if versions:
        listed = history.add(state, versions)
        pruning.prune_if_due(state, transaction, listed, sum(each.size for each in versions))
