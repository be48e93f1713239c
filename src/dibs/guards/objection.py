"""What a guard has against a call."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.claims.lease import Conflict


@dataclass(frozen=True)
class Objection:
    """A guard's reason to refuse a call."""

    by: str  # which protection, as the journal names it: "claim", "git", "lock", "unseen" or "process"
    text: str
    paths: Sequence[str] = ()
    conflicts: Sequence[Conflict] = ()
    # With topics it is raised once: an actor that has been refused over each of them may go on.
    topics: Sequence[str] = ()
    if_repeated: str = ""  # what that actor is then told
    waits_for: Sequence[Actor] = ()  # those who could clear the way; the refusal says if one is idle
    act: str = ""  # what the call would do, for the journal, which never holds a command's own words

    def is_settled(self, refused_before: Container[str]) -> bool:
        return bool(self.topics) and all(topic in refused_before for topic in self.topics)
