"""Who has work in some files that other versions of them lack. This is what the git guard asks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from dibs.agents import calls
from dibs.applied import state
from dibs.applied.record import Applied
from dibs.git import ancestry, blobs, conversion, operations
from dibs.git.blobs import INDEX, Blob
from dibs.git.status_forecast import WORKTREE
from dibs.textdiff.content import Mode
from dibs.worklog import uncommitted
from dibs.worklog.blame.contents import Contents
from dibs.worklog.overwrite.protection import Author, Roster
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage.generated import is_generated
from dibs.worklog.storage.revisions import Cause, FileLog, Revision
from dibs.workspace import Place

_SHA1_DIGITS = 40

Authors = dict[str, list[Author]]  # by path


class Authorship:
    """Answers for one checkout, as it has just been recorded."""

    def __init__(self, checkout: TrackedCheckout, staged: Mapping[str, Blob] | None = None) -> None:
        """``staged`` stands in for the index, where git commits from another, as ``commit -a`` does."""
        self._staged = staged
        self._checkout, self._workspace = checkout, checkout.workspace
        view = self._workspace.local.snapshot()
        self._roster, self._contents = Roster(view, lambda _: self._applied), Contents(self._workspace)
        self._now = view.now
        here = (call for call in calls.in_flight(view) if call.holds_locks(view.now))
        name = self._workspace.repo.name
        self._being_written = {
            each.path: call.actor
            for call in here
            for each in call.locks.targets
            if each.worktree_name == name
        }
        self.by_whole_files = False  # time ran out, so some answers are not exact

    @cached_property
    def _applied(self) -> Applied:
        return state.load(self._workspace, self._checkout.status.head)

    def of(
        self, paths: Iterable[str], version: str = WORKTREE, missing_from: Sequence[str] = ("HEAD",)
    ) -> Authors:
        """For each path, who has work in that ``version`` of it which all the others lack."""
        wanted = list(dict.fromkeys(paths))
        others = dict.fromkeys([*missing_from, *operations.tips(self._workspace.repo)] if wanted else ())
        bases = [self._blobs(revision, wanted) for revision in others]  # what is being merged is committed
        own = self._blobs(version, wanted) if version != WORKTREE else {}
        self._contents.prefetch((blob.id, path) for path, blob in own.items())
        found = {path: self._log(path, own.get(path)) for path in wanted}
        pending = [
            (base[path].id, path)
            for path, log in found.items()
            for base in bases
            if _plainly(log, base[path]) is None
        ]
        self._contents.prefetch(pending)
        authors = {path: self._authors(log, [base[path] for base in bases]) for path, log in found.items()}
        if version == WORKTREE:
            for path in authors.keys() & self._being_written.keys():
                authors[path].append(self._roster.author(self._being_written[path], self._now))
        return {path: some for path, some in authors.items() if some}

    def without_generated(self, found: Authors) -> Authors:
        return {path: some for path, some in found.items() if not is_generated(Place(self._workspace, path))}

    def unless_committed(self, found: Authors, version: str = WORKTREE, *commits: str) -> Authors:
        """Leave out the files that were committed, just as they are, on another branch or in one of ``commits``.

        Such a file has been brought over or is being squashed, and holds no uncommitted work. An applied branch's
        files stay in, since its lines are meant to be here.
        """
        found = {path: some for path, some in found.items() if some}
        if not found:
            return found
        repo, logs = self._workspace.repo, self._checkout.logs
        if version == WORKTREE:
            ids = {path: logs[path].content for path in found if path in logs}
            # A content id is its blob's id too, but only in a SHA-1 repository.
            is_sha1 = len(self._checkout.status.head) == _SHA1_DIGITS
            to_hash = self._contents.unlike_their_blobs(ids) if is_sha1 else list(ids)
            ids |= conversion.blob_ids_of_files(repo, to_hash)
            own = {path: Blob(blob_id, logs[path].last.mode) for path, blob_id in ids.items()}
        else:
            own = dict(self._blobs(version, list(found)))
        known_to_git = blobs.existing(repo, (blob.id for blob in own.values()))
        candidates = [path for path, blob in own.items() if blob.id in known_to_git]
        candidates = [path for path in candidates if path not in self._applied.files]
        # Git keeps whole seconds.
        changed_at = {path: int(max(each.changed_at for each in found[path])) for path in candidates}
        for commit in [*filter(None, commits), *ancestry.lasting_commits(repo)] if candidates else ():
            committed_at = ancestry.committed_since(repo, commit, min(changed_at.values()))
            since = [path for path in candidates if changed_at[path] <= committed_at.get(path, 0)]
            for path, blob in blobs.listed(repo, commit, since).items():
                if blob == own[path]:
                    found.pop(path, None)
        return found

    def _blobs(self, revision: str, paths: Sequence[str]) -> Mapping[str, Blob]:
        if revision == INDEX and self._staged is not None:
            return {path: self._staged[path] for path in paths}
        entries = self._checkout.status.by_path
        if revision in ("HEAD", INDEX) and entries.keys() >= set(paths):
            return {path: entries[path].head if revision == "HEAD" else entries[path].index for path in paths}
        return blobs.listed(self._workspace.repo, revision, paths)

    def _log(self, path: str, staged: Blob | None) -> FileLog:
        """The file's log. A ``staged`` version is added as its last revision, as if git had just checked that out."""
        log = uncommitted.log_of(self._checkout, path)
        if staged is None or (content := self._contents.of_blob_in(log, staged.id)) == log.content:
            return log
        return log.with_revision(Revision(content=content, mode=Mode.of(staged.mode)))

    def _authors(self, log: FileLog, bases: Sequence[Blob]) -> list[Author]:
        found: dict[tuple[str, bool], Author] | None = None
        for base in bases:
            here: dict[tuple[str, bool], Author] = {}
            for revision in self._revisions(log, base):
                for author in self._roster.authors(log, revision):
                    here.setdefault((author.actor.key, author.unsure), author)
            found = here if found is None else {key: each for key, each in found.items() if key in here}
            if not found:
                break
        return list((found or {}).values())

    def _revisions(self, log: FileLog, base: Blob) -> Sequence[Revision]:
        """The revisions behind the file's differences from ``base``, the latest first."""
        if (plain := _plainly(log, base)) is not None:
            return plain
        if self._workspace.time_left() < 0:
            self.by_whole_files = True
            return [each for each in reversed(log.revisions) if each.authors]
        entries = self._checkout.status.by_path
        heads = {
            each.renamed_from: entries[each.renamed_from].head
            for each in log.revisions
            if each.renamed_from in entries
        }
        source = uncommitted.moved_from(log, heads | {log.path: base})
        # Git's word for a working file's mode counts, since the disk may keep none.
        mode = uncommitted.mode_of(self._checkout, log) if log is self._checkout.logs.get(log.path) else None
        found = uncommitted.blame_file(self._contents, log, heads[source] if source else base, mode)
        return replace(found, renamed_from=source).revisions()


def _plainly(log: FileLog, base: Blob) -> Sequence[Revision] | None:
    """The revisions behind a file's difference from ``base``, if nothing differs or one author did it all.

    Else None.
    """
    if log.content == base.id and (not base.id or log.last.mode == base.mode):
        return []
    for at in reversed(range(len(log.revisions) - 1)):
        later = log.revisions[at + 1]
        if later.authors != log.last.authors or later.cause == Cause.GIT or later.renamed_from:
            return None
        if log.revisions[at].content == base.id:
            # Lines that git once took away may have been brought back, and are then their first author's.
            is_gapless = log.last.number - log.revisions[at].number == len(log.revisions) - 1 - at
            return (
                [log.last]
                if is_gapless and all(each.cause != Cause.GIT for each in log.revisions[1:])
                else None
            )
    return None
