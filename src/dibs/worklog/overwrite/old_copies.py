"""Finding the version of a file that an actor had before git changed it."""

from contextlib import suppress

from dibs.agents import actors
from dibs.agents.actors import Life
from dibs.agents.identity import is_parent
from dibs.git import blobs, reflog
from dibs.git.run import GitError
from dibs.worklog.blame import checkpoints
from dibs.worklog.blame.contents import Contents
from dibs.worklog.blame.line_history import LineHistory, locate
from dibs.worklog.overwrite.git_changes import OldCopy
from dibs.worklog.overwrite.protection import may_be_outdated, revision_of_copy
from dibs.worklog.storage.revisions import FileLog
from dibs.worklog.storage.unlogged_reads import UnloggedRead

_COMMITS_TRIED = 10  # each costs a run of git


def find(
    contents: Contents, log: FileLog, writer: Life, read: UnloggedRead | None
) -> tuple[LineHistory, OldCopy | None]:
    """The file's line history with the lines of the writer's copy among them, and that copy if it is outdated."""
    history = checkpoints.history_of(log, contents)
    if not may_be_outdated(log, writer, read):
        return history, None
    revision, was_read = revision_of_copy(log, writer, read)
    lines = None if revision or not read else _committed_lines(contents, log.path, read.content)
    if lines is None:
        revision = max(revision, log.revisions[0].number)
        mask = history.mask_at(revision)
    else:
        history = contents.respelled(history, lines, log.path)
        history, mask = locate(history, lines, [history.mask_at(log.revisions[0].number)])
    return history, OldCopy(revision, mask, was_read, _is_alone(contents, writer))


def _committed_lines(contents: Contents, path: str, content: str) -> list[str] | None:
    """The lines of a content that git has. If its blob has another id, it is looked for in HEAD's recent commits."""
    repo = contents.workspace.repo
    with suppress(GitError):
        if (found := contents.lines(content, path)) is not None:
            return list(found)
        for commit in list(dict.fromkeys(each.commit for each in reflog.entries(repo)))[:_COMMITS_TRIED]:
            if contents.of_blob(blobs.listed(repo, commit, [path])[path].id, path) == content:
                return list(contents.lines_or_whole(content, path))
    return None


def _is_alone(contents: Contents, writer: Life) -> bool:
    workspace = contents.workspace
    here = (each.actor for each in actors.live(workspace.local.snapshot()))
    return all(
        each.key == writer.actor.key or is_parent(each, writer.actor)
        for each in here
        if each.worktree == workspace.repo.root
    )
