"""The pure function at the heart of the work log: a line history and the next revision give the next history."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

from dibs import limits
from dibs.textdiff import hunks
from dibs.textdiff.diff import Hunk
from dibs.textdiff.edits import Edit, divide
from dibs.worklog.blame import sorted_imports
from dibs.worklog.blame.line_history import Change, Kind, LineHistory, Origin, gap_of, locate, placed, spliced
from dibs.worklog.storage.revisions import Cause, Evidence, Revision


def apply(
    history: LineHistory,
    revision: Revision,
    lines: Sequence[str],
    known: Mapping[int, Revision],
    path: str,
) -> LineHistory:
    """The history after the file has come to hold ``lines``. ``known`` has the file's revisions by number."""
    if revision.cause == Cause.GIT:
        return apply_from_git(history, revision, lines, known)
    return _Writing(history, revision, lines, known, path).result()


def apply_from_git(
    history: LineHistory, revision: Revision, lines: Sequence[str], known: Mapping[int, Revision]
) -> LineHistory:
    """The history after git has changed the file. Git is no line's author: it only removes and restores lines."""
    same = [each.number for each in known.values() if each.content == revision.content]
    earlier = [history.mask_at(number) for number in same if number < revision.number][-1:]
    history, mask = locate(history, lines, [*earlier, history.present])
    return history.showing(mask, Change(revision.number))


