"""What an agent reads and writes while a neighbour's commit hooks have put unstaged edits aside.

Edits are locked out meanwhile. Reads and scripts are not, so their agent is warned and their writes are kept.
"""

from dibs.agents.identity import Actor
from dibs.git import status
from dibs.text import listing
from dibs.worklog import history, tracking
from dibs.worklog.disk import on_disk, read_if_keepable
from dibs.workspace import Place, Workspace


def warning(workspace: Workspace, actor: Actor, committer: Actor, read: Place | None) -> list[str]:
    """After the actor's command, or its read of one file. Nothing is said if no file is out of place."""
    displaced = []
    entries = [] if read else status.uncommitted(workspace.repo.root)
    unstaged = {entry.path for entry in entries if entry.unstaged}
    with workspace.local.transaction() as transaction:
        known = {each.path: each.content for each in tracking.in_checkout(transaction, workspace.repo.root)}
        for path in known.keys() & {read.path} if read else sorted(known.keys() | unstaged):
            place = Place(workspace, path)
            disk = on_disk(place.file, transaction.now)
            data = read_if_keepable(place, disk)
            if data is None or (content := history.content_id(data)) == known.get(path):
                continue
            displaced.append(path)
            if path in unstaged and not history.has(workspace.state, content):
                history.keep(place, data, content, actor, transaction.now, executable=disk.executable)
    if not displaced:
        return []
    return [
        f"{committer.shown} is committing here, and the commit's hooks hide and may roll back unstaged edits. "
        f"So what you just saw of {listing(displaced)}, or wrote there, may not last. "
        "Look again in a moment; `dibs history` has each version."
    ]
