"""Who changed a file that no call had named as its target."""

from dibs.agents.calls import OpenCall, file_key
from dibs.agents.identity import Actor
from dibs.worklog.authorship import Change, Tracked
from dibs.worklog.disk import OnDisk
from dibs.workspace import Place

CLOCK_TICK = 0.02
# A file that changes a little, this soon after an edit, was changed by that editor's formatter.
_AT_ONCE = 2.0
# The same, where the host says that the edit's hooks have only now finished.
_WITHIN_HOOKS = 30.0
_LAYOUT = b" \t\r\n,;()'\"\\"


def suspects(in_flight: list[OpenCall], place: Place, disk: OnDisk, now: float) -> list[OpenCall]:
    """The commands that were running in its worktree, or only those that are known to revert it."""
    running = [
        call
        for call in in_flight
        if call.may_write
        and place.workspace.repo.root in call.worktrees
        and (disk.changed_at is None or disk.changed_at >= call.started_at - CLOCK_TICK)
        and not call.is_abandoned(now)
    ]
    return [call for call in running if file_key(place) in call.reverts] or running


def formatter(
    known: Tracked, earlier: bytes | None, data: bytes | None, disk: OnDisk, editor: Actor | None
) -> Actor | None:
    """Its last author, if this followed at once. ``editor`` is an actor whose hooks have just run."""
    last = known.changes[-1] if known.changes else None
    if last is None or data is None or disk.changed_at is None or last.after != known.content:
        return None
    if editor and editor.key == last.author.key and disk.changed_at - last.at < _WITHIN_HOOKS:
        return last.author
    return tidier(known, earlier, data, last.author.key) if disk.changed_at - last.at < _AT_ONCE else None


def tidier(known: Tracked, earlier: bytes | None, data: bytes | None, key: str) -> Actor | None:
    """That actor, if the file was as it had left it and has only been touched up, as by a formatter."""
    last = known.changes[-1] if known.changes else Change()
    if data is None or (last.author.key, last.after) != (key, known.content):
        return None
    from dibs.worklog.content import mostly_same_words

    return last.author if mostly_same_words(earlier or b"", data) else None


def is_layout(earlier: bytes | None, data: bytes | None) -> bool:
    """Whether they differ only in what formatters change."""
    ours, theirs = ((each or b"").translate(None, _LAYOUT).lower() for each in (earlier, data))
    return ours == theirs
