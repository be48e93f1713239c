"""Setting a file's last revision beside a version that git has."""

from dibs.worklog.blame import checkpoints, line_authors
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.blame.line_history import LineHistory
from dibs.worklog.storage.revisions import ABSENT, FileLog


def compare(contents: Contents, log: FileLog, committed: str) -> tuple[LineHistory, list[Line]]:
    """A line history that has both versions, and their lines in order. ``committed`` is a content id."""
    history, text = checkpoints.history_of(log, contents), contents.lines_or_whole(committed, log.path)
    if log.content == ABSENT:  # no working file has told git's version which line ends to take
        history = contents.respelled(history, text, log.path)
    history, mask = checkpoints.find_version(history, log, committed, text)
    return history, line_authors.blame(history, mask, log.by_number())
