"""How the record of applied branches follows a commit: its lines move from their author to the branch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor
from dibs.applied import state, versions
from dibs.applied.record import Applied, Branch
from dibs.applied.versions import Version
from dibs.git import conversion
from dibs.git.blobs import Blob, Difference
from dibs.ownlines.branch import switching
from dibs.ownlines.branch.destination import Destination
from dibs.ownlines.work import Work
from dibs.textdiff.content import Content
from dibs.worklog.writer import Stale

HookEdit = Callable[[str, Content | None], Content | None]  # a version of a file, as the hooks would leave it


@dataclass(frozen=True)
class Landing:
    work: Work
    destination: Destination
    chooser: Actor | None = None  # works for the destination from this commit on

    def record(
        self, commit: str, differences: Mapping[str, Difference], as_hooks_left: HookEdit
    ) -> Applied | None:
        """The record once the destination is at that commit. None if there is no branch to keep one of."""
        work, name, workspace = self.work, self.destination.name, self.work.checkout.workspace
        now = state.load(workspace)  # a neighbour may have switched while the hooks ran
        if not name and not now.branches:
            return None
        is_as_planned = all(now.files.get(path) == work.applied.files.get(path) for path in differences)
        if not is_as_planned or now.head not in (work.head, commit):
            raise Stale("HEAD or an applied branch")
        after = self._with_branch_at(now, commit) if name else replace(now, head=commit)
        exact = self._with_own_lines(differences, as_hooks_left)
        after = versions.recombined(workspace.repo, now, after, exact=exact)[0]
        if not self.chooser:
            return after
        return switching.with_subagents_staying(workspace, after, self.chooser).with_choice(
            self.chooser, name
        )

    def _with_branch_at(self, now: Applied, commit: str) -> Applied:
        name, repo = self.destination.name, self.work.checkout.workspace.repo
        branch = now.named(name)
        if self.destination.is_new or not branch:
            branch = Branch(name, base=self.destination.tip)
        moved = state.holding(repo, now, replace(branch, tip=commit, has_commits=True), commit)
        return now.with_branches([moved.owned_by(self.work.owner)])

    def _with_own_lines(
        self, differences: Mapping[str, Difference], as_hooks_left: HookEdit
    ) -> dict[str, Version]:
        """The new applied versions. They come from the files, so no merge has to put the lines in order again."""
        own, before = self.work.contents(), self.work.applied_blobs(differences)
        found: dict[str, Version] = {}
        for path, difference in differences.items():
            if before[path] == difference.old:
                found[path] = difference.new
            else:
                repo = self.work.checkout.workspace.repo
                content = own[path] if path in own else conversion.content_of(repo, path, before[path])
                found[path] = as_hooks_left(path, content) or Blob()
        return found
