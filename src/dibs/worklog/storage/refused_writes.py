"""Each actor's last refused write to a file, kept so that it can be merged without being sent again."""

from contextlib import suppress
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.worklog.storage import logs, objects
from dibs.worklog.storage.revisions import ABSENT, RefusedVersions
from dibs.workspace import Place, Workspace

_KEPT = 20  # for one file


@dataclass(frozen=True)
class RefusedWrite:
    """The two contents with which ``dibs merge`` can carry out a write that was refused."""

    seen: bytes  # the file without the changes that the writer had not seen
    proposed: bytes


def keep(place: Place, writer: Actor, write: RefusedWrite | None) -> None:
    """Keep a refused write until its writer next changes the file. ``write`` is None if its content is not known."""
    workspace, ids = place.workspace, [ABSENT, ABSENT]
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        if log := logs.load(transaction, place):
            private = objects.is_private(workspace.state, *log.contents_needed())
            for at, data in enumerate((write.seen, write.proposed) if write else ()):
                ids[at] = objects.content_id(data)
                objects.put(workspace.state, ids[at], data, log.content, private=private)
            others = [each for each in log.refusals if each.writer != writer.key]
            logs.save(
                transaction, replace(log, refusals=(*others, RefusedVersions(writer.key, *ids))[-_KEPT:])
            )


def last(workspace: Workspace, writer: Actor, path: str) -> RefusedWrite | None:
    log = logs.load(workspace.local.snapshot(), Place(workspace, path))
    if not log or not (refusal := log.refusal_of(writer.key)):
        return None
    seen, proposed = (objects.read(workspace.state, each) for each in (refusal.seen, refusal.proposed))
    return None if seen is None or proposed is None else RefusedWrite(seen, proposed)
