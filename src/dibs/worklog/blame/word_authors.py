"""Who is behind each word by which a passage differs from the base, and whose words rest on another's."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from dibs.textdiff import separators, words
from dibs.worklog.blame.line_authors import Carrier
from dibs.worklog.blame.line_history import Change, Kind, LineHistory, Mask
from dibs.worklog.storage.revisions import Cause, Revision

IsRename = Callable[
    [Revision, str, str], bool
]  # whether a revision's author has renamed the one to the other


class WordCredit:
    """The answer is in the public attributes, by index in the word history. Revisions go by their numbers."""

    def __init__(
        self, history: LineHistory, base: Mask, known: Mapping[int, Revision], is_rename: IsRename, above: str
    ) -> None:
        """``above`` is the last word before the passage."""
        self._history, self._base, self._known, self._is_rename = history, list(base), known, is_rename
        self.behind: dict[int, set[int]] = {}  # for each changed word; empty if only git has changed it
        self.layout: set[int] = set()  # what a formatter did to the base's words, which goes with any part
        self.renamed: dict[int, Carrier] = {}  # the neighbours' words that a rename has changed
        self._places = words.enclosures(history.lines)
        self._in_base = [at for at, text in enumerate(history.texts) if base[at] and text.strip(" \t")]
        self._import_brackets = self._find_import_brackets()
        self.retyped = (
            self._retyped()
        )  # as a word of the base is deleted and written again, the one stands for both
        self._changed = [
            at for at, present in enumerate(history.present) if present != base[at] and at not in self.retyped
        ]
        self._credit_changes()
        self._credit_quotes_and_brackets()
        self._credit_insertions_inside(above)
        self._credit_separators()

    def _find_import_brackets(self) -> set[int]:
        """They count as separators."""
        texts, positions, found = self._history.lines, self._history.positions, set()
        for at in range(1, len(texts)):
            opener = self._places[at - 1].opener
            if texts[at] == ")" and opener >= 0 and separators.is_import_bracket(texts, opener):
                found |= {positions[opener], positions[at]}
        return found

    def _retyped(self) -> set[int]:
        history, found = self._history, set[int]()
        either = [at for at, present in enumerate(history.present) if present or self._base[at]]
        for is_common, group in groupby(either, lambda at: history.present[at] and self._base[at]):
            run = [] if is_common else list(group)
            was, now = (
                [history.texts[at] for at in run if side[at]] for side in (self._base, history.present)
            )
            if was == now:
                found.update(run)
        return found

    def _credit_changes(self) -> None:
        """A word is its writer's, and also theirs whose uncommitted words it has replaced."""
        history, changed = self._history, set(self._changed)
        added, removed = defaultdict[Change, list[int]](list), defaultdict[Change, list[int]](list)
        for origin, span in history.runs:
            for change in origin.additions[:1]:
                added[change] += span
            if not origin.present and origin.removal:
                removed[origin.removal] += span
        typists = {
            self._known[each.revision].authors for each in (*added, *removed) if each.kind == Kind.TEXT
        }
        writers: dict[int, set[int]] = {}  # for each word that is not the base's, even if it is gone again
        for _, group in groupby(sorted({*added, *removed}, key=_order), lambda each: each.revision):
            changes = list(group)
            moved = defaultdict[str, deque[int]](deque)
            for at in (at for change in changes if change.kind == Kind.LAYOUT for at in removed[change]):
                moved[history.texts[at]].append(at)
            for change in changes:
                new = [at for at in added[change] if not self._base[at]]
                gone = [at for at in removed[change] if writers.get(at) and not self._is_separator(at)]
                beneath = {number for at in gone for number in writers[at]}
                deleted = changed.intersection(removed[change])
                if change.kind == Kind.LAYOUT:
                    reworded = {
                        number for at in gone if words.is_name(history.texts[at]) for number in writers[at]
                    }
                    for at in new:
                        source = moved[history.texts[at]]
                        writers[at] = writers.get(source.popleft(), set()) if source else reworded
                    rewritten = [*deleted, *(at for at in new if not writers[at])]
                    if self._known[change.revision].authors in typists and self._is_typed(change):
                        writers |= {at: {change.revision} for at in rewritten}
                    else:
                        self.layout.update(rewritten)
                elif self._renames(change, gone, new):
                    writers |= dict.fromkeys(new, beneath)
                    self.renamed |= dict.fromkeys(
                        new, Carrier(self._known[change.revision], history.texts[gone[0]])
                    )
                else:
                    for at in (*new, *deleted):
                        writers[at] = (
                            {change.revision} if self._is_separator(at) else {change.revision, *beneath}
                        )
                    if gone and all(map(self._is_separator, (*new, *deleted))):
                        self._mark_what_is_left(gone, writers, change.revision)
        self.layout &= changed
        self.behind = {at: writers.get(at, set()) for at in self._changed}

    def _is_typed(self, change: Change) -> bool:
        """Layout that an author types to make room for its own words is no formatter's."""
        return self._known[change.revision].cause == Cause.TOOL

    def _renames(self, change: Change, gone: Sequence[int], new: Sequence[int]) -> bool:
        if len(gone) != 1 or len(new) != 1:
            return False
        old, name = self._history.texts[gone[0]], self._history.texts[new[0]]
        is_a_neighbours = self._are_neighbours(
            self._history.origins[gone[0]].changes[0].revision, change.revision
        )
        are_names = old.isidentifier() and name.isidentifier()
        return is_a_neighbours and are_names and self._is_rename(self._known[change.revision], old, name)

    def _mark_what_is_left(self, gone: Sequence[int], writers: dict[int, set[int]], number: int) -> None:
        """If words are deleted from a neighbour's change, what is left of it there is partly the deleter's."""
        history = self._history
        wrote = {each for at in gone for each in history.origins[at].additions[:1]}
        for side in (range(gone[0] - 1, -1, -1), range(gone[-1] + 1, len(history.texts))):
            for at in side:
                origin = history.origins[at]
                if history.texts[at].endswith("\n") or (origin.present and self._base[at]):
                    break
                is_left = wrote.intersection(origin.changes) and origin.present != self._base[at]
                if is_left and not self._is_separator(at):
                    writers[at] = {number, *writers.get(at, ())}
                    break

    def _credit_quotes_and_brackets(self) -> None:
        """Those that a formatter has put round someone's word are that author's."""
        texts, positions = self._history.lines, self._history.positions
        for at in (
            at
            for at, index in enumerate(positions)
            if index in self.layout and not words.is_separator(texts[at])
        ):
            is_opener = at + 1 < len(texts) and self._places[at + 1].opener == at
            inwards = range(at + 1, len(texts)) if is_opener else range(at - 1, -1, -1)
            inner = next((positions[each] for each in inwards if not words.is_separator(texts[each])), -1)
            if self.behind.get(inner) and not words.is_name(texts[at]):
                self.layout.remove(positions[at])
                self.behind[positions[at]] = self.behind[inner]

    def _credit_insertions_inside(self, above: str) -> None:
        """A word that only has a meaning among a neighbour's earlier words is partly that neighbour's."""
        indexes, texts = self._history.positions, self._history.lines
        places = self._places
        items, lines = defaultdict(list), defaultdict(list)
        for at, place in enumerate(places):
            if not self._is_separator(indexes[at]) and indexes[at] not in self.layout:
                items[place.item].append(indexes[at])
                lines[place.line].append(at)
        resting: dict[int, set[int]] = defaultdict(set)
        for item in items.values():
            for at, beneath in self._resting(item, between_too=True).items():
                resting[at] |= beneath
        for line in lines.values():
            before = next(
                (texts[at] for at in reversed(range(line[0])) if not words.is_space(texts[at])), above
            )
            if places[line[0]].opener < 0 and before not in (",", "(", "["):  # it is no line of a list
                for at, beneath in self._resting([indexes[each] for each in line]).items():
                    resting[at] |= beneath
                if beneath := self._dividers_of_a_line([indexes[each] for each in line]):
                    resting[indexes[line[0]]] |= beneath
        # A line in a neighbour's new block needs that block, but does not keep the neighbour from committing it.
        blocks = {line[-1]: self._indent(line[0]) for line in lines.values() if self._opens_a_new_block(line)}
        in_new_blocks = {
            (opener, number)
            for number, line in lines.items()
            if (opener := places[line[0]].opener) in blocks and self._indent(line[0]) > blocks[opener]
            if all(self.behind.get(indexes[at]) for at in line)
        }
        for at, place in zip(indexes, places, strict=True):
            if place.opener < 0 or not self.behind.get(at) or (place.opener, place.line) in in_new_blocks:
                continue
            if (opener := indexes[place.opener]) not in self._import_brackets:
                resting[at] |= self._beneath(opener, max(self.behind[at]))
                if self.behind.get(opener) == self.behind[at]:  # a string goes with its quotes
                    resting[at] |= resting[opener]
        for at, beneath in resting.items():
            if beneath and not self._is_separator(at):
                self.behind[at] = self.behind[at] | beneath

    def _opens_a_new_block(self, line: Sequence[int]) -> bool:
        """Whether these words, by their places in the file, were all written at once and end in an open bracket."""
        texts, writers = self._history.lines, [self.behind.get(self._history.positions[at]) for at in line]
        is_new = bool(writers[0]) and all(each == writers[0] for each in writers)
        return is_new and texts[line[-1]] in words.OPENERS and texts[line[0]] not in words.CLOSERS

    def _indent(self, first_word: int) -> int:
        before = self._history.lines[first_word - 1] if first_word else ""
        return len(before.expandtabs()) if not before.strip(" \t") else 0

    def _resting(self, unit: Sequence[int], *, between_too: bool = False) -> dict[int, set[int]]:
        """In an item or a line that has no word of the base, each word rests on the neighbours who began it."""
        is_new = all(self.behind.get(at) for at in unit)
        if not is_new and not between_too:
            return {}
        runs = [list(run) for _, run in groupby(unit, lambda at: max(self.behind.get(at) or [0]))]
        found: dict[int, set[int]] = {}
        for above, run, below in zip([[], *runs], runs, [*runs[1:], []], strict=False):
            if writers := self.behind.get(run[0]):
                sides = [self._beneath(side[0], max(writers)) if side else set() for side in (above, below)]
                if is_new or all(sides):
                    found |= dict.fromkeys(run, sides[0] | sides[1])
        return found

    def _dividers_of_a_line(self, line: Sequence[int]) -> set[int]:
        """For a new line between two words that share a line in the base, the neighbours who had parted those."""
        if not all(self.behind.get(at) for at in line):
            return set()
        place = bisect_left(self._in_base, line[0])
        around = self._in_base[max(place - 1, 0) : place + 1]
        if len(around) < 2 or any(self._history.texts[at].endswith("\n") for at in around):
            return set()
        breaks = (at for at in range(*around) if self._history.texts[at].endswith("\n"))
        return {number for at in breaks for number in self._beneath(at, max(self.behind[line[0]]))}

    def _beneath(self, at: int, number: int) -> set[int]:
        """The revisions in which neighbours wrote this word, before that one."""
        return {
            each for each in self.behind.get(at, ()) if each < number and self._are_neighbours(each, number)
        }

    def _credit_separators(self) -> None:
        """Layout, and a comma whose writer has no uncommitted word left here, go with the nearest changed word."""
        written = [at for at in self._changed if self.behind[at] and not self._is_separator(at)]
        active = {self._known[number].authors for at in written for number in self.behind[at]}
        every = zip(self._history.texts, self._history.origins, strict=True)
        origins = {id(origin): origin for text, origin in every if not words.is_separator(text)}.values()
        spent = {each.revision for origin in origins for each in origin.changes}
        for at in self._changed:
            numbers, origin = self.behind[at], self._history.origins[at]
            if not written and at in self.layout:
                self.behind[at] = {each.revision for each in origin.changes if each.kind == Kind.LAYOUT}
            if not written or not (at in self.layout or self._is_separator(at)):
                continue
            place = bisect_left(written, at)
            around = written[max(place - 1, 0) : place + 1]
            nearest = min(around, key=lambda each: abs(each - at))
            if at in self.layout and len(around) == 2 and self._are_next_to_each_other(*around):
                self.layout.remove(at)  # it lies within one author's words
                self.behind[at] = self.behind[nearest]
            elif not any(self._known[each].authors in active for each in numbers):
                beside = [each for each in around if self._are_next_to_each_other(*sorted((each, at)))]
                if beside or numbers <= spent:
                    self.behind[at] = self.behind[beside[0] if beside else nearest]
        if not written:
            self.layout.clear()

    def _are_next_to_each_other(self, first: int, last: int) -> bool:
        """Whether no word that both versions have stands between them, and two words have the same authors."""
        if (
            not any(self._is_separator(at) for at in (first, last))
            and self.behind[first] != self.behind[last]
        ):
            return False
        return all(
            self._is_separator(at) or not (self._base[at] and self._history.present[at])
            for at in range(first, last)
        )

    def _are_neighbours(self, first: int, second: int) -> bool:
        return self._known[first].authors != self._known[second].authors

    def _is_separator(self, at: int) -> bool:
        return words.is_separator(self._history.texts[at]) or at in self._import_brackets


def _order(change: Change) -> tuple[int, int]:
    return change.revision, change.hunk