class _Writing:
    """Works out what one revision by an actor or the person has done to each line."""

    def __init__(
        self,
        history: LineHistory,
        revision: Revision,
        lines: Sequence[str],
        known: Mapping[int, Revision],
        path: str,
    ) -> None:
        self._history, self._revision, self._lines, self._known = history, revision, lines, known
        self._hunks = hunks.find(history.lines, lines, revision.spans, self._intrusion)
        self._path = path
        self._origins = list(history.origins)
        self._new_texts: dict[int, list[str]] = {}
        self._new_origins: dict[int, list[Origin]] = {}
        self._count = 0

    def result(self) -> LineHistory:
        written = [hunk for hunk in self._hunks if not self._brings_back_displaced_work(hunk)]
        edits = list(divide(self._history.lines, self._lines, written, self._path))
        moved = self._moved_lines(edits)
        sorting = sorted_imports.find(self._history.lines, self._lines, edits)
        for edit in edits:
            if edit in sorting.edits:
                self._sort(edit.hunk, sorting.sources, len(edits))
            else:
                self._write(edit, moved)
        texts = spliced(self._history.texts, self._new_texts)
        return replace(self._history, texts=texts, origins=spliced(self._origins, self._new_origins))

    def _write(self, edit: Edit, moved: Mapping[str, Origin]) -> None:
        self._count += 1
        is_layout = edit.layout or (
            self._revision.evidence == Evidence.FORMATTER and self._rewrites(edit, moved)
        )
        change = Change(self._revision.number, self._count, Kind.LAYOUT if is_layout else Kind.TEXT)
        removed, gap = self._indexes(edit.hunk), self._gap(edit.hunk)
        sources = [self._history.origins[index] for index in removed] if edit.rewords or edit.layout else []
        origin = Origin((change,), _ancestry(sources), _common_reads(sources))
        self._toggle(removed, change)
        # An author who writes again what it had deleted here has taken that deletion back.
        own = [at for at in gap if not self._origins[at].present and self._is_own_deletion(at)]
        restored = [
            is_known for _, is_known, _ in placed(self._added(edit.hunk), self._history.texts, own, 0)
        ]
        own = own if (all if origin.inherited else any)(restored) else []
        start = gap.start if own else removed[-1] + 1 if removed else self._after_what_was_replaced(gap)
        for index, is_known, text in placed(self._added(edit.hunk), self._history.texts, own, start):
            if is_known:
                self._toggle([index], change)
            else:
                self._new_texts.setdefault(index, []).append(text)
                made = Origin((change,), _ancestry([moved[text]])) if text in moved else origin
                self._new_origins.setdefault(index, []).append(made)

    def _rewrites(self, edit: Edit, moved: Mapping[str, Origin]) -> bool:
        """Whether the edit rewords lines where they stand, or is one end of a move."""
        old, new = self._history.lines[edit.hunk.old.start : edit.hunk.old.stop], self._added(edit.hunk)
        are_moved = {text in moved for text in (*old, *new) if text.strip()}
        return edit.rewords and True not in are_moved if old and new else are_moved == {True}

    def _sort(self, hunk: Hunk, sources: Mapping[int, Sequence[int]], numbers_taken: int) -> None:
        """A line of imports is the work of those who wrote its names, and one change with a line that it came from."""

        def change_of(old_line: int) -> Change:
            return Change(self._revision.number, numbers_taken + 2 + old_line, Kind.LAYOUT)

        history, removed = self._history, self._indexes(hunk)
        joined_into = {each: sources[at][0] for at in hunk.new for each in sources[at]}
        for at, index in zip(hunk.old, removed, strict=True):
            self._toggle([index], change_of(joined_into.get(at, at)))
        place = removed[-1] + 1 if removed else self._after_what_was_replaced(self._gap(hunk))
        for at in hunk.new:
            origins = [history.origins[history.positions[each]] for each in sources[at]]
            made = Origin(
                (change_of(min(sources[at], default=-1)),), _ancestry(origins), _common_reads(origins)
            )
            self._new_texts.setdefault(place, []).append(self._lines[at])
            self._new_origins.setdefault(place, []).append(made)

    def _after_what_was_replaced(self, gap: range) -> int:
        """Where an insertion goes among deleted lines: after those that the author of the line above has replaced."""
        origins = self._history.origins
        above = origins[gap.start - 1] if gap and gap.start else Origin()
        below = origins[gap.stop] if gap.stop < len(origins) else Origin()
        authors = {self._known[each.revision].authors for each in (*above.additions, *above.inherited)}
        for at in gap if authors else ():
            removal = origins[at].removal
            is_replaced_below = removal in (*below.additions, *below.inherited)
            if removal and (is_replaced_below or self._known[removal.revision].authors not in authors):
                return at
        return gap.stop if authors else gap.start

    def _brings_back_displaced_work(self, hunk: Hunk) -> bool:
        """If a command's hunk only restores lines that git had taken away, as ``stash pop`` does, note that.

        Those lines keep their earlier authors. Returns whether the hunk was of that kind.
        """
        origins, removed = self._origins, self._indexes(hunk)
        is_typed = self._revision.cause == Cause.TOOL or self._revision.evidence == Evidence.SPELLED_OUT
        if is_typed or not all(origins[at].is_displaced for at in removed):
            return False
        displaced = [at for at in self._gap(hunk) if not origins[at].present and origins[at].is_displaced]
        found = list(placed(self._added(hunk), self._history.texts, displaced, 0))
        if not all(is_known for _, is_known, _ in found):
            return False
        self._toggle([*removed, *(index for index, _, _ in found)], Change(self._revision.number))
        return True

    def _moved_lines(self, edits: Sequence[Edit]) -> dict[str, Origin]:
        """The origin of each line that this revision removes in one place and adds in one other."""
        unrelated = [edit.hunk for edit in edits if not edit.layout]
        added = Counter(text for hunk in unrelated for text in self._added(hunk))
        removed = [index for hunk in unrelated for index in self._indexes(hunk)]
        times = Counter(self._history.texts[index] for index in removed)
        return {
            text: self._history.origins[index]
            for index in removed
            if added[text := self._history.texts[index]] == times[text] == 1 and any(map(str.isalnum, text))
        }

    def _intrusion(self, span: range) -> int:
        """How much deleting these lines, or inserting at this place, would cut into what others wrote."""
        history = self._history
        if span:
            return sum(self._weight(history.origins[history.positions[at]]) for at in span)
        if not 0 < span.start < len(history.positions):
            return 0
        above, below = (history.origins[history.positions[at]] for at in (span.start - 1, span.start))
        return int(above.additions == below.additions and self._weight(above) == 2)

    def _weight(self, origin: Origin) -> int:
        writers = [self._known[each.revision] for each in origin.additions[:1]]
        if not writers or writers[0].cause == Cause.FOUND:
            return 1
        return 0 if writers[0].authors == self._revision.authors else 2

    def _is_own_deletion(self, index: int) -> bool:
        removal = self._history.origins[index].removal
        return removal is not None and self._known[removal.revision].authors == self._revision.authors

    def _toggle(self, indexes: Sequence[int], change: Change) -> None:
        made: dict[int, Origin] = {}
        for index in indexes:
            old = self._history.origins[index]
            self._origins[index] = made.get(id(old)) or made.setdefault(id(old), old.after(change))

    def _added(self, hunk: Hunk) -> Sequence[str]:
        return self._lines[hunk.new.start : hunk.new.stop]

    def _indexes(self, hunk: Hunk) -> list[int]:
        return self._history.positions[hunk.old.start : hunk.old.stop]

    def _gap(self, hunk: Hunk) -> range:
        return gap_of(hunk.old, self._history.positions, len(self._history.texts))


