"""A write may not start while another actor's call holds the edit lock on its file."""

from dibs import limits
from dibs.agents.calls import Locks, OpenCall
from dibs.guards.objection import Objection
from dibs.text import listing


def locked_out(wanted: Locks, holder: OpenCall) -> Objection:
    held = holder.locks
    theirs = {target.key for target in held.targets}
    paths = [each.path for each in wanted.targets if each.key in theirs or held.checkout]
    if held.checkout:
        doing = "is committing here, and the commit's hooks hide and roll back unstaged edits while they run"
    else:
        doing = f"is writing {listing(paths or [target.path for target in held.targets])} right now"
    text = (
        f"{holder.actor.shown} {doing}. That usually takes seconds, and "
        f"{limits.EDIT_LOCK_TTL / 60:g} minutes at most. Try again shortly, reading the file afresh."
    )
    return Objection("lock", text, paths)
