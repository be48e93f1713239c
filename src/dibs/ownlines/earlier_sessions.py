"""What the sessions that ran before an agent in its own process have left, as after ``/clear``.

To its user they are one agent. But a new session may have a new task, so it is asked and inherits nothing.
"""

from collections.abc import Mapping, Sequence

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.applied.record import Applied
from dibs.inbox import notified
from dibs.ownlines import owners, selection
from dibs.ownlines.refusals import Refused
from dibs.ownlines.work import Work
from dibs.store import Snapshot
from dibs.text import listing, shell_word
from dibs.workspace import Workspace


def before(view: Snapshot, actor: Actor) -> list[Actor]:
    """The sessions that have ended in this session's process, the latest first."""
    life = actors.life_of(view, actor)
    if not life or actor.subagent or not life.actor.process:
        return []
    ended = (each for each in actors.everyone(view) if each.ended and not each.actor.subagent)
    earlier = [each for each in ended if each.actor.process == life.actor.process]
    return [each.actor for each in sorted(earlier, key=lambda each: -each.worked_at)]


def lines_left(work: Work, sessions: Sequence[Actor]) -> dict[Actor, list[str]]:
    """For each session, the files in which it or its subagents have lines that ``work`` does not count as own."""
    authors = (
        {blame.path: selection.everything(blame).authors for blame in work.everyones} if sessions else {}
    )
    found = {}
    for session in sessions:
        is_its = work.roll.own_of([session])
        paths = [
            path for path, some in authors.items() if any(is_its(a) and not work.is_own(a) for a in some)
        ]
        if paths:
            found[session] = paths
    return found


def described(left: Mapping[Actor, Sequence[str]], applied: Applied, heir: Actor) -> list[str]:
    rows = []
    for session, paths in left.items():
        branch = "" if applied.branch_of(heir) else applied.branch_of(session)
        switch = f" && dibs switch {shell_word(branch)}" if branch else ""
        rows.append(
            f"An earlier session of this process left uncommitted lines in {listing(paths)}. "
            f"If you are carrying on its work: `dibs adopt {shell_word(session.label)}{switch}`"
        )
    return rows


def ask_once(workspace: Workspace, caller: Actor, work: Work, outcome: str) -> None:
    """Raises ``Refused`` at the first commit that would leave out an earlier session's lines."""
    left = lines_left(work, before(work.roll.view, caller))
    if notified.untold(workspace, caller, [f"left by {session.key}" for session in left]):
        rows = [
            f"{outcome}, since it may be only half of the work.",
            *described(left, work.applied, caller),
            "Then repeat this. Lines that you have not adopted are left out.",
        ]
        details = [{"name": owners.name_of(session), "paths": paths} for session, paths in left.items()]
        raise Refused("\n".join(rows), {"left_behind": details})
