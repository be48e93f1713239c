"""One attempt to commit what has been staged: from the user's hooks to the moving of the branch."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.git import blobs, index
from dibs.git.blobs import Blobs, Difference
from dibs.git.run import GitError
from dibs.ownlines.branch.landing import Landing
from dibs.ownlines.commit import checkout_updates, git_commit
from dibs.ownlines.commit.checkout_updates import HookEdits
from dibs.ownlines.commit.git_commit import CommitOptions, NotCommitted, PendingCommit
from dibs.ownlines.commit.hook_changes import HookChanges, HookWatch
from dibs.ownlines.commit.staging import Staging
from dibs.ownlines.work import Work
from dibs.text import listing
from dibs.textdiff import three_way
from dibs.worklog import uncommitted, writer
from dibs.worklog.storage.revisions import PERSON, Cause
from dibs.worklog.writer import FileUpdate, Job, RefUpdate
from dibs.workspace import Workspace


class Attempt:
    """Its public attributes tell the result, once ``commit`` has returned."""

    def __init__(
        self, workspace: Workspace, actor: Actor, work: Work, staging: Staging, landing: Landing
    ) -> None:
        self._workspace, self._repo, self._actor, self._work = workspace, workspace.repo, actor, work
        self._staging, self._snapshot, self._watch = staging, staging.snapshot, HookWatch(staging)
        self._landing, self._branch = landing, workspace.repo.branch()
        self.paths: list[str] = []
        self.edits = HookEdits(self._repo, {})  # those that are in the commit
        self.output = ""
        self.warnings: list[str] = []

    def commit(self, options: CommitOptions, gather_again: Callable[[], Work]) -> PendingCommit:
        candidate = self._make(options)
        self.output, changes = candidate.output, self._watch.changes(candidate.id)
        if taken := self._watch.forbidden(changes, self._work, gather_again):
            self._stage(taken)
            candidate = git_commit.make(self._staging, options, with_pre_commit=False)
            staged = {path: each for path, each in changes.staged.items() if path not in taken}
            in_files = {path: each for path, each in changes.in_files.items() if path not in taken}
            changes = replace(changes, staged=staged, in_files=in_files)
            self.warnings.append(
                f"a hook staged {listing(taken)}, with work that is not yours. That was left out of the commit"
            )
        self._land(candidate, changes)
        unstaged = {path: each for path, each in changes.in_files.items() if each != changes.staged.get(path)}
        self._follow_hooks(unstaged, changes.untracked)
        return candidate

    def _make(self, options: CommitOptions, *, may_repeat: bool = True) -> PendingCommit:
        """Have git make the commit. As with git, the fixes of a hook that then fails stay in the working files."""
        try:
            return git_commit.make(self._staging, options)
        except NotCommitted as veto:
            changes = self._watch.changes()
            fixes = {path: each for path, each in changes.in_files.items() if each.new}
            own = {path: each.new for path, each in fixes.items() if path in self._snapshot.entries}
            # A fix may not fit a file that has others' lines, and then no later commit would pass either.
            if may_repeat and (self._snapshot.branch or any(map(self._work.others_in, own))) and own:
                self._stage(own)
                return self._make(options, may_repeat=False)
            if fixed := self._follow_hooks(fixes, changes.untracked):
                outcome = f"after a hook had changed {listing(fixed)}; look at that, and commit again"
                raise NotCommitted(f"{veto}, {outcome}", veto.output) from None
            raise NotCommitted(f"{veto}, and nothing was changed", veto.output) from None

    def _stage(self, entries: Blobs) -> None:
        any_id = index.tree_of(self._repo, self._snapshot.parent)
        self._staging.index.set_entries(entries, any_id)

    def _land(self, candidate: PendingCommit, changes: HookChanges) -> None:
        repo, work, snapshot = self._repo, self._work, self._snapshot
        differences = blobs.between(repo, index.tree_of(repo, snapshot.parent), candidate.id)
        committed = {path: each.new for path, each in differences.items()}
        self._require_as_staged(candidate.id, differences, changes)
        self.paths, self.edits = list(committed), HookEdits(repo, changes.staged)
        formatted = {
            path: each for path, each in changes.staged.items() if each == changes.in_files.get(path)
        }
        ref = RefUpdate(
            f"refs/heads/{snapshot.branch}" if snapshot.branch else "HEAD", snapshot.parent, candidate.id
        )
        applied = self._landing.record(candidate.id, differences, self.edits.applied_to)
        job = Job("commit", self._file_updates(formatted, Cause.GIT), applied=applied)
        if not candidate.has_landed:
            job = replace(job, refs=[ref], message=candidate.reflog_message)
        if snapshot.branch:
            job = replace(job, index=checkout_updates.unstaged_again(repo, work, committed))
        else:
            entries = checkout_updates.index_updates(repo, work, committed, self.edits)
            intended = [
                each.path for each in work.status.entries if each.code == " A" and each.path in committed
            ]
            job = replace(job, index=entries, intended=intended, branch=self._branch)
        try:
            writer.run(self._workspace, self._actor, job)
        except GitError as error:  # as when a reference-transaction hook says no
            raise NotCommitted(str(error), self.output) from None
        self._note_partial_commits()

    def _require_as_staged(
        self, commit: str, differences: Mapping[str, Difference], changes: HookChanges
    ) -> None:
        """The commit may hold the snapshot and the hooks' changes, and nothing else."""
        expected = {**self._snapshot.entries, **{path: each.new for path, each in changes.staged.items()}}
        found = blobs.in_tree(self._repo, commit, [*expected, *differences])
        if wrong := [path for path, blob in found.items() if blob != expected.get(path)]:
            raise NotCommitted(
                f"nothing was committed, since git's commit differs from yours in {listing(wrong)}"
            )
        if dropped := [
            path for path in changes.staged if path in self._snapshot.entries and path not in differences
        ]:
            self.warnings.append(f"a hook took your changes to {listing(dropped)} out of the commit")

    def _note_partial_commits(self) -> None:
        for part in (part for part in self._work.parts if part.rest()):
            path = part.committed_path
            rewritten = three_way.rewritten_lines(path, *self.edits.sides(path))
            uncommitted.note_commit(self._workspace, part.blame, part.has, rewritten)

    def _file_updates(self, edits: Mapping[str, Difference], cause: Cause) -> dict[str, FileUpdate]:
        return checkout_updates.file_updates(self._workspace, self._work, HookEdits(self._repo, edits), cause)

    def _follow_hooks(self, edits: Mapping[str, Difference], untracked: Mapping[str, str]) -> list[str]:
        """Make in the checkout the hooks' changes that no commit has. Returns the paths of the files.

        An untracked file, such as a report, becomes the person's, or else the next commit would take it.
        """
        changed: list[str] = []
        copies = {} if self._snapshot.branch else checkout_updates.copies(self._workspace, untracked)
        if self._snapshot.branch:  # what a hook leaves unstaged in other files would be the next commit's
            edits = {path: each for path, each in edits.items() if path in self._snapshot.contents}
        try:
            for actor, files in ((self._actor, self._file_updates(edits, Cause.TOOL)), (PERSON, copies)):
                if files:
                    writer.run(self._workspace, actor, Job("commit", files))
                    changed += files
        except DibsError as error:
            paths = listing([*edits, *untracked])
            self.warnings.append(f"a hook changed {paths}, but the checkout could not follow: {error}")
        return changed
