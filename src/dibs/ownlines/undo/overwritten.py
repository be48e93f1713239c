"""What an owner has overwritten or removed in one file, which no commit holds and an undo brings back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, takewhile

from dibs.ownlines import selection
from dibs.ownlines.selection import IsOwn, Part
from dibs.ownlines.undo import replay
from dibs.ownlines.undo.committed import CommittedVersions
from dibs.textdiff import lines, three_way
from dibs.worklog.blame.line_authors import Line, Passage, Word
from dibs.worklog.blame.line_history import Kind, Origin
from dibs.worklog.storage import objects
from dibs.worklog.storage.revisions import ABSENT, TOO_LARGE, Cause, FileLog, Revision
from dibs.worklog.uncommitted import FileBlame


@dataclass(frozen=True)
class UndoTarget:
    """The revisions that are to be undone: an owner's, from some instant on."""

    is_own: IsOwn
    since: float

    def has(self, log: FileLog, revision: Revision) -> bool:
        return (
            bool(revision.authors)
            and revision.at >= self.since
            and all(map(self.is_own, log.authors_of(revision)))
        )


@dataclass(frozen=True)
class Overwritten:
    blame: FileBlame
    target: UndoTarget
    committed: CommittedVersions

    def whole_version(self) -> Revision | None:
        """The uncommitted version that the file was, before the owner's last changes. None if there is none."""
        log = self.blame.log
        if not any(map(self._stays, log.revisions)):
            return None
        ids = {self._base_id} | self.committed.ids(log.path, anywhere=self._has_git_run_since(0))

        def is_uncommitted_change(revision: Revision) -> bool:
            return self._goes(revision) and (revision.content not in ids or self._is_a_return(revision))

        going = list(takewhile(is_uncommitted_change, reversed(log.revisions)))
        earlier = log.revisions[-len(going) - 1] if 0 < len(going) < len(log.revisions) else None
        if not earlier or earlier.cause == Cause.GIT or not self._stays(earlier):
            return None
        if earlier.content == ABSENT:  # a deletion is uncommitted for as long as HEAD has the file
            return earlier if self.blame.base and going[-1].content not in ids else None
        # An oversized version cannot be compared with a commit's, so any commit may hold it.
        may_be_committed = earlier.content.startswith(TOO_LARGE) and len(ids) > 1
        return None if earlier.content in ids or may_be_committed else earlier

    def has_removed_lines(self) -> bool:
        """Whether the owner has removed someone else's uncommitted line, or put back one that they had deleted."""
        return any(True for _ in self._returning()) or any(map(self._undoes_a_deletion, self.blame.lines))

    def widened(self, own: Part) -> Part | None:
        """The own changes together with the removals of others' lines, as changes to undo.

        None if a line has several authors and the owner's change to it cannot be taken off the others'.
        """
        blame, returning = self.blame, dict(self._returning())
        mixed = [line for line in blame.lines if not line.passage and self._is_mixed(line)]
        going_revisions = self._uncommitted_revisions()
        if going_revisions and (replayed := replay.without(own, going_revisions)):
            return replayed
        passages = {each: self._with_returning_words(each) for each in self._passages}
        mixed_words = [word for each in passages for word in each.words if self._is_mixed(word)]
        if any(blame.is_uncertain(word) or not self._goes(word.revisions[0]) for word in mixed_words):
            return None
        if not all(self._lies_on_top(line, set(returning.values())) for line in mixed):
            return None
        going = [line.index for line in mixed if line.present or self._was_removed_by_owner(line.index)]
        added = {at: Line(blame.history.texts[at], at, True, False) for at in returning}
        added |= {
            line.index: replace(line, in_base=False) for line in blame.lines if self._undoes_a_deletion(line)
        }
        going += [word.index for each in passages.values() for word in each.words if self._is_going(word)]
        merged = {
            line.index: replace(line, passage=passages[line.passage]) if line.passage else line
            for line in blame.lines
        } | added
        widened = replace(blame, lines=[merged[at] for at in sorted(merged)])
        return replace(own, blame=widened, lines=own.lines | {*going, *added})

    @cached_property
    def _passages(self) -> list[Passage]:
        return list(dict.fromkeys(line.passage for line in self.blame.lines if line.passage))

    def _with_returning_words(self, passage: Passage) -> Passage:
        """The passage with each neighbour's word that the owner removed marked as a deletion to undo."""

        def returns(word: Word) -> bool:
            if word.in_base or not word.added or not word.removed or word.is_reformatted:
                return False
            added, removed = self._revisions[word.added], self._revisions[word.removed]
            return self._stays(added) and self._goes(removed) and not self._is_over(removed)

        found = [
            replace(word, in_base=True, revisions=()) if returns(word) else word for word in passage.words
        ]
        return replace(passage, words=found)

    def _is_going(self, word: Word) -> bool:
        """Whether the owner made the last change to a word that has other authors too."""
        if not word.changed or (word.revisions and not word.carried_by and not self._is_mixed(word)):
            return False
        last = word.added if word.present else word.removed
        return bool(last) and self._goes(self._revisions[last])

    @cached_property
    def _revisions(self) -> dict[int, Revision]:
        return self.blame.log.by_number()

    @cached_property
    def _base_id(self) -> str:
        stand_ins = (lines.whole_content_id(line.text) for line in self.blame.lines[:2] if line.in_base)
        return next(stand_ins, "") or (
            objects.content_id(self.blame.base.data) if self.blame.base else ABSENT
        )

    @cached_property
    def _in_the_file(self) -> set[int]:
        return {each.number for each in self.blame.revisions()}

    def _uncommitted_revisions(self) -> set[int]:
        """The owner's revisions since the file held what HEAD has. Empty if it never did, as after a partial commit.

        Also empty if the owner has only run a formatter, which leaves lines to their authors.
        """
        clean = [each.number for each in self._revisions.values() if each.content == self._base_id]
        if not clean or self.committed.has_come_back(self._path_in_head):
            return set()
        going = {
            each.number for each in self._revisions.values() if each.number > clean[0] and self._goes(each)
        }
        changes = (change for origin, _ in self.blame.history.runs for change in origin.changes)
        has_written = any(each.kind == Kind.TEXT and each.revision in going for each in changes)
        is_certain = all(len(self._revisions[each].authors) == 1 for each in going)
        return going if has_written and is_certain else set()

    def _is_undone(self, revision: Revision) -> bool:
        """Whether the revision was undone, and that undo has not been reversed by bringing its lines back."""
        return revision.undone and revision.number not in self._in_the_file

    def _goes(self, revision: Revision) -> bool:
        return self.target.has(self.blame.log, revision) and not self._is_undone(revision)

    def _stays(self, revision: Revision) -> bool:
        is_work = bool(revision.authors) and not self._is_undone(revision)
        return is_work and not self.target.has(self.blame.log, revision)

    def _is_a_return(self, revision: Revision) -> bool:
        """Whether the file had that content before, as after a discard."""
        earlier = (each for each in self._revisions.values() if each.number < revision.number)
        return any(each.content == revision.content for each in earlier)

    def _has_git_run_since(self, number: int) -> bool:
        """Whether someone's git has changed the file since that revision.

        Its lost lines may then be in a stash or branch.
        """
        return any(
            each.cause == Cause.GIT and each.authors and each.number >= number
            for each in self._revisions.values()
        )

    def _returning(self) -> Iterator[tuple[int, int]]:
        """The index of each line that comes back, with the number of the revision that wrote it."""
        history, listed = self.blame.history, {line.index for line in self.blame.lines}
        listed.update(at for each in self._passages for at in each.span)
        for origin, span in history.runs:
            writes = [
                each.revision for each in (*origin.inherited, *origin.additions[:1]) if each.kind == Kind.TEXT
            ]
            removed = self._removal_by_owner(origin) if writes else None
            if not removed or not self._stays(self._revisions[max(writes)]) or self._is_over(removed):
                continue
            for is_listed, group in groupby(span, listed.__contains__):
                indexes = list(group)
                texts = [history.texts[at] for at in indexes]
                if not is_listed and not self._is_safe_elsewhere(texts, removed):
                    yield from ((at, max(writes)) for at in indexes)

    def _removal_by_owner(self, origin: Origin) -> Revision | None:
        """The owner's revision that removed the line. A removal by git counts only if it was a discard."""
        if origin.present:
            return None
        removed = self._revisions[(origin.removal or origin.changes[-1]).revision]
        is_removal = origin.removal.kind == Kind.TEXT if origin.removal else self._is_a_return(removed)
        return removed if is_removal and self._goes(removed) else None

    def _was_removed_by_owner(self, index: int) -> bool:
        removal = self.blame.history.origins[index].removal
        return removal is not None and self._goes(self._revisions[removal.revision])

    def _is_over(self, removed: Revision) -> bool:
        """Whether someone else has since put the file back to HEAD's, or the owner has committed its work in it."""
        later = [
            each
            for each in self._revisions.values()
            if each.number > removed.number and each.cause == Cause.GIT
        ]
        if any(each.content == self._base_id and not self.target.has(self.blame.log, each) for each in later):
            return True
        return removed.number <= self._last_committed

    @cached_property
    def _last_committed(self) -> int:
        """The number of the owner's last revision that wrote a line which a commit has since added to HEAD."""
        origins = self.blame.history.origins
        # A formatter or a neighbour may have changed the line again before it was committed.
        written = (
            (self._revisions[change.revision], line.text)
            for line in self.blame.lines
            if line.in_base and any(map(str.isalnum, line.text))
            for change in (*origins[line.index].inherited, *origins[line.index].additions[-1:])
        )
        own = ((each, text) for each, text in written if self.target.has(self.blame.log, each))
        return max((each.number for each, text in own if not self._was_in_head_throughout(text)), default=0)

    def _was_in_head_throughout(self, text: str) -> bool:
        counts = self._counts_in_commits
        return all(each[text] >= self._counts_in_head[text] for each in counts)

    @cached_property
    def _counts_in_head(self) -> Counter[str]:
        return Counter(three_way.text_lines(self.blame.base) or ())

    @cached_property
    def _counts_in_commits(self) -> list[Counter[str]]:
        """How often each line is in each committed version.

        The time before the file existed counts if the log has it.
        """
        is_new = self.blame.log.revisions[0].content == ABSENT
        versions = self.committed.texts(self._path_in_head, anywhere=False)
        return [Counter(lines.split(each)) for each in versions if each or is_new]

    @property
    def _path_in_head(self) -> str:
        return self.blame.renamed_from or self.blame.path

    def _is_safe_elsewhere(self, texts: Sequence[str], removed: Revision) -> bool:
        """Whether these lines were committed or stashed, or someone else has written them again."""
        retyped = (
            line.text
            for line in self.blame.lines
            if line.present and line.revisions and line.revisions[0].number > removed.number
            if self._stays(line.revisions[0])
        )
        block, anywhere = _plain("".join(texts)), self._has_git_run_since(removed.number)
        in_head = _plain("".join(three_way.text_lines(self.blame.base) or ())).count(block)
        versions = self.committed.texts(self._path_in_head, anywhere=anywhere)
        is_retyped = any(map(str.isalnum, block)) and block in _plain("".join(retyped))
        return is_retyped or any(_plain(version).count(block) > in_head for version in versions)

    def _is_mixed(self, line: Line) -> bool:
        is_recent = line.changed and bool(line.revisions) and line.revisions[0].at >= self.target.since
        return is_recent and selection.is_shared(self.blame, line, self.target.is_own)

    def _lies_on_top(self, line: Line, returning: set[int]) -> bool:
        """Whether the owner changed the line last, and the line that it was made from comes back."""
        beneath = line.revisions[len(list(takewhile(self._goes, line.revisions))) :]
        if (
            len(beneath) == len(line.revisions)
            or self.blame.is_uncertain(line)
            or not all(map(self._stays, beneath))
        ):
            return False
        return not line.present or any(each.number in returning for each in beneath)

    def _undoes_a_deletion(self, line: Line) -> bool:
        """Whether the owner has put back a line of HEAD that someone else had deleted and not committed."""
        history = self.blame.history
        origin = history.origins[line.index]
        if (
            line.changed
            or line.passage
            or not origin.changes
            or not self._goes(back := self._revisions[origin.changes[-1].revision])
        ):
            return False
        if origin.removal:  # git has brought back the very line
            removals = [origin.removal] if self._is_a_return(back) else []
        else:
            removals = [
                removal
                for at in self._deleted_around(line.index, back)
                if history.texts[at] == line.text and (removal := history.origins[at].removal)
            ]
        deletions = (self._revisions[each.revision] for each in removals)
        return any(map(self._stays, deletions)) and self._was_in_head_throughout(line.text)

    def _deleted_around(self, index: int, revision: Revision) -> Iterator[int]:
        """The deleted lines between the nearest two that the file had before this revision and has still."""
        origins = self.blame.history.origins

        def is_in_gap(at: int) -> bool:
            return not (origins[at].present and origins[at].present_at(revision.number - 1))

        for side in (range(index - 1, -1, -1), range(index + 1, len(origins))):
            yield from (at for at in takewhile(is_in_gap, side) if not origins[at].present)


def _plain(text: str) -> str:
    """The text with LF line ends, and one before its first line too, so that a search finds only whole lines."""
    return "\n" + text.replace("\r\n", "\n")
