"""What git brought into a file, as the commits, the index and the reflog show."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from dibs.git import blobs, ignore, operations, reflog
from dibs.git.blobs import Blob
from dibs.git.status import GitStatus, StatusEntry
from dibs.textdiff import lines, three_way
from dibs.textdiff.content import Content, Mode
from dibs.worklog.blame.contents import Contents
from dibs.worklog.record.authorship import texts
from dibs.worklog.record.authorship.in_flight import InFlight
from dibs.worklog.record.scan import ScannedFile
from dibs.worklog.storage import disk
from dibs.workspace import COMMITS, Workspace

_FROM_THE_FILES = ("commit", "commit (amend)", "commit (initial)", "revert")  # as the reflog has them


class GitFacts:
    """For one worktree. Beyond the status, git is asked only if HEAD has moved under a command that can move it."""

    def __init__(self, workspace: Workspace, status: GitStatus, in_flight: InFlight) -> None:
        self._workspace, self._repo, self._status = workspace, workspace.repo, status
        self._contents = Contents(workspace)
        here = [call for call in in_flight.commands if call.starts_in(self._repo.root, self._repo.name)]
        self._is_stashing = any(call.reach.runs_git("stash") for call in here)
        able = (call.running for call in here if call.reach.is_unbounded or call.reach.git_runs)
        overtaken = [each for each in able if each and each.head not in ("", status.head)]
        self._former_heads = [each.head for each in overtaken]
        # A squash or a pick can stage what another commit has, which the reflog then shows as a plain commit.
        self._may_be_squash = any(each.reach.runs_git("merge", "pull", "cherry-pick") for each in overtaken)

    @cached_property
    def just_committed(self) -> Mapping[str, tuple[Blob, int]]:
        """The files of commits that dibs has not yet seen, each as it was before and with its last commit's second."""
        found: dict[str, tuple[Blob, int]] = {}
        moves = reflog.moves(self._repo) if self._former_heads and not self._may_be_squash else []
        recent = takewhile(lambda move: move.after != self._former_heads[0], moves)
        view, later = self._workspace.local.snapshot(), set[str]()
        for move in recent if any(move.before in self._former_heads[:1] for move in moves) else ():
            if move.action not in _FROM_THE_FILES:
                later = set(blobs.changed_between(self._repo, move.before, self._status.head)) - found.keys()
            elif view.get(COMMITS, move.after) is None:
                changed = blobs.changed_between(self._repo, move.before, move.after)
                for path in changed.keys() - later:
                    found[path] = changed[path], found[path][1] if path in found else move.second
        return found

    def judged(self, found: Sequence[ScannedFile], looked_first: Collection[str]) -> list[ScannedFile]:
        """The scanned files with ``base``, ``by_git`` and ``from_git`` filled in.

        ``looked_first`` has the paths whose ``lstat`` came before the status. Only of those can it be
        said that the status describes the content that was read.
        """
        entries = self._status.by_path
        unlisted = {each.place.path for each in found if each.differs and each.place.path not in entries}
        clean = unlisted - ignore.among(self._repo, unlisted)
        judged = []
        for each in found:
            path, entry = each.place.path, entries.get(each.place.path)
            before, second = self.just_committed.get(path, (None, 0))
            if entry and entry.unmerged:  # a merge has followed the commit
                before = None
            # A file that is clean and was written after its commit has been put back by git.
            if before is not None and (entry or (each.on_disk.changed_at or 0) < second + 1):
                judged.append(replace(each, base=before))
            elif entry:
                judged.append(self._uncommitted(replace(each, base=entry.head), entry))
            else:
                is_steady = (
                    path in looked_first and disk.look(each.place.file).signature == each.on_disk.signature
                )
                judged.append(replace(each, by_git=path in clean and is_steady))
        return judged

    def _uncommitted(self, scanned: ScannedFile, entry: StatusEntry) -> ScannedFile:
        if not scanned.differs:
            return scanned
        is_heads = scanned.content == entry.head.id and scanned.on_disk.mode == entry.head.mode
        if is_heads or ((entry.unmerged or not entry.unstaged) and self._is_landing):
            return replace(scanned, by_git=True)
        if self._is_filtered_by_a_stash(scanned):
            return replace(scanned, by_git=True)
        if (former := self._moved.get(entry.path)) is None:
            return scanned
        if entry.unmerged or scanned.content == self._contents.of_blob(former.id, entry.path):
            return replace(scanned, by_git=True)  # an autostash has clashed, or a reset has left the file
        return self._carried(scanned, former, entry.head)

    def _is_filtered_by_a_stash(self, scanned: ScannedFile) -> bool:
        """Whether the file has only lost what its clean filter drops, as it does on its way through a stash."""
        if not self._is_stashing or not scanned.log or scanned.log.content == scanned.content:
            return False
        old, new = (
            self._contents.data(each, scanned.place.path) for each in (scanned.log.content, scanned.content)
        )
        has_shrunk = old is not None and new is not None and len(new) < len(old)
        return has_shrunk and self._contents.are_filtered_alike(
            scanned.log.content, scanned.content, scanned.place.path
        )

    def _carried(self, scanned: ScannedFile, former: Blob, head: Blob) -> ScannedFile:
        """Note whether git has carried the uncommitted lines over to the new HEAD, as with an autostash."""
        path = scanned.place.path
        ids = (former.id, scanned.log.content if scanned.log else "", head.id, scanned.content)
        base, old, upstream, new = (self._contents.data(each, path) for each in ids)
        if base is None or old is None or upstream is None or new is None:
            return scanned
        merged = three_way.merge_words(*(Content(each, Mode.FILE) for each in (base, old, upstream))).content
        if merged is None or merged.data == new:
            return replace(scanned, by_git=merged is not None)
        was, then, now = (lines.decode(each) or "" for each in (old, merged.data, new))
        return replace(scanned, from_git=merged.data) if texts.went_through(was, then, now) else scanned

    @cached_property
    def _moved(self) -> Mapping[str, Blob]:
        """The files in which HEAD differs from what it was when a running command started, as they were then."""
        heads = dict.fromkeys(self._former_heads)
        changed = (blobs.changed_between(self._repo, head, self._status.head) for head in heads)
        return {path: blob for each in changed for path, blob in each.items()}

    @cached_property
    def _is_landing(self) -> bool:
        return operations.in_progress(self._repo)
