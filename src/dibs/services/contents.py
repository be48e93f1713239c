"""Kept contents, and the facts of the changes between them. Imported only where two actors meet in a file."""

from dibs.rules.authorship import ABSENT, Change
from dibs.rules.content import Content
from dibs.rules.facts import Fact, facts_of
from dibs.services import history


def of_bytes(data: bytes | None) -> Content:
    if data is not None and b"\0" in data[:8000]:
        return _opaque(history.content_id(data))
    return Content(None if data is None else data.decode("utf-8-sig", "surrogateescape"))


def of_text(text: str) -> Content:
    return of_bytes(text.encode("utf-8", "replace"))


def of_id(state: str, content: str) -> Content:
    data = history.read(state, content)
    return of_bytes(data) if data is not None or content == ABSENT else _opaque(content)


def facts(state: str, change: Change) -> list[Fact]:
    """A change from or to a content that was pruned or never fitted on the disk has none."""
    for content in (change.before, change.after):
        if content.isalnum() and history.read(state, content) is None:
            return []
    return facts_of(of_id(state, change.before), of_id(state, change.after), by_hand=change.by_hand)


def undone(
    state: str, change: Change, current: Content, proposed: Content | None, seen: int = 0
) -> dict[int, Fact]:
    """The facts that going from ``current`` to ``proposed`` undoes, by their bit, except those in ``seen``."""
    numbered = enumerate(facts(state, change))
    return {bit: fact for bit, fact in numbered if not seen >> bit & 1 and fact.undone(current, proposed)}


def _opaque(content: str) -> Content:
    """A binary or very large file is one line, which stands for all of it."""
    return Content(f"(binary or large content {content.replace(':', '_')[:40]})")
