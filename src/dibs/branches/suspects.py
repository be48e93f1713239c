"""Whose command has moved a ref, judged by the commands that were running."""

import re
from collections.abc import Iterable, Sequence

from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.store import Snapshot


class Suspects:
    def __init__(self, view: Snapshot) -> None:
        self.commands = [
            call for call in calls.in_flight(view) if call.running and not call.is_abandoned(view.now)
        ]

    def of(self, root: str, clues: Sequence[str]) -> list[OpenCall]:
        """The likeliest commands. ``root`` is the checkout that was changed; empty if any worktree could do it.

        ``clues`` are patterns, the most telling first, that the command's text may match.
        """
        found = [call for call in self.commands if not root or root in call.worktrees]
        naming = [call for call in self.commands if re.search(clues[0], call.ticket.command)]
        # A command that was left in the background counts only if it looks the part.
        found = [call for call in found if not call.is_lingering or call in naming] or naming
        for clue in clues:
            found = [call for call in found if re.search(clue, call.ticket.command)] or found
        return found


def actors_of(commands: Iterable[OpenCall]) -> tuple[Actor, ...]:
    return tuple({call.actor.key: call.actor for call in commands}.values())


def word(text: str) -> str:
    """A clue: this text as a whole word."""
    return rf"(?<![\w.-]){re.escape(text)}(?![\w.-])" if text else "(?!)"
