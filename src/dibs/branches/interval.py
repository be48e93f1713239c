"""Two states of the refs, and the commands that were running in between."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dibs.branches.refs import Checkout, Refs
from dibs.worklog.record.authorship import refs
from dibs.worklog.record.authorship.in_flight import InFlight
from dibs.worklog.record.authorship.refs import RefExplanation
from dibs.workspace import Workspace


class Interval:
    def __init__(self, workspace: Workspace, before: Refs, after: Refs) -> None:
        self.workspace, self.repo, self.before, self.after = workspace, workspace.repo, before, after
        self.view = workspace.local.snapshot()
        self._in_flight = InFlight(self.view)

    def checkouts(self) -> Iterator[tuple[Checkout, Checkout, Workspace]]:
        """Each checkout that has changed, as it was and as it is.

        A new checkout counts only if an operation stopped in it.
        """
        for head, new in self.after.checkouts.items():
            old = self.before.checkouts.get(head) or replace(new, operation="")
            is_changed = old != new or self.before.tips.get(old.ref) != self.after.tips.get(new.ref)
            if is_changed and (there := self.workspace.at_root(new.root)):
                yield old, new, there

    def explain(self, subcommands: Sequence[str], root: str = "", naming: str = "") -> RefExplanation:
        """Who made a change that these git subcommands make. See ``authorship.refs.explain``."""
        return refs.explain(self._in_flight, subcommands, root, naming)
