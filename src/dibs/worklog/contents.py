"""Kept contents, and the facts of the changes between them. Imported only where two actors meet in a file."""

from collections.abc import Collection, Iterator
from functools import lru_cache, partial
from itertools import dropwhile

from dibs.worklog import history, lineage
from dibs.worklog.authorship import ABSENT, Change, Tracked
from dibs.worklog.content import Content
from dibs.worklog.facts import Fact, facts_of


def of_bytes(data: bytes | None) -> Content:
    if data is not None and b"\0" in data[:8000]:
        return _opaque(history.content_id(data))
    return Content(None if data is None else data.decode("utf-8-sig", "surrogateescape"))


def of_text(text: str) -> Content:
    return of_bytes(text.encode("utf-8", "replace"))


def of_id(state: str, content: str) -> Content:
    data = history.read(state, content)
    return of_bytes(data) if data is not None or content == ABSENT else _opaque(content)


def own_facts(
    state: str, tracked: Tracked, wanted: Collection[Change], current: Content
) -> Iterator[tuple[Change, dict[int, Fact]]]:
    """Newest first, each wanted change with its facts by their bit.

    A fact that a later change made true again is that one's. Nor does one count that its author took back.
    """
    remade: set[tuple[str, str]] = set()
    read = lru_cache(maxsize=2)(partial(of_id, state))  # one change's start is the end of the one before
    for change in reversed(list(dropwhile(lambda each: each not in wanted, tracked.changes))):
        if not _is_whole(state, change):
            continue
        after, author = read(change.after), change.author.key
        found = facts_of(read(change.before), after, by_hand=change.by_hand)
        if change in wanted:
            own = {
                bit: fact
                for bit, fact in enumerate(found)
                if remade.isdisjoint([(fact.kind, fact.key), (author, fact.key)])
            }
            yield change, lineage.followed(own, after, current)
        remade.update((owner, fact.key) for fact in found for owner in (fact.kind, author))


def undone(
    found: dict[int, Fact], current: Content, proposed: Content | None, seen: int = 0
) -> dict[int, Fact]:
    """Those that going from ``current`` to ``proposed`` undoes, except the ones in ``seen``."""
    return {
        bit: fact for bit, fact in found.items() if not seen >> bit & 1 and fact.undone(current, proposed)
    }


def _is_whole(state: str, change: Change) -> bool:
    """Nothing is known of a change from or to a content that was pruned, or never fitted on the disk."""
    return all(history.has(state, content) for content in (change.before, change.after) if content.isalnum())


def _opaque(content: str) -> Content:
    """A binary or very large file is one line, which stands for all of it."""
    return Content(f"(binary or large content {content.replace(':', '_')[:40]})")
