"""From content ids to lines, wherever the bytes are: in the object store, in git, or only in the file itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from dibs import limits
from dibs.git import ancestry, blobs, conversion
from dibs.git.run import GitError
from dibs.textdiff import line_ends, lines
from dibs.textdiff.content import Mode
from dibs.worklog.blame.line_history import LineHistory
from dibs.worklog.storage import disk, objects
from dibs.worklog.storage.revisions import ABSENT, TOO_LARGE, Cause, FileLog, Revision
from dibs.workspace import Place, Workspace

_REVISIONS_TRIED = 8  # each costs a run of the file's filter


class Contents:
    """Reads the versions of one worktree's files, and remembers them for as long as it is in use.

    A content id stands for a working file's bytes. A blob's id is the same only in a SHA-1 repository, and only
    where git converts nothing, so ``of_blob`` leads from the one to the other.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._stored: dict[str, bytes | None] = {}  # by blob id
        self._conversions: dict[str, conversion.Conversion] = {}  # by path
        self._ids: dict[tuple[str, str], str] = {}  # by blob id and path
        self._checked_out: dict[str, bytes] = {}  # by content id

    def prefetch(self, wanted: Iterable[tuple[str, str]]) -> None:
        """Have git read, at one go, each ``(blob id, path)`` that the object store does not have."""
        repo = self.workspace.repo
        new = [each for each in wanted if each not in self._ids and not self._needs_no_git(*each)]
        unread = dict.fromkeys(blob_id for blob_id, _ in new if blob_id not in self._stored)
        self._stored |= unread | blobs.read(repo, unread)
        paths = {path for blob_id, path in new if self._stored[blob_id] is not None}
        self._conversions |= conversion.conversions(repo, paths - self._conversions.keys())

    def of_blob(self, blob_id: str, path: str) -> str:
        """The content id of a blob as it is checked out at ``path``. The blob's own id if it cannot be read."""
        self.prefetch([(blob_id, path)])
        if (blob_id, path) not in self._ids:
            content, data = blob_id, self._stored[blob_id]
            if data is not None:
                data = conversion.checked_out(
                    self.workspace.repo, path, blob_id, data, self._conversions[path]
                )
            if data is not None:
                self._checked_out[content := objects.content_id(data)] = data
            self._ids[blob_id, path] = content
        return self._ids[blob_id, path]

    def of_blob_in(self, log: FileLog, blob_id: str) -> str:
        """Like ``of_blob``, but if a checkout does not give back what was added, the id of what was added."""
        content = self.of_blob(blob_id, log.path)
        if earlier := self._before_a_move(log, blob_id, content) or self._before_a_link(
            log, blob_id, content
        ):
            return earlier
        if blob_id in self._stored and content not in self._checked_out:
            return self._oversized_revision(log, blob_id) or content
        if content in self._checked_out and self._is_lossy(log):
            added = _latest_content(
                log.revisions, lambda each: each == content or self._adds_up_to(each, log.path, blob_id)
            )
            return added or content
        return content

    def unlike_their_blobs(self, ids: Mapping[str, str]) -> list[str]:
        """Of these paths, each with its content id, those that git converts or that were too large to hash."""
        self._conversions |= conversion.conversions(
            self.workspace.repo, ids.keys() - self._conversions.keys()
        )
        return [
            path
            for path, content in ids.items()
            if not content.isalnum() or self._conversions[path] != conversion.Conversion.NONE
        ]

    def are_filtered_alike(self, first: str, second: str, path: str) -> bool:
        """Whether the file's clean filter makes one blob of these two contents."""
        if not self.unlike_their_blobs({path: first}) or (data := self.data(second, path)) is None:
            return False
        is_filtered = self._conversions[path] == conversion.Conversion.FILTER
        return is_filtered and self._adds_up_to(
            first, path, conversion.blob_id_of(self.workspace.repo, path, data)
        )

    def respelled(self, history: LineHistory, text: Sequence[str], path: str) -> LineHistory:
        """The history with the line ends of ``text``, if git makes no difference between the two kinds."""
        old, new = (line_ends.of_lines(each) for each in (history.lines or history.texts, text))
        if not old or not new or old == new:
            return history
        if path not in self._conversions:
            with suppress(GitError):
                self._conversions |= conversion.conversions(self.workspace.repo, [path])
        if self._conversions.get(path) != conversion.Conversion.LINE_ENDS:
            return history
        return replace(history, texts=[line_ends.converted(each, new) for each in history.texts])

    def data(self, content: str, path: str) -> bytes | None:
        """The bytes of a content, or of a blob, whose id a log may start with.

        None if the file is absent or they are lost.
        """
        if not content.isalnum():
            return None
        if content in self._checked_out:
            return self._checked_out[content]
        if (data := objects.read(self.workspace.state, content)) is not None:
            return data
        if content not in self._stored:
            place = Place(self.workspace, path)
            data = disk.read(place, disk.look(place.file))
            if data is not None and objects.content_id(data) == content:
                return data
        return self._checked_out.get(self.of_blob(content, path))

    def latest(self, log: FileLog) -> bytes | None:
        """The bytes of a log's last revision. Reading the file is quicker than unpacking them."""
        place = Place(self.workspace, log.path)
        data = (
            disk.read(place, on_disk)
            if (on_disk := disk.look(place.file)).signature == log.signature
            else None
        )
        is_unchanged = data is not None and disk.look(place.file).signature == log.signature
        return data if is_unchanged else self.data(log.content, log.path)

    def lines(self, content: str, path: str) -> Sequence[str] | None:
        """A content's lines, or None if its bytes are lost.

        A binary or oversized file counts as one line.
        """
        if content == ABSENT:
            return []
        if content.startswith(TOO_LARGE):
            return lines.whole(content)
        data = self.data(content, path)
        return None if data is None else lines_of(data)

    def lines_or_whole(self, content: str, path: str) -> Sequence[str]:
        found = self.lines(content, path)
        return lines.whole(content) if found is None else found

    def _before_a_move(self, log: FileLog, blob_id: str, content: str) -> str:
        """The blob's content at the file's former path, if it comes from there and other filters apply there."""
        former = next((each.renamed_from for each in log.revisions if each.renamed_from), "")
        if not former or log.last.mode == Mode.SYMLINK or (there := self.of_blob(blob_id, former)) == content:
            return ""
        if all(self._conversions.get(path) == conversion.Conversion.LINE_ENDS for path in (former, log.path)):
            return ""
        in_head = blobs.listed(self.workspace.repo, "HEAD", [former, log.path])
        return there if in_head[former].id == blob_id and not in_head[log.path] else ""

    def _before_a_link(self, log: FileLog, blob_id: str, content: str) -> str:
        """The blob's content when the path held a file. Git converts nothing for the link that is there now."""
        if log.last.mode != Mode.SYMLINK or any(each.content == content for each in log.revisions):
            return ""
        files = [each for each in log.revisions if each.mode != Mode.SYMLINK]
        return _latest_content(files, lambda each: self._is_added_as(each, log.path, blob_id))

    def _oversized_revision(self, log: FileLog, blob_id: str) -> str:
        """The content id of the revision that an oversized blob was made from, judged by size and time, or empty."""
        repo = self.workspace.repo
        prefix = f"{TOO_LARGE}{conversion.checked_out_size(repo, blob_id, self._stored[blob_id])}:"
        alike = [each for each in reversed(log.revisions) if each.content.startswith(prefix)]
        if not alike:
            return ""
        if alike[0] is log.last and conversion.blob_ids_of_files(repo, [log.path]).get(log.path) == blob_id:
            return log.content
        until = ancestry.last_committed_at(repo, log.path) + 1  # commits are dated in whole seconds
        earlier = (each for each in alike if each is not log.last)
        return next((each.content for each in earlier if each.cause == Cause.GIT or each.at <= until), "")

    def _is_lossy(self, log: FileLog) -> bool:
        """Whether checking the file out again may not give back what was added."""
        if self._conversions.get(log.path) != conversion.Conversion.LINE_ENDS:
            return self._conversions.get(log.path) == conversion.Conversion.FILTER
        return line_ends.are_mixed(objects.read(self.workspace.state, log.content) or b"")

    def _adds_up_to(self, content: str, path: str, blob_id: str) -> bool:
        if self._conversions[path] == conversion.Conversion.FILTER:
            return self._is_added_as(content, path, blob_id)
        if (data := objects.read(self.workspace.state, content)) is None:
            return False
        is_same_text = line_ends.converted(data, line_ends.LF) == self._stored[blob_id]
        return is_same_text and self._ends_lines_like_the_file(data, path)

    def _is_added_as(self, content: str, path: str, blob_id: str) -> bool:
        """Whether ``git add`` would make that blob of a file with this content."""
        data = objects.read(self.workspace.state, content)
        return data is not None and conversion.blob_id_of(self.workspace.repo, path, data) == blob_id

    def _ends_lines_like_the_file(self, data: bytes, path: str) -> bool:
        return line_ends.first(data) == conversion.line_end_of(self.workspace.repo.file(path))

    def _needs_no_git(self, blob_id: str, path: str) -> bool:
        """Whether the object store has the blob's bytes, with the working file's line ends. If so, its id is noted."""
        if blob_id.isalnum():
            if objects.size_of(self.workspace.state, blob_id) > limits.HISTORY_FILE_BYTES:
                return False  # an oversized file was kept, but its revisions have other ids
            data = objects.read(self.workspace.state, blob_id)
            if data is None or not self._ends_lines_like_the_file(data, path):
                return False
        self._ids[blob_id, path] = blob_id
        return True


def _latest_content(revisions: Sequence[Revision], fits: Callable[[str], bool]) -> str:
    """Of the last few contents in these revisions, the latest that fits, or empty."""
    latest = dict.fromkeys(each.content for each in reversed(revisions))
    return next(filter(fits, list(latest)[:_REVISIONS_TRIED]), "")


def lines_of(data: bytes) -> Sequence[str]:
    found = lines.of(data)
    return lines.whole(objects.content_id(data)) if found is None else found
