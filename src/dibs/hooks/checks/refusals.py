"""Acting on an objection: journaling it, and remembering what has been refused once."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from dibs import journal
from dibs.agents import idleness
from dibs.agents.identity import Actor
from dibs.claims import claiming
from dibs.errors import StoreUnavailable
from dibs.guards.objection import Objection
from dibs.inbox import notified
from dibs.names import fingerprint
from dibs.workspace import Workspace


class Refusals:
    """The topics over which an actor has been refused in the last day. Ask with ``in``.

    ``attempt`` tells one call from the next. The same call may reach two hooks, and that is no repetition.
    """

    def __init__(self, workspace: Workspace, actor: Actor, attempt: str, *, warn_only: bool = False) -> None:
        self._workspace, self._actor, self._attempt = workspace, actor, attempt
        self.warn_only = warn_only
        self.notices: list[str] = []

    def __contains__(self, topic: object) -> bool:
        return fingerprint(str(topic)) in self._earlier

    def refuse(self, objections: Sequence[Objection | None]) -> str:
        """The text of the refusal; empty if the call may go ahead."""
        raised = [each for each in objections if each and not each.is_settled(self)]
        if not raised:
            self.notices += [each.if_repeated for each in objections if each and each.if_repeated]
            return ""
        self._remember([topic for each in raised for topic in each.topics])
        self._journal(raised)
        text = "\n".join(dict.fromkeys(each.text for each in raised))
        if not self.warn_only:
            others = (actor for each in raised for actor in each.waits_for)
            return "\n".join([text, *idleness.warnings(self._workspace, others)])
        claims = [f"warned {each.pattern} {each.holder.id}" for one in raised for each in one.conflicts]
        if not claims or notified.untold(self._workspace, self._actor, claims):
            self.notices.append(f"Warning only, as dibs is not enforcing just now. {text}")
        return ""

    @cached_property
    def _earlier(self) -> set[str]:
        return notified.REFUSALS.raised(self._workspace.local.snapshot(), self._actor, self._attempt)

    def _remember(self, topics: Sequence[str]) -> None:
        if topics:
            with suppress(StoreUnavailable), self._workspace.local.transaction() as transaction:
                notified.REFUSALS.add(transaction, self._actor, topics, self._attempt)

    def _journal(self, raised: Sequence[Objection]) -> None:
        event, did = (
            ("warn", "was warned about editing") if self.warn_only else ("block", "was stopped from editing")
        )
        conflicts = [conflict for each in raised for conflict in each.conflicts]
        paths = [path for each in raised for path in each.paths]
        holder = conflicts[0].holder.agent if conflicts else ""
        with suppress(StoreUnavailable), self._workspace.store.transaction() as transaction:
            journal.add(transaction, event, self._actor, by=raised[0].by, paths=paths[:100], held_by=holder)
            claiming.tell_holders(transaction, self._actor, conflicts, did)
