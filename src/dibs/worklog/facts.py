"""What a change did, as facts that can be looked for in any later content.

Tracking positions through every later edit, formatter and checkout would be fragile. Instead a
change is boiled down to statements such as "this line is new" and "that line is gone". A write
undoes the change if one of them holds in the file now and would not hold after it. The same test
against HEAD says whether the change is still uncommitted, and against text shown to an agent,
whether the agent has seen it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse
from typing import Literal

from dibs.worklog import diff
from dibs.worklog.content import Content, bracketing, key_of, words_of

# added     a line that was nowhere in the file before
# wrapped   such a line, after a formatter has spread it over several and added or reordered something
# removed   a line that is nowhere in it afterwards
# placed    lines that were moved or repeated, known by their neighbours
# unplaced  lines that were taken from between their neighbours, but still occur elsewhere
# respelled a line that was changed only in what formatters change, but on purpose
# created   an empty file
# deleted   the file
Kind = Literal["added", "wrapped", "removed", "placed", "unplaced", "respelled", "created", "deleted"]

_LONG_LINE = 1000  # hosts cut longer lines short when they show a file


@dataclass(frozen=True)
class Fact:
    kind: Kind
    shown: tuple[str, ...]  # as lines of a diff
    key: str = ""
    witnesses: tuple[str, ...] = ()  # whoever has read these lines has seen it
    earlier: str = ""  # what stood there before, between its neighbours
    # For "placed": the lines joined to a neighbour, and how often they occurred.
    anchors: tuple[str, ...] = ()
    had: int = 0
    # For "added": the words that the change brought to the line, and what later edits have made of it.
    words: frozenset[str] = frozenset()
    heir: str = ""

    def holds(self, content: Content) -> bool:
        match self.kind:
            case "added" if self.heir:
                return content.has(self.heir) or content.has_line_like(self.heir, self.words)
            case "added":
                return content.has(self.key)
            case "wrapped":
                return content.has(self.heir) or content.has(self.key) or self.words <= content.words
            case "placed":
                return any(map(content.has, self.anchors)) or (
                    content.searchable and content.count(self.key) > self.had
                )
            case "removed":
                return content.exists and self.key not in content.key_set
            case "unplaced":
                return content.exists and not content.has(self.key)
            case "respelled":
                lines = content.exact_lines
                return content.exists and (self.key not in lines or self.witnesses[0] in lines)
            case "created" | "deleted":
                return content.exists == (self.kind == "created")

    def undone(self, current: Content, proposed: Content | None) -> bool:
        """``proposed`` is None where nothing is known of it, and then it keeps nothing."""
        if not self.holds(current):
            return False
        if proposed is None:
            return True
        if self.kind in ("removed", "unplaced", "respelled") and not proposed.exists:
            return False
        if self.kind != "placed":
            return not self.holds(proposed)
        if not current.searchable or any(proposed.has(each) for each in self.anchors if current.has(each)):
            return False
        # Changing its neighbours takes it out of its place too, but that alone undoes nothing.
        reverted = proposed.count(self.earlier) > current.count(self.earlier)
        return reverted or proposed.count(self.key) < current.count(self.key)


def facts_of(before: Content, after: Content, *, by_hand: bool) -> list[Fact]:
    """``by_hand`` says that no formatter made this change, so even indentation is meant."""
    if not after.exists:
        return [Fact("deleted", ("(deleted the file)",))] if before.exists else []
    facts = [fact for hunk in diff.hunks(before.keys, after.keys) for fact in _of_hunk(before, after, hunk)]
    if facts:
        return facts + _reshapings(before, after)
    if not before.exists:
        return [Fact("created", ("(created the file, empty)",))]
    if by_hand:
        return _respellings(before, after)
    if before.keys != after.keys:  # lines were wrapped or joined, for which formatters add and drop brackets
        return _reshapings(before, after)
    return [] if before.is_shaped_like(after) else _respellings(before, after)


def seen_in(facts: Mapping[int, Fact], current: Content, shown: Content | None) -> int:
    """As a bit mask, the facts that a reader of ``shown`` has seen. None shows the whole file."""
    whole = shown is None or (current.exists and all(_was_shown(line, shown) for line in current.lines))
    mask = 0
    for bit, fact in facts.items():
        witnesses = [line for line in fact.witnesses if line and current.has(key_of(line))]
        read = shown is not None and bool(witnesses) and all(_was_shown(line, shown) for line in witnesses)
        if (whole or read) and fact.holds(current) and not (shown and _predates(shown, fact)):
            mask |= 1 << bit
    return mask


def _predates(shown: Content, fact: Fact) -> bool:
    """An older version has every line around a deletion too, so only the deleted line gives it away."""
    if fact.kind == "unplaced":
        return not fact.holds(shown)
    return (
        fact.kind == "removed" and bool(fact.earlier) and not fact.holds(shown) and shown.shows(fact.earlier)
    )


def _was_shown(line: str, shown: Content) -> bool:
    key = key_of(line if len(line) <= _LONG_LINE else line[:_LONG_LINE].rpartition(" ")[0])
    return not key or shown.has(key)


def _of_hunk(before: Content, after: Content, hunk: diff.Hunk) -> Iterator[Fact]:
    old, new = _streams(before, after, hunk)
    if old == new:
        return
    first, last = hunk.new.start - 1, hunk.new.stop
    surroundings = tuple(after.lines[first : last + 1]) if len(hunk.new) < 3 else (after.lines[first + 1],)
    added = [at for at in hunk.new if not before.has(after.keys[at])]
    removed = [at for at in hunk.old if not after.has(before.keys[at])]
    witnesses = (after.lines[added[0]],) if added else surroundings
    for at in removed:
        earlier = "" if added else "".join(before.keys[at - 1 : at + 2])
        yield Fact("removed", (f"-{before.lines[at]}",), before.keys[at], witnesses, earlier)
    old_words = words_of(old) if added else frozenset()
    for at in added:
        line, key = after.lines[at], after.keys[at]
        yield Fact("added", (f"+{line}",), key, (line,), words=words_of(key) - old_words)
    if not added and not (removed and not new):
        yield from _placement(before, after, hunk, surroundings)


def _placement(
    before: Content, after: Content, hunk: diff.Hunk, witnesses: tuple[str, ...]
) -> Iterator[Fact]:
    """For a hunk whose lines also occur elsewhere, so that only their neighbours tell what it did."""
    old, new = _streams(before, after, hunk)
    shown = (*(f"-{before.lines[at]}" for at in hunk.old), *(f"+{after.lines[at]}" for at in hunk.new))
    below = after.keys[hunk.new.stop]
    for reach in (1, 2, 4, 8, 16, 32, 64):  # as many lines above as it takes to tell the place
        above = "".join(after.keys[max(0, hunk.new.start - reach) : hunk.new.start])
        was, became = above + old + below, above + new + below
        if not (before.has(became) if new else after.has(was)):
            break
    if not new:
        yield Fact("unplaced", shown, was, witnesses)
    elif before.searchable:
        anchors = tuple(each for each in (above + new, new + below) if not before.has(each))
        yield Fact("placed", shown, new, witnesses, was, anchors or (became,), before.count(new))


def _streams(before: Content, after: Content, hunk: diff.Hunk) -> tuple[str, str]:
    old, new = hunk.old, hunk.new
    return "".join(before.keys[old.start : old.stop]), "".join(after.keys[new.start : new.stop])


def _respellings(before: Content, after: Content) -> list[Fact]:
    was, became = before.exact_lines, after.exact_lines
    spelled = {key_of(line): line for line in filterfalse(was.__contains__, became)}
    gone = ((line, spelled.get(key_of(line), "")) for line in filterfalse(became.__contains__, was))
    return [Fact("respelled", (f"-{old}", f"+{new}"), old, (new,)) for old, new in gone]


def _reshapings(before: Content, after: Content) -> list[Fact]:
    return [each for each in _respellings(before, after) if _reshapes(each, before, after)]


def _reshapes(respelling: Fact, before: Content, after: Content) -> bool:
    """Whether it changes the line's brackets, or moves it from one block to another that was there already."""
    old, (new,) = respelling.key, respelling.witnesses
    if not key_of(new):
        return False
    if (
        old.lstrip() != new.lstrip()
        and _unclosed(old) == _unclosed(new)
        and bracketing(old) != bracketing(new)
    ):
        return True
    left, entered = before.blocks[old], after.blocks[new]
    return left != entered and left in after.key_set and entered in before.key_set


def _unclosed(line: str) -> int:
    return line.count("(") - line.count(")")
