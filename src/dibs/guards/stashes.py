"""Whose stash a command may end. All worktrees share one stash list."""

from collections.abc import Sequence

from dibs.agents.actors import Life
from dibs.agents.identity import Actor
from dibs.guards.objection import Objection
from dibs.shell.effects import GitAction
from dibs.worklog.overwrite.protection import may_discard
from dibs.worklog.record.stashes import OwnedStash
from dibs.worklog.storage.revisions import shown

BEFORE_MY_CHANGE = "To see whether a command failed before your change: `dibs try --base -- COMMAND`"
_SAFE_WAYS = "`git stash show -p` and `git stash apply` leave a stash in place."


def check_ending(
    writer: Life, action: GitAction, stashes: Sequence[OwnedStash], chosen: str
) -> Objection | None:
    """``stashes`` is the list, newest first, and ``chosen`` the commit of the one that the action names."""
    doomed = {
        at: each for at, each in enumerate(stashes) if "clear" in action.options or each.commit == chosen
    }
    own = [at for at, each in enumerate(stashes) if each.owner.may_be(writer.actor)]
    verb = "pop" if "pop" in action.options else "drop"
    way_on = f"Name your own: git stash {verb} 'stash@{{{own[0]}}}'" if own else "You have none of your own."
    for at, stash in doomed.items():
        if not stash.owner.is_person and not may_discard(writer, stash.owner):
            return Objection(
                "git",
                f"{_holds(at, stash.owner.actor)}\n{way_on}\n{_SAFE_WAYS}",
                waits_for=[stash.owner.actor],
            )
    discards = bool({"drop", "clear"} & action.options)
    persons = {
        at: each
        for at, each in doomed.items()
        if each.owner.is_person or (discards and each.has_persons_work)
    }
    if not persons:
        return None
    text = (
        f"stash@{{{min(persons)}}} holds the work of the person, and all worktrees share one stash list.\n{way_on}\n"
        f"{_SAFE_WAYS} Unless your user asked for this, ask first. If they did, repeat the command."
    )
    # The whole id, since `git stash` reads a short one that is all digits as a position in its list.
    way_back = " ".join(
        f"`git stash apply {each.commit}` brings back stash@{{{at}}}." for at, each in persons.items()
    )
    return Objection(
        "git",
        text,
        topics=[f"{verb} stash {each.commit}" for each in persons.values()],
        if_repeated=way_back if discards else "",
    )


def would_be_popped_by(rival: Actor) -> Objection:
    text = (
        f"{rival.shown} is running a command that will pop a stash. All worktrees share one stash list, "
        "so it would take your stash for its own.\n"
        f"Try again once it has ended. {BEFORE_MY_CHANGE}\n"
        "To bring in upstream, `dibs sync` needs no stash."
    )
    return Objection("git", text)


def _holds(at: int, owner: Actor) -> str:
    return f"stash@{{{at}}} holds the work of {shown(owner)}, and all worktrees share one stash list."
