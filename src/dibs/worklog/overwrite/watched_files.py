"""The files in which an actor's work lies on top of another session's.

A host's own undo, such as Claude Code's ``/rewind``, puts back such a file as the other session had found it, and runs
no hook. So the actor looks at these files on each of its calls, which costs one ``lstat`` for each.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.store import Snapshot, records
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import Cause
from dibs.workspace import MARKS, Workspace

_MOST = 100  # for one actor; of any others it hears by the end of its turn


def signatures(view: Snapshot, actor: Actor) -> dict[str, str]:
    """Each watched file, by absolute path, with its signature when the actor last looked."""
    match view.get(MARKS, _key(actor)):
        case {"files": dict(files)}:
            return files
    return {}


def update(workspace: Workspace, actor: Actor, seen: Mapping[str, str]) -> None:
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        latest = list((signatures(transaction, actor) | dict(seen)).items())[-_MOST:]
        transaction.put(MARKS, _key(actor), {"v": records.VERSION, "files": dict(latest)})


def add(workspace: Workspace, recorded: Sequence[Recorded]) -> None:
    """Have the authors of new revisions watch those files that another session has edited before."""
    files: dict[Actor, set[str]] = {}
    for each in recorded:
        log = each.before
        editors = {one for edit in log.revisions if edit.cause == Cause.TOOL for one in log.authors_of(edit)}
        for author in () if each.by_git else each.explanation.authors:
            if author.session and any(one.session not in ("", author.session) for one in editors):
                files.setdefault(author, set()).add(each.place.file)
    for author, some in files.items():
        if new := some - signatures(workspace.local.snapshot(), author).keys():
            update(workspace, author, dict.fromkeys(sorted(new), ""))


def _key(actor: Actor) -> str:
    return f"watched-{actor.key}"
