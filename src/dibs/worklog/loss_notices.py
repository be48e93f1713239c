"""Telling both sides of a loss, whether lines, a commit, a worktree or a merge was lost, and journaling it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from dibs import journal
from dibs.agents.identity import Actor
from dibs.inbox import alerts
from dibs.inbox.alerts import Back, Message
from dibs.text import listing
from dibs.worklog.storage import history
from dibs.worklog.storage.revisions import PERSON, UNCERTAIN
from dibs.workspace import Workspace


class Means(Enum):
    """How a loss came about."""

    FILE_TOOL = auto()
    COMMAND = auto()  # which changed files
    REF_CHANGE = auto()


@dataclass(frozen=True)
class Culprit:
    """Who caused a loss. With several actors, their commands overlapped and any one of them may have."""

    actors: tuple[Actor, ...]  # none if no agent did it
    means: Means = Means.REF_CHANGE
    deliberate: bool = False  # it repeated a write that had been refused
    or_person: bool = False  # the person may have done it, while the command ran

    @property
    def actor(self) -> Actor:
        """The one actor that the journal names."""
        return self.actors[0] if len(self.actors) == 1 else UNCERTAIN if self.actors else PERSON

    def to_others(self) -> str:
        """The subject of a sentence that others read."""
        if len(self.actors) > 1:
            names = listing(actor.shown for actor in self.actors)
            return f"One of the overlapping commands of {names} (it is uncertain which)"
        if not self.actors and self.means == Means.REF_CHANGE:
            return "Someone other than the agents here"
        if not self.actors:
            return "Something outside any agent's tool calls"
        if self.or_person:
            return f"A command of {self.actor.shown} (or the person, meanwhile)"
        if self.deliberate:
            return f"{self.actor.shown}, after being shown your change,"
        return f"A command of {self.actor.shown}" if self.means == Means.COMMAND else self.actor.shown

    def to_itself(self) -> str:
        """The subject of a sentence that the culprit reads."""
        if len(self.actors) > 1:
            return self.to_others()
        if self.or_person:
            return "Your command (or the person, meanwhile)"
        return "Your write" if self.means == Means.FILE_TOOL else "Your command"


@dataclass(frozen=True)
class Loss:
    """What each side is told. Each text goes on from the culprit's name, as in "removed the worktree /src/fix"."""

    event: str  # for the journal, with ``details``; empty if the work is only parked
    details: Mapping[str, object]
    culprit: Culprit
    to_owners: Mapping[Actor, str]
    to_culprits: Mapping[Actor, str]
    unless: tuple[Back, ...] = ()  # the owners are not told if the files have these contents again by then


def way_back(state: str, versions: Mapping[str, str]) -> str:
    """Sentences on how to get files back, given each path's version. They offer only what can be restored."""
    restorable = history.restorable(state, versions.values())
    kept = [version for version in versions.values() if version in restorable]
    text = ""
    if len(kept) > 5:
        text = " `dibs history` lists the earlier versions, and `dibs restore ID` brings one back."
    elif kept:
        text = f" `dibs restore {' '.join(kept)}` brings back the earlier version{'s' if kept[1:] else ''}."
    if lost := [path for path, version in versions.items() if version not in restorable]:
        text += f" dibs has no copy of {listing(lost)}."
    return text


def report(workspace: Workspace, loss: Loss) -> None:
    culprit = loss.culprit
    messages = [
        *(
            Message(to, f"{culprit.to_others()} {text}", unless=loss.unless)
            for to, text in loss.to_owners.items()
        ),
        *(Message(to, f"{culprit.to_itself()} {text}") for to, text in loss.to_culprits.items()),
    ]
    alerts.send_locally(workspace, messages)
    if loss.event:
        journal.record(workspace, loss.event, culprit.actor, **loss.details)
