"""Telling a rename across the repository from a change to a neighbour's words alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs.git import blobs
from dibs.textdiff import words
from dibs.worklog.blame import checkpoints
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_history import Change, LineHistory
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import FileLog, Revision


class RenamedNames:
    """For one file. It is asked only when someone has put one name for another in a neighbour's words there."""

    def __init__(self, contents: Contents, lines: Sequence[str]) -> None:
        self._contents, self._lines = contents, lines
        self._answers: dict[tuple[tuple[str, ...], str, str], bool] = {}

    def is_rename(self, revision: Revision, old: str, new: str) -> bool:
        """Whether its author has made the same change to a committed line, and left no ``old`` in this file."""
        key = revision.authors, old, new
        if key not in self._answers:
            rename, workspace = _Rename(*key), self._contents.workspace
            is_complete = not any(has_name(line, old) for line in self._lines)
            every = (
                logs.in_checkout(workspace.local.snapshot(), workspace.repo).values() if is_complete else ()
            )
            self._answers[key] = any(
                rename.has_changed_a_committed_line(self._contents, log) for log in every
            )
        return self._answers[key]


def is_all_that(contents: Contents, log: FileLog, old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the log's last revision, which made the old lines the new, did nothing but rename."""
    if len(old) != len(new):
        return False
    replaced: set[tuple[str, str]] = set()
    for was, now in (map(words.split, pair) for pair in zip(old, new, strict=True) if pair[0] != pair[1]):
        if len(was) != len(now):
            return False
        replaced.update(pair for pair in zip(was, now, strict=True) if pair[0] != pair[1])
    names = RenamedNames(contents, new)
    are_names = all(each.isidentifier() for pair in replaced for each in pair)
    return are_names and all(names.is_rename(log.last, *pair) for pair in replaced)


@dataclass(frozen=True)
class _Rename:
    authors: tuple[str, ...]
    old: str
    new: str

    def has_changed_a_committed_line(self, contents: Contents, log: FileLog) -> bool:
        """HEAD has that line as it was before, or as it is after once the rename has been committed."""
        own = {each.number for each in log.revisions if each.authors == self.authors}
        if not own or contents.workspace.time_left() < 0:
            return False
        forms = set(self._forms(checkpoints.history_of(log, contents), own))
        if not forms:
            return False
        paths = [log.path, *(each.renamed_from for each in log.revisions if each.renamed_from)]
        in_head = blobs.listed(contents.workspace.repo, "HEAD", paths)
        versions = (contents.lines(contents.of_blob(blob.id, path), path) for path, blob in in_head.items())
        return any(forms.intersection(each or ()) for each in versions)

    def _forms(self, history: LineHistory, own: set[int]) -> Iterator[str]:
        """Before and after, the lines in which these revisions have put the new name for the old."""
        before, after = defaultdict[Change, list[str]](list), defaultdict[Change, list[str]](list)
        for origin, span in history.runs:
            for at, change in enumerate(origin.changes):
                if change.revision in own:
                    side, name, other = (
                        (before, self.old, self.new) if at % 2 else (after, self.new, self.old)
                    )
                    texts = history.texts[span.start : span.stop]
                    side[change] += [
                        each for each in texts if has_name(each, name) and not has_name(each, other)
                    ]
        for change, texts in before.items():
            if texts and after[change]:
                yield from (*texts, *after[change])


def has_name(line: str, name: str) -> bool:
    return name in line and name in words.split(line)
