"""Winning the edit lock on a call's files. Under that lock the unseen-change guard has its say."""

from collections.abc import Iterator
from dataclasses import replace

from dibs import limits
from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.events import ToolCall
from dibs.hooks import aftermath
from dibs.hooks.aims import Aim
from dibs.hooks.turn import Objection, Turn
from dibs.text import listing
from dibs.worklog import tracking
from dibs.worklog.authorship import Life
from dibs.worklog.tracking import Watcher
from dibs.workspace import Place, Workspace


def take(turn: Turn, call: ToolCall, opened: OpenCall, aimed: list[Aim]) -> Iterator[Objection]:
    """Open the call, which locks its files, unless another holds one of them or the guard objects."""
    home = turn.workspace
    by_repository: dict[str, tuple[Workspace, list[tuple[Place, Aim]]]] = {}
    if call.command or call.mcp:
        by_repository[home.state] = (home, [])
    # Such as a log that all append to.
    ignored = tracking.ignored_among(aim.file for aim in aimed if aim.file) if call.command else set()
    for aim in aimed:
        if aim.file and aim.file.file not in ignored:
            _, files = by_repository.setdefault(aim.file.workspace.state, (aim.file.workspace, []))
            files.append((aim.file, aim))
    for workspace, files in by_repository.values():
        life = turn.life_in(workspace)
        wanted = replace(
            opened, targets=tuple(calls.target_at(place, aim.write.kind) for place, aim in files)
        )
        patience = 0 if turn.warns else min(limits.EDIT_LOCK_WAIT, turn.event.patience)
        with tracking.when_unlocked(workspace, wanted, patience) as (watcher, holder):
            objection = _locked_out(wanted, holder) if holder else _guard(watcher, life, call, files)
            if turn.warns or not objection:
                calls.save(watcher.transaction, replace(wanted, started_at=watcher.transaction.now))
        if objection and not turn.warns and len(by_repository) > 1:
            aftermath.close_earlier_edits(turn)  # it may have won its locks in another repository
        if objection:
            yield objection


def _guard(
    watcher: Watcher, writer: Life, call: ToolCall, files: list[tuple[Place, Aim]]
) -> Objection | None:
    """Keeps what each file holds now, and has the guard judge the writes that take no notice of that."""
    observed = watcher.observe_all([place for place, _ in files])
    overwrites = [
        (place, tracked, aim.write)
        for (place, aim), tracked in zip(files, observed, strict=True)
        if tracked
        and any(change.author.key != writer.actor.key for change in tracked.changes)
        and (aim.write.kind == "replace" or (aim.write.kind == "remove" and tracked.content))
    ]
    if not overwrites:
        return None
    from dibs.worklog import guard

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