def _ancestry(sources: Sequence[Origin]) -> tuple[Change, ...]:
    distinct = {id(origin): origin for origin in sources}.values()
    return tuple(
        dict.fromkeys(each for origin in distinct for each in (*origin.inherited, *origin.additions[:1]))
    )


def _common_reads(sources: Sequence[Origin]) -> tuple[tuple[str, int], ...]:
    """The reads that a new line inherits: for each reader, the earliest of its last reads of the source lines."""
    readers = dict(sources[0].reads) if sources else {}
    last = ((reader, min(origin.last_read(reader) for origin in sources)) for reader in readers)
    return tuple((reader, revision) for reader, revision in last if revision)


def compacted(
    history: LineHistory, pinned: Sequence[bool], known: Mapping[int, Revision], oldest: int, room: int
) -> LineHistory:
    """Drop the deleted lines that went before revision ``oldest``, and the earliest of those past ``room``.

    ``pinned`` lines stay, since they are committed and their deletion is someone's uncommitted work.
    """
    gone = [at for at, present in enumerate(history.present) if not present and not pinned[at]]
    went = {at: history.origins[at].changes[-1].revision if history.origins[at].changes else 0 for at in gone}
    # The last to go are stashed lines, and the earlier forms that tell whose words are whose in a shared line.
    # Each form lists all those before it, so their number is limited too.
    earlier_forms = {
        change
        for origin, span in history.runs
        if origin.present and not all(pinned[span.start : span.stop])
        if len({known[each.revision].authors for each in (*origin.inherited, *origin.additions)}) > 1
        for change in origin.inherited[-limits.CHANGES_PER_FILE :]
    }
    origins = history.origins
    needed = {
        at for at in gone if origins[at].is_displaced or earlier_forms.intersection(origins[at].additions)
    }
    gone.sort(key=lambda at: (at in needed, went[at]), reverse=True)
    stale = (at for at in gone[:room] if went[at] < oldest and at not in needed)
    history = history.without({*gone[room:], *stale})
    remaining = {change for origin, _ in history.runs for change in origin.changes}

    def trimmed(origin: Origin) -> Origin:
        dropped = (each for each in origin.inherited if each.kind == Kind.TEXT and each not in remaining)
        latest = set({known[each.revision].authors: each for each in dropped}.values())
        inherited = tuple(each for each in origin.inherited if each in remaining or each in latest)
        return replace(
            origin, changes=tuple(_without_round_trips(origin.changes, oldest)), inherited=inherited
        )

    return history.updated(range(len(history.texts)), trimmed)


def _without_round_trips(changes: Sequence[Change], oldest: int) -> Iterator[Change]:
    """A line's changes, without the pairs before revision ``oldest`` that only took it away and brought it back."""
    old = sum(change.revision < oldest for change in changes)
    last_written = max((at for at, change in enumerate(changes) if change.kind), default=0)
    keep = [True] * len(changes)
    for at in range(1, old - 1, 2):
        keep[at] = keep[at + 1] = last_written in (at, at + 1)
    return compress(changes, keep)
