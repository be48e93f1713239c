"""Setting a file's last revision beside a version that git has."""

from collections.abc import Iterable, Sequence
from functools import partial

from dibs.git import blobs
from dibs.worklog.blame import checkpoints, line_authors, passages, retyped_lines
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.blame.line_history import LineHistory
from dibs.worklog.blame.renamed_names import RenamedNames
from dibs.worklog.storage.revisions import ABSENT, FileLog


def compare(contents: Contents, log: FileLog, committed: str) -> tuple[LineHistory, list[Line]]:
    """A line history that has both versions, and their lines in order. ``committed`` is a content id."""
    history, text = checkpoints.history_of(log, contents), contents.lines_or_whole(committed, log.path)
    if log.content == ABSENT:  # no working file has told git's version which line ends to take
        history = contents.respelled(history, text, log.path)
    history, mask = checkpoints.find_version(history, log, committed, text)
    known = log.by_number()
    in_commits = partial(blobs.lately_at, contents.workspace.repo, log.path)
    history = retyped_lines.as_new_work(history, mask, known, in_commits)
    found = line_authors.blame(history, mask, known)
    if contents.workspace.time_left() < 0:  # then a line that two have changed is wholly both's
        return history, found
    return history, passages.by_words(history, found, known, RenamedNames(contents, history.lines).is_rename)


def revisions_behind(lines: Iterable[Line]) -> set[int]:
    return {revision.number for line in lines if line.changed for revision in line.revisions}


def uncommitted_revisions(contents: Contents, logs: Sequence[FileLog]) -> dict[str, set[int]]:
    """By path, the revisions behind the lines by which each file differs from HEAD."""
    if not logs:
        return {}
    in_head = blobs.listed(contents.workspace.repo, "HEAD", [log.path for log in logs])
    differing = [log for log in logs if in_head[log.path].id != log.content]
    contents.prefetch((in_head[log.path].id, log.path) for log in differing)
    found: dict[str, set[int]] = {log.path: set() for log in logs}
    for log in differing:
        if contents.workspace.time_left() < 0:  # then all that the file holds may be uncommitted
            found[log.path] = set(log.by_number())
        else:
            _, lines = compare(contents, log, contents.of_blob_in(log, in_head[log.path].id))
            found[log.path] = revisions_behind(lines)
    return found
