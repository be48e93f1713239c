"""Which repositories an event is for.

Nearly always that is the one that the agent is in. A session that began outside any, as in a folder of several,
enters a repository with its first call that names something there. The repositories that it has entered are listed in
the folder of servers, so that each hears of the ends of its calls, of its turns and of the session.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from dibs.client import sockets
from dibs.errors import DibsError
from dibs.events import Event, Moment, Write
from dibs.names import fingerprint
from dibs.shell import command
from dibs.system import files, paths
from dibs.workspace import Workspace

_PATHS_TRIED = 50


@dataclass(frozen=True)
class Recipient:
    """A repository that is to handle an event."""

    workspace: Workspace
    from_outside: bool = False  # the session began in no repository
    is_new: bool = False  # so this one has not heard it start


def recipients(event: Event) -> list[Recipient]:
    """None of them has dibs turned off."""
    here = _first([event.cwd])
    if here and (event.home in ("", event.cwd) or _first([event.home])):
        return [Recipient(here)]
    if home := _first([event.home]):
        return [Recipient(_first(_written(event)) or home)]
    return _from_outside(event, here or _first(_named(event)))


def _from_outside(event: Event, reached: Workspace | None) -> list[Recipient]:
    entered = _entered(event)
    found = []
    if not reached and event.moment == Moment.BEFORE and any(call.command for call in event.calls):
        reached = _first(reversed(entered))  # a command that names no file may still end a process
    if reached:
        found.append(Recipient(reached, from_outside=True, is_new=reached.repo.root not in entered))
        if found[0].is_new:
            _enter(event, reached)
    if event.moment != Moment.BEFORE:
        others = {each.state: each for root in entered if (each := _first([root]))}
        others.pop(reached.state if reached else "", None)
        found += [Recipient(each, from_outside=True) for each in others.values()]
    if event.moment == Moment.END and not event.session.subagent:
        with suppress(OSError):
            os.remove(_list_of(event))
    return found


def _first(folders: Iterable[str]) -> Workspace | None:
    for folder in filter(None, folders):
        with suppress(DibsError):
            workspace = Workspace.open(folder, lenient=True, for_hook=True)
            if not workspace.settings.is_off:
                return workspace
    return None


def _written(event: Event) -> list[str]:
    return [_folder_of(write.path, event) for call in event.calls for write in call.writes]


def _named(event: Event) -> Iterator[str]:
    """The folders that the event's calls change, and then those that they only mention."""
    yield from _written(event)
    for call in event.calls:
        if call.command:
            parsed = command.parse(call.command, event.cwd, call.dialect)
            changed = (each.path if isinstance(each, Write) else each.cwd for each in parsed.effects)
            yield from (_folder_of(path, event) for path in [*changed, *parsed.paths][:_PATHS_TRIED])
        elif call.read:
            yield _folder_of(call.read, event)


def _folder_of(path: str, event: Event) -> str:
    path = paths.absolute(path, event.cwd)
    return path if os.path.isdir(path) else os.path.dirname(path)


def _entered(event: Event) -> list[str]:
    try:
        listed = files.decode_lines(files.read_bytes(_list_of(event)) or b"")
    except OSError:
        return []
    return [str(each.get("root")) for each in listed]


def _enter(event: Event, workspace: Workspace) -> None:
    with suppress(OSError):
        os.makedirs(sockets.folder(), 0o700, exist_ok=True)
        files.append_lines(_list_of(event), [{"root": workspace.repo.root}])


def _list_of(event: Event) -> str:
    if not event.session.id or not sockets.is_private(sockets.folder()):
        raise PermissionError("there is nowhere safe to list this session's repositories")
    return os.path.join(sockets.folder(), f"session.{fingerprint(event.session.id)}")
