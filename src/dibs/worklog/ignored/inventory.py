"""The record of one checkout's ignored files: who made each, and which version keeps it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from dibs.agents import ownership
from dibs.agents.identity import Actor
from dibs.events import WriteKind
from dibs.names import fingerprint
from dibs.store import Snapshot, Transaction, records
from dibs.system.paths import folders_above
from dibs.worklog.storage import logs
from dibs.workspace import MARKS, Place, Workspace


@dataclass(frozen=True)
class IgnoredFile:
    """An ignored file as it was last found. A path that ends in a slash stands for all in a large folder."""

    path: str = ""
    signature: str = ""
    size: int = 0
    noted_at: float = 0.0
    makers: tuple[Actor, ...] = ()  # any of these may have made it, and no other has changed it since
    version: str = ""  # empty if it is not kept
    content: str = ""  # that version's
    announced_by: str = ""  # the key of a call that has said that it will write the file
    announced: WriteKind = WriteKind.MODIFY


@dataclass(frozen=True)
class _Inventory:
    """How the files are stored."""

    files: tuple[IgnoredFile, ...] = ()


Inventory = Mapping[str, IgnoredFile]  # by path


def load(view: Snapshot, workspace: Workspace) -> Inventory:
    stored = records.load(_Inventory, view.get(MARKS, _key(workspace))) or _Inventory()
    return {each.path: each for each in stored.files}


def save(transaction: Transaction, workspace: Workspace, files: Iterable[IgnoredFile]) -> None:
    transaction.put(MARKS, _key(workspace), records.dump(_Inventory(tuple(files))))


def has(view: Snapshot, place: Place) -> bool:
    """Whether the file is listed, or lies in a large folder that is. Every Write asks, so nothing is decoded."""
    stored = (view.get(MARKS, _key(place.workspace)) or {}).get("files")
    paths = (
        (str(each.get("path")) for each in stored if isinstance(each, dict))
        if isinstance(stored, list)
        else ()
    )
    return any(place.path == path or (path.endswith("/") and place.path.startswith(path)) for path in paths)


def entry_for(known: Inventory, path: str) -> IgnoredFile | None:
    """The file's own entry, or else that of the large folder in which it lies."""
    folders = (f"{folder}/" for folder in reversed(folders_above(path)))
    return known.get(path) or next((known[folder] for folder in folders if folder in known), None)


def is_made_by(view: Snapshot, entry: IgnoredFile | None, actor: Actor) -> bool:
    """Whether the actor, or a subagent of its own that has ended, made the file."""
    makers = entry.makers if entry else ()
    return any(actor.key in (maker.key, ownership.owner(view, maker).key) for maker in makers)


def announce(workspace: Workspace, call_key: str, writes: Mapping[str, WriteKind]) -> None:
    """Note that a call is going ahead with these writes, so that what it does to the files is no news."""
    if not writes.keys().isdisjoint(load(workspace.local.snapshot(), workspace)):
        with workspace.local.transaction() as transaction:
            files = (
                replace(each, announced_by=call_key, announced=writes[path]) if path in writes else each
                for path, each in load(transaction, workspace).items()
            )
            save(transaction, workspace, files)


def forget(transaction: Transaction, place: Place) -> None:
    """Drop what is known of the contents below a place. Those files are not kept again until they change."""
    if known := load(transaction, place.workspace):
        files = (
            replace(each, version="", content="") if place.contains(path) else each
            for path, each in known.items()
        )
        save(transaction, place.workspace, files)


def _key(workspace: Workspace) -> str:
    return f"ignored-{fingerprint(logs.checkout_of(workspace.repo))}"
