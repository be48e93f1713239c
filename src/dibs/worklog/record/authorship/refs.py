"""Who moved a ref, made a commit or pushed a stash."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.worklog.record.authorship.in_flight import InFlight, actors_of


@dataclass(frozen=True)
class RefExplanation:
    """With no commands, the person did it."""

    commands: Sequence[OpenCall] = ()
    foreseen: bool = False  # they were known to run such a git command; otherwise they only could have

    @property
    def actors(self) -> tuple[Actor, ...]:
        return actors_of(self.commands)

    @property
    def is_unsure(self) -> bool:
        return len(self.actors) > 1 or bool(self.commands and not self.foreseen)


def explain(
    in_flight: InFlight,
    subcommands: Sequence[str],
    root: str = "",
    naming: str = "",
    second: float = math.inf,
) -> RefExplanation:
    """``subcommands`` are those by which git makes such a change.

    ``root`` is the checkout that was changed, unless any could do it. ``naming`` is what one of the git command's
    arguments may hold, such as the branch or the commit's subject. ``second`` is when git dates the change.
    """
    started = [call for call in in_flight.commands if int(call.started_at) <= second]
    there = [call for call in started if not root or root in call.worktrees]
    able = [call for call in there if call.reach.is_unbounded and not call.is_lingering]
    # A command may reach another checkout by a path that only its shell knows.
    for candidates in (there, () if able else started):
        runs = [(call, run) for call in candidates for run in call.reach.git_runs if run[0] in subcommands]
        runs = [
            (call, run) for call, run in runs if naming and any(naming in word for word in run[1:])
        ] or runs
        runs = [(call, run) for call, run in runs if not call.is_lingering] or runs
        if runs:
            return RefExplanation([call for call, _ in runs], foreseen=True)
    return RefExplanation(able)
