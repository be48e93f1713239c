"""What each actor has been told, or refused over, so that neither happens twice."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from dibs import limits
from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.names import fingerprint
from dibs.store import Snapshot, Transaction, records
from dibs.store.records import Json
from dibs.workspace import MARKS, Workspace


@dataclass(frozen=True)
class TopicLog:
    """One record for each actor, of the topics that dibs has raised with it.

    A topic is kept as a fingerprint, since it may be made of a command or a file's content. An ``attempt`` tells
    one call from the next: the same call may reach two hooks, and the second must answer as the first did.
    A topic that has no attempt any more has been read by the model.
    """

    name: str
    most: int  # topics, beyond which the oldest are forgotten
    seconds: float = math.inf

    def raised(self, view: Snapshot, actor: Actor, attempt: str = "") -> set[str]:
        """The fingerprints of the topics that were raised in any attempt but this one."""
        return {
            mark for mark, (_, first) in self._load(view, actor).items() if not attempt or first != attempt
        }

    def read(self, view: Snapshot, actor: Actor) -> set[str]:
        return {mark for mark, (_, attempt) in self._load(view, actor).items() if not attempt}

    def has_unread(self, view: Snapshot, actor: Actor) -> bool:
        return any(attempt for _, attempt in self._load(view, actor).values())

    def add(self, transaction: Transaction, actor: Actor, topics: Iterable[str], attempt: str = "") -> None:
        known = self._load(transaction, actor)
        for mark in map(fingerprint, topics):
            _, first = known.pop(mark, (0, attempt))
            known[mark] = int(transaction.now), first
        self._save(transaction, actor, known)

    def mark_read(self, transaction: Transaction, actor: Actor) -> None:
        self._save(
            transaction, actor, {mark: (at, "") for mark, (at, _) in self._load(transaction, actor).items()}
        )

    def _save(self, transaction: Transaction, actor: Actor, known: dict[str, tuple[int, str]]) -> None:
        latest = [[mark, *known[mark]] for mark in list(known)[-self.most :]]
        transaction.put(MARKS, f"{self.name}-{actor.key}", {"v": records.VERSION, "raised": latest})

    def _load(self, view: Snapshot, actor: Actor) -> dict[str, tuple[int, str]]:
        """By fingerprint, oldest first: when each topic was last raised, and the first attempt until that is read."""
        found = {}
        for entry in _entries(view.get(MARKS, f"{self.name}-{actor.key}")):
            match entry:
                case [str(mark), int(at), str(attempt)] if view.now - at < self.seconds:
                    found[mark] = at, attempt
        return found


NOTICES = TopicLog("told", 2000)
REFUSALS = TopicLog("refused", 500, limits.DAY)


def untold(workspace: Workspace, actor: Actor, topics: Collection[str], most: int | None = None) -> list[str]:
    """The first ``most`` topics that the actor has not been told of. They are recorded as told."""
    told = NOTICES.raised(workspace.local.snapshot(), actor) if topics else set()
    new = [topic for topic in topics if fingerprint(topic) not in told][:most]
    if new:
        with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
            told = NOTICES.raised(transaction, actor)
            new = [topic for topic in new if fingerprint(topic) not in told]
            NOTICES.add(transaction, actor, new)
    return new


def _entries(stored: Json | None) -> list[object]:
    """A record's entries. Earlier releases stored notices under ``topics``, and refusals under ``refused``."""
    match stored:
        case {"raised": list(entries)}:
            return entries
        case {"topics": list(marks)}:
            return [[mark, 0, ""] for mark in marks]
        case {"refused": list(refused)}:
            return [
                [each.topic, int(each.at), each.attempt] for each in records.load_all(_OldRefusal, refused)
            ]
    return []


@dataclass(frozen=True)
class _OldRefusal:
    """One refusal in a record that an earlier release stored."""

    topic: str = ""
    attempt: str = ""
    at: float = 0.0
