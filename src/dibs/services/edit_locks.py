"""Winning the edit lock on a call's files. Under that lock the unseen-change guard has its say."""

import time
from collections.abc import Iterator

from dibs import limits
from dibs.rules.authorship import Life
from dibs.rules.events import ToolCall
from dibs.rules.text import listing
from dibs.services import aftermath, calls, tracking
from dibs.services.aims import Aim
from dibs.services.calls import OpenCall
from dibs.services.tracking import Watcher
from dibs.services.turn import Objection, Turn
from dibs.services.workspace import Place, Workspace


def take(
    turn: Turn, call: ToolCall, opened: OpenCall, aimed: list[Aim], *, warns: bool
) -> Iterator[Objection]:
    """Open the call, which locks its files, unless another holds one of them or the guard objects."""
    home = turn.workspace
    by_repository: dict[str, tuple[Workspace, list[tuple[Place, Aim]]]] = {}
    if call.command or call.mcp:
        by_repository[home.state] = (home, [])
    for aim in aimed:
        if aim.file:
            by_repository.setdefault(aim.file.workspace.state, (aim.file.workspace, []))[1].append(
                (aim.file, aim)
            )
    for workspace, files in by_repository.values():
        life = turn.life_in(workspace)
        wanted = opened._replace(targets=tuple(calls.target_at(place, aim.write.how) for place, aim in files))
        deadline = time.monotonic() + (0 if warns else min(limits.EDIT_LOCK_WAIT, turn.event.patience))
        while True:
            with tracking.watching(workspace) as watcher:
                now = watcher.transaction.now
                watcher.close_abandoned()
                holder = calls.in_the_way(wanted, watcher.calls, now)
                objection = _locked_out(wanted, holder) if holder else _guard(watcher, life, call, files)
                if warns or not objection:
                    calls.save(watcher.transaction, wanted._replace(started_at=now))
            if holder is None or time.monotonic() >= deadline:
                break
            _wait_for_locks(workspace, wanted, deadline)
        if objection and not warns and len(by_repository) > 1:
            aftermath.close_earlier_edits(turn)  # it may have won its locks in another repository
        if objection:
            yield objection


def _wait_for_locks(workspace: Workspace, wanted: OpenCall, deadline: float) -> None:
    """Only reads. A crowd that kept taking the store's lock would keep it from the release."""
    pause = 0.002
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        view = workspace.local.snapshot()
        if not calls.in_the_way(wanted, calls.in_flight(view), view.now):
            return
        pause = min(pause * 1.3, 0.1)


def _guard(
    watcher: Watcher, writer: Life, call: ToolCall, files: list[tuple[Place, Aim]]
) -> Objection | None:
    """Keeps what each file holds now, and has the guard judge the writes that take no notice of that."""
    overwrites = [
        (place, tracked, aim.write.content)
        for place, aim in files
        if (tracked := watcher.observe(place))
        and any(change.author.key != writer.actor.key for change in tracked.changes)
        and (aim.write.how == "replace" or (aim.write.how == "remove" and tracked.content))
    ]
    if not overwrites:
        return None
    from dibs.services import guard

    refused = guard.judge(watcher, writer, call, [guard.Overwrite(*each) for each in overwrites])
    return Objection("unseen", guard.explain(refused), list(refused)) if refused else None


def _locked_out(wanted: OpenCall, holder: OpenCall) -> Objection:
    theirs = {target.key for target in holder.targets}
    paths = [each.path for each in wanted.targets if each.key in theirs or holder.checkout]
    if holder.checkout:
        doing = "is committing here, and the commit's hooks hide and roll back unstaged edits while they run"
    else:
        doing = f"is writing {listing(paths or [target.path for target in holder.targets])} right now"
    text = (
        f"{holder.actor.shown} {doing}. That usually takes seconds, and "
        f"{limits.EDIT_LOCK_TTL / 60:g} minutes at most. Try again shortly, reading the file afresh."
    )
    return Objection("lock", text, paths)
