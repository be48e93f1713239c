"""Two states of the refs, and the commands that were running in between."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dibs.agents import calls
from dibs.agents.calls import OpenCall
from dibs.agents.identity import Actor
from dibs.branches.refs import Checkout, Refs
from dibs.workspace import Workspace

ANY_GIT = r"\bgit\b"


class Interval:
    def __init__(self, workspace: Workspace, before: Refs, after: Refs) -> None:
        self.workspace, self.repo, self.before, self.after = workspace, workspace.repo, before, after
        self.view = workspace.local.snapshot()
        running = (call for call in calls.in_flight(self.view) if call.running)
        self._commands = [call for call in running if not call.is_abandoned(self.view.now)]

    def checkouts(self) -> Iterator[tuple[Checkout, Checkout, Workspace]]:
        """Each checkout that has changed, as it was and as it is.

        A new checkout counts only if an operation stopped in it.
        """
        for head, new in self.after.checkouts.items():
            old = self.before.checkouts.get(head) or replace(new, operation="")
            is_changed = old != new or self.before.tips.get(old.ref) != self.after.tips.get(new.ref)
            if is_changed and (there := self.workspace.at_root(new.root)):
                yield old, new, there

    def suspects(self, root: str, *clues: str) -> list[OpenCall]:
        """The likeliest commands. ``root`` is the checkout that was changed; empty if any worktree could do it.

        ``clues`` are patterns that a command's text may match, the most telling first.
        """
        naming = [call for call in self._commands if re.search(clues[0], call.spelled_out)]
        there = (call for call in self._commands if not root or root in call.worktrees)
        # A command that was left in the background counts only if it looks the part.
        found = [call for call in there if not call.is_lingering or call in naming] or naming
        for clue in clues:
            found = [call for call in found if re.search(clue, call.spelled_out)] or found
        return found

    def by(self, root: str, *clues: str) -> tuple[Actor, ...]:
        """The actors of the ``suspects``: none for the person, and several if it is uncertain."""
        return actors_of(self.suspects(root, *clues))


def actors_of(commands: Iterable[OpenCall]) -> tuple[Actor, ...]:
    return tuple({call.actor.key: call.actor for call in commands}.values())


def word(text: str) -> str:
    """A pattern that matches this text as a whole word of a command."""
    return rf"(?<![\w.-]){re.escape(text)}(?![\w.-])" if text else "(?!)"
