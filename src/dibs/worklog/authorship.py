"""Who changed a file, and whose changes are protected from whom."""

from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor, is_parent

ABSENT = ""  # the content id of a file that does not exist
OUTSIDE = "outside"  # who made a change that no agent's call explains
NOBODY = Actor(OUTSIDE, label=OUTSIDE)
ALL_FACTS = -1


@dataclass(frozen=True)
class Life:
    """An actor inside a host, as this machine knows it."""

    actor: Actor = Actor()
    started_at: float = 0.0  # or resumed
    first_started_at: float = 0.0  # what it remembers may be this old
    worked_at: float = 0.0
    ended: bool = False
    reports: bool = False  # its host has sent more than pre-tool events, so it will say when a call ends
    branch: str = ""  # as it last saw it in its worktree
    reset_from: str = ""  # where HEAD was before its last `git reset`
    elsewhere: tuple[str, ...] = ()  # worktrees of other repositories that it has written in


@dataclass(frozen=True)
class Author:
    """Another actor, as far as protecting its work goes."""

    actor: Actor
    live: bool
    worked_at: float


@dataclass(frozen=True)
class Seen:
    reader: str = ""  # an actor's key
    facts: str = "0"  # a bit mask, in hex


@dataclass(frozen=True)
class Change:
    author: Actor = Actor()
    at: float = 0.0
    before: str = ABSENT  # content ids
    after: str = ABSENT
    by_hand: bool = False  # it changes only what formatters change, but was made with an editing tool
    seen: tuple[Seen, ...] = ()

    def seen_by(self, reader: Actor) -> int:
        return next((int(each.facts, 16) for each in self.seen if each.reader == reader.key), 0)

    def shown_to(self, reader: Actor, mask: int) -> "Change":
        mask |= self.seen_by(reader)
        others = tuple(each for each in self.seen if each.reader != reader.key)
        return replace(self, seen=(*others, Seen(reader.key, f"{mask:x}"))) if mask else self


@dataclass(frozen=True)
class Refusal:
    """A refused write, remembered so that its repetition is known for deliberate."""

    writer: str = ""  # an actor's key
    write: str = ""  # a fingerprint of the content or command
    call: str = ""
    at: float = 0.0
    text: str = ""


@dataclass(frozen=True)
class Tracked:
    """One physical file as dibs last saw it."""

    worktree: str = ""
    path: str = ""
    content: str = ABSENT
    signature: str = ""  # empty if the file was too fresh for its times to be trusted
    version: str = ""  # where the history keeps this content
    changes: tuple[Change, ...] = ()
    refusals: tuple[Refusal, ...] = ()
    touched: tuple[str, ...] = ()  # keys of the actors whose scripts have changed it, which makes no author

    def with_change(self, change: Change, merge_since: float) -> "Tracked":
        """A run of edits by one author is one change, if since ``merge_since`` nobody could tell them apart."""
        changes = list(self.changes)
        last = changes[-1] if changes else Change()
        continues = last.author.key == change.author.key and last.after == change.before
        if continues and last.at > merge_since and not last.seen and last.by_hand == change.by_hand:
            change = replace(change, before=last.before)
            changes.pop()
        return replace(self, changes=(*changes, change)[-limits.CHANGES_PER_FILE :])

    def was_last(self, content: str) -> bool:
        """Whether this is what the latest change replaced."""
        return bool(self.changes) and self.changes[-1].before == content

    def marked(self, seen: dict[Change, Change]) -> "Tracked":
        return replace(self, changes=tuple(seen.get(change, change) for change in self.changes))

    def refusal_of(self, writer: Actor) -> Refusal | None:
        return next((each for each in self.refusals if each.writer == writer.key), None)

    def without_refusal(self, writer: Actor) -> "Tracked":
        return replace(self, refusals=tuple(each for each in self.refusals if each.writer != writer.key))


def must_be_seen(change: Change, author: Author, writer: Life, how: str) -> bool:
    """Whether the writer has to see a change before it may undo it in this way (an ``events.How``)."""
    if author.actor.key == writer.actor.key:
        return False
    if how == "remove" and not author.live and is_parent(writer.actor, author.actor):
        return False
    if change.at >= (writer.first_started_at or writer.started_at):
        return True
    return author.live and not is_parent(author.actor, writer.actor)


def may_discard(writer: Life, author: Author) -> bool:
    if author.actor.key == writer.actor.key:
        return True
    return not author.live and (author.worked_at < writer.started_at or is_parent(writer.actor, author.actor))


def may_commit(writer: Life, author: Author) -> bool:
    return author.actor.key == writer.actor.key or not author.live or is_parent(author.actor, writer.actor)
