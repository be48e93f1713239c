"""What a change did, as facts that can be looked for in any later content.

Tracking positions through every later edit, formatter and checkout would be fragile. Instead a
change is boiled down to statements such as "this line is new" and "that line is gone". A write
undoes the change if one of them holds in the file now and would not hold after it. The same test
against HEAD says whether the change is still uncommitted, and against text shown to an agent,
whether the agent has seen it.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from dibs.rules import diff
from dibs.rules.content import Content, key_of

# added     a line that was nowhere in the file before
# removed   a line that is nowhere in it afterwards
# placed    lines that were moved or repeated, known by their neighbours
# unplaced  lines that were taken from between their neighbours, but still occur elsewhere
# respelled a line that was changed only in what formatters change, but on purpose
# created   an empty file
# deleted   the file
Kind = Literal["added", "removed", "placed", "unplaced", "respelled", "created", "deleted"]

_LONG_LINE = 1000  # hosts cut longer lines short when they show a file


class Fact(NamedTuple):
    kind: Kind
    shown: tuple[str, ...]  # as lines of a diff
    key: str = ""
    witnesses: tuple[str, ...] = ()  # whoever has read these lines has seen it
    # For "placed": the lines joined to a neighbour, what stood there before, and how often they occurred.
    anchors: tuple[str, ...] = ()
    earlier: str = ""
    had: int = 0

    def holds(self, content: Content) -> bool:
        match self.kind:
            case "added":
                return content.has(self.key)
            case "placed":
                return any(map(content.has, self.anchors)) or (
                    content.searchable and content.count(self.key) > self.had
                )
            case "removed":
                return content.exists and self.key not in content.key_set
            case "unplaced":
                return content.exists and not content.has(self.key)
            case "respelled":
                return content.exists and self.key not in content.exact_lines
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
        return facts
    if not before.exists:
        return [Fact("created", ("(created the file, empty)",))]
    return _respellings(before, after) if by_hand or not before.is_shaped_like(after) else []


def seen_in(facts: Sequence[Fact], current: Content, shown: Content | None) -> int:
    """As a bit mask, the facts that a reader of ``shown`` has seen. None shows the whole file."""
    whole = shown is None or (current.exists and all(_was_shown(line, shown) for line in current.lines))
    mask = 0
    for bit, fact in enumerate(facts):
        witnesses = [line for line in fact.witnesses if line and current.has(key_of(line))]
        read = shown is not None and bool(witnesses) and all(_was_shown(line, shown) for line in witnesses)
        if (whole or read) and fact.holds(current):
            mask |= 1 << bit
    return mask


def _was_shown(line: str, shown: Content) -> bool:
    key = key_of(line if len(line) <= _LONG_LINE else line[:_LONG_LINE].rpartition(" ")[0])
    return not key or shown.has(key)


def _of_hunk(before: Content, after: Content, hunk: diff.Hunk) -> Iterator[Fact]:
    old, new = (
        "".join(side.keys[span.start : span.stop]) for side, span in ((before, hunk.old), (after, hunk.new))
    )
    if old == new:
        return
    first, last = hunk.new.start - 1, hunk.new.stop
    surroundings = tuple(after.lines[first : last + 1]) if len(hunk.new) < 3 else (after.lines[first + 1],)
    added = [at for at in hunk.new if not before.has(after.keys[at])]
    removed = [at for at in hunk.old if not after.has(before.keys[at])]
    witnesses = (after.lines[added[0]],) if added else surroundings
    for at in removed:
        yield Fact("removed", (f"-{before.lines[at]}",), before.keys[at], witnesses)
    for at in added:
        yield Fact("added", (f"+{after.lines[at]}",), after.keys[at], (after.lines[at],))
    if not added and not (removed and not new):
        shown = (*(f"-{before.lines[at]}" for at in hunk.old), *(f"+{after.lines[at]}" for at in hunk.new))
        below = after.keys[last]
        for reach in (1, 2, 4, 8, 16, 32, 64):  # as many lines above as it takes to tell the place
            above = "".join(after.keys[max(0, hunk.new.start - reach) : hunk.new.start])
            if not (before.has(above + new + below) if new else after.has(above + old + below)):
                break
        if new and before.searchable:
            anchors = tuple(each for each in (above + new, new + below) if not before.has(each))
            yield Fact(
                "placed",
                shown,
                new,
                surroundings,
                anchors or (above + new + below,),
                above + old + below,
                before.count(new),
            )
        elif not new:
            yield Fact("unplaced", shown, above + old + below, surroundings)


def _respellings(before: Content, after: Content) -> list[Fact]:
    spelled = {key_of(line): line for line in after.exact_lines if line not in before.exact_lines}
    gone = (
        (line, spelled.get(key_of(line), "")) for line in before.exact_lines if line not in after.exact_lines
    )
    return [Fact("respelled", (f"-{old}", f"+{new}"), old, (new,)) for old, new in gone]
