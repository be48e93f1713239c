"""What an agent reads and writes while a neighbour's commit hooks have put unstaged edits aside.

Edits are locked out meanwhile. Reads and scripts are not, so their agent is warned and their writes are kept.
"""

from dibs.agents import calls
from dibs.git import status
from dibs.hooks.context import Hook
from dibs.inbox import notified
from dibs.text import listing
from dibs.worklog.storage import disk, history, logs, objects
from dibs.workspace import Place


def warn(hook: Hook, read: Place | None) -> None:
    """After the actor's command, or its read of one file. Nothing is said if no file is out of place."""
    workspace, view = hook.workspace, hook.workspace.local.snapshot()
    if not hook.event.hears or not (commit := calls.committing(workspace.repo.root, hook.actor, view)):
        return
    known = {path: log.content for path, log in logs.in_checkout(view, workspace.repo).items()}
    unstaged = (
        set() if read else {entry.path for entry in status.uncommitted(workspace.repo.root) if entry.unstaged}
    )
    kept = (
        {(version.path, version.content) for version in history.versions(workspace.state)}
        if unstaged
        else set()
    )
    displaced = []
    for path in known.keys() & {read.path} if read else sorted(known.keys() | unstaged):
        place = Place(workspace, path)
        on_disk = disk.look(place.file)
        data = disk.read(place, on_disk)
        if data is None or (content := objects.content_id(data)) == known.get(path):
            continue
        displaced.append(path)
        is_wanted = path in unstaged and (path, content) not in kept
        private = objects.is_private_file(workspace.state, place.file, workspace.repo.root)
        if is_wanted and objects.put(workspace.state, content, data, private=private):
            with workspace.local.transaction() as transaction:
                version = history.new_version(
                    place, content, len(data), on_disk.mode, hook.actor, transaction.now
                )
                history.add(workspace.state, [version])
    by_topic = {f"hidden {commit.key} {commit.started_at} {path}": path for path in displaced}
    if displaced := [by_topic[topic] for topic in notified.untold(workspace, hook.actor, by_topic)]:
        hook.notices.append(
            f"{commit.actor.shown} is committing here, and the commit's hooks hide and may roll back unstaged edits. "
            f"So what you just saw of {listing(displaced)}, or wrote there, may not last. "
            "Look again in a moment; `dibs history` has each version."
        )
