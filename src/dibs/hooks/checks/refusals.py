"""Acting on an objection: journaling it, and remembering what has been refused once."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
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


@dataclass(frozen=True)
class CallStamp:
    """What tells a repeated call from the refused one, which may itself reach two hooks."""

    id: str = ""
    is_reply: bool = False  # the id is that of the model's whole reply
    awaits_reply: bool = False  # the host says when a reply is over, and nothing is repeated before that


@dataclass(frozen=True)
class _Topics:
    """Some topics, known by their fingerprints."""

    marks: set[str]

    def __contains__(self, topic: object) -> bool:
        return fingerprint(str(topic)) in self.marks


class Refusals:
    """The topics over which an actor has been refused in the last day, before this reply. Ask with ``in``.

    Where the host does not tell replies apart, those are the topics of all earlier calls.
    """

    def __init__(
        self, workspace: Workspace, actor: Actor, attempt: CallStamp, *, warn_only: bool = False
    ) -> None:
        self._workspace, self._actor, self._attempt = workspace, actor, attempt
        self.warn_only = warn_only
        self.notices: list[str] = []

    def __contains__(self, topic: object) -> bool:
        return topic in (self.read if self._attempt.awaits_reply else self._of_other_attempts)

    @cached_property
    def read(self) -> Container[str]:
        """The topics of the refusals that the model is known to have been given."""
        if self._attempt.is_reply:
            return self._of_other_attempts
        return _Topics(notified.REFUSALS.read(self._workspace.local.snapshot(), self._actor))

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
    def _of_other_attempts(self) -> Container[str]:
        return _Topics(
            notified.REFUSALS.raised(self._workspace.local.snapshot(), self._actor, self._attempt.id)
        )

    def _remember(self, topics: Sequence[str]) -> None:
        if topics:
            with suppress(StoreUnavailable), self._workspace.local.transaction() as transaction:
                notified.REFUSALS.add(transaction, self._actor, topics, self._attempt.id)

    def _journal(self, raised: Sequence[Objection]) -> None:
        event, did = (
            ("warn", "was warned about editing") if self.warn_only else ("block", "was stopped from editing")
        )
        conflicts = [conflict for each in raised for conflict in each.conflicts]
        paths = [path for each in raised for path in each.paths]
        holder = conflicts[0].holder.agent if conflicts else ""
        with suppress(StoreUnavailable), self._workspace.store.transaction() as transaction:
            by, act = raised[0].by, raised[0].act
            journal.add(transaction, event, self._actor, would=act, by=by, paths=paths[:100], held_by=holder)
            claiming.tell_holders(transaction, self._actor, conflicts, did)
