"""What becomes of the branches in a sync. Commits are made, and no ref moves yet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Applied, Branch
from dibs.branches import commits, makers, merged_branches, published
from dibs.branches.commits import GitCommit
from dibs.branches.merged_branches import UpstreamMerge
from dibs.git.ancestry import commit_of, is_ancestor, merge_base
from dibs.git.config import Config
from dibs.ownlines.branch import changing, copying, shelving, starting, switching
from dibs.ownlines.branch.copying import CopyFailed
from dibs.store.records import Json
from dibs.text import printable, shell_word
from dibs.worklog.writer import RefUpdate
from dibs.workspace import Workspace


@dataclass(frozen=True)
class PlannedRebase:
    """Commits that are to be copied onto another, and so become a branch's new tip."""

    branch: str = ""
    tip: str = ""  # where the branch is meanwhile
    picks: tuple[str, ...] = ()  # the oldest first
    onto: str = ""
    onto_name: str = ""
    parent: str = ""  # the branch that it is then stacked on


class BranchConflict(Exception):
    def __init__(self, rebase: PlannedRebase, failure: CopyFailed) -> None:
        self.rebase, self.commit, self.paths = rebase, failure.commit, failure.paths
        self.is_a_review = False  # a reviewer's commits conflict with the branch's


@dataclass(frozen=True)
class BranchChange:
    """One thing that a sync has done to a branch."""

    name: str
    change: str  # "merged", "updated" with a reviewer's commits, "rebased", or "stranded" on a branch that has gone
    before: str
    after: str  # empty if it has been deleted
    source: str = ""  # where the commits came from, or what it now lies on
    force_push: str = ""  # the command that publishes it, if it has been rewritten since it was pushed
    partly_merged: bool = False  # its earlier commits have been merged, and the later ones missed that

    def to_json(self) -> Json:
        return vars(self)

    def describe(self) -> str:
        name, source = printable(self.name), printable(self.source)
        if self.change == "merged":
            fate = (
                "git still has it" if self.after else f"it is deleted (it was {commits.short(self.before)})"
            )
            return f"{name} has been merged, so the files have upstream's version of it; {fate}."
        if self.change == "stranded":
            return (
                f"The work beneath {name} has been merged, and {name} conflicts with what became of it. "
                f"To resolve that: `dibs sync --rebase --branch {shell_word(self.name)}`."
            )
        done = (
            f"{name} has the new commits of {source}"
            if self.change == "updated"
            else f"{name} now lies on {source}"
        )
        if self.partly_merged:
            done = f"{name} has been merged without its last commits, which need a new pull request. {done}"
        return f"{done}. To publish it: `{self.force_push}`." if self.force_push else f"{done}."


@dataclass
class BranchMoves:
    """Call ``clear_merged`` first, and ``finish`` last."""

    workspace: Workspace
    config: Config
    caller: Actor
    before: Applied
    head: str  # the commit that HEAD is moving to
    head_name: str
    changes: list[BranchChange] = field(default_factory=list)
    merged: Mapping[str, UpstreamMerge] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._repo = self.workspace.repo
        self._after = state.on_head(self._repo, self.before, self.head)
        self._elsewhere = (
            {each.branch() for each in self._repo.other_checkouts()} if self.before.branches else set()
        )

    @property
    def refs(self) -> list[RefUpdate]:
        tips = {each.name: each.after for each in self.changes}
        moved = (each for each in self.before.branches if tips.get(each.name, each.tip) != each.tip)
        return [RefUpdate(each.ref, each.tip, tips[each.name]) for each in moved]

    def clear_merged(self) -> None:
        self.merged = merged_branches.find(self._repo, self.before, self.head)
        gone = [name for name, merge in self.merged.items() if merge.is_whole]
        for name in gone:
            branch = self._branch(name)
            stays = name in self._elsewhere or not self.merged[name].is_kept_elsewhere
            self.changes.append(
                BranchChange(name, "merged", branch.tip or branch.held, branch.tip if stays else "")
            )
            self._after = self._after.without(name)
        for was in sorted(self.before.branches, key=lambda each: len(self.before.stack_of(each.name))):
            merge = self.merged.get(was.name) or self.merged.get(was.parent)
            has_parent_moved = any(
                each.name == was.parent and each.change == "rebased" for each in self.changes
            )
            if (
                was.name not in gone
                and was.tip
                and (was.name in self.merged or was.parent in gone or has_parent_moved)
            ):
                self._move_down(self._branch(was.name), merge.up_to if merge else was.base)

    def bring_in_reviews(self, name: str) -> None:
        """Raises ``BranchConflict``. Whichever side has not been rewritten is copied onto the other."""
        branch = self._branch(name)
        remote = published.counterpart(self._repo, self.config, name, branch.parent)
        if not branch.tip or not remote or not (theirs := published.past_tips(self._repo, remote.ref)):
            return
        ours = [branch.tip, *published.past_tips(self._repo, branch.ref)]
        own = self._listed(branch.tip, [self.head])
        gained = self._listed(theirs[0], [*ours, self.head])
        news = [each for each in gained if not any(map(each.is_copy_of, own))]
        last_shared = merge_base(self._repo, theirs[0], *ours)
        if not last_shared or not gained or not (news or is_ancestor(self._repo, branch.tip, theirs[0])):
            return
        if is_ancestor(self._repo, last_shared, branch.tip):
            picks, onto = self._listed(branch.tip, [*theirs, self.head]), theirs[0]
        else:
            picks, onto = news, branch.tip
        tip = self._copied(branch, picks, onto, remote.name)
        if tip != branch.tip:
            self._set(replace(branch, tip=tip, has_commits=True), "updated", remote.name)

    def rebase(self, name: str, onto_name: str = "") -> None:
        """Raises ``BranchConflict``. With no ``onto_name``, onto the branch beneath it, or else onto HEAD."""
        if not (was := self._branch(name)).tip:
            return
        branch, has_own_base = was, bool(onto_name or was.parent)
        if onto_name:
            onto, self._after = switching.stacked_on(self._repo, self._after, name, onto_name)
            branch = self._branch(name)
        else:
            onto, onto_name = self._new_base(branch)
        picks = copying.commits_of(self._repo, self.before, was, onto)
        if not self._lies_on(was, picks, onto):
            tip = self._copied(branch, picks, onto, onto_name)
            base = (
                "" if has_own_base else onto
            )  # what such a base has beyond HEAD must come into the files too
            self._set(replace(branch, tip=tip, base=base), "rebased", onto_name)

    def finish(self) -> Applied:
        """The record afterwards, without its versions. Every applied branch is held up to its tip."""
        for branch in self._after.branches:
            if branch.is_applied:
                self._after = changing.with_all_of(self._repo, self._after, branch.name)
            elif not branch.tip and not shelving.workers_of(self.workspace, self._after, branch.name):
                self._after = self._after.without(branch.name)
        return self._after

    def note_merges(self) -> None:
        """Call it once the refs have moved."""
        for name, merge in self.merged.items():
            base = (self.before.named(name) or Branch()).base
            makers.note_merged(
                self.workspace, self._listed(merge.up_to, filter(None, (self.head, base))), merge.into
            )

    def _branch(self, name: str) -> Branch:
        return self._after.named(name) or Branch(name)

    def _move_down(self, branch: Branch, merged_part: str) -> None:
        """What lies above merged commits goes onto upstream's version of them."""
        if branch.name in self._elsewhere or is_ancestor(self._repo, merged_part, self.head):
            return
        onto, onto_name = self._new_base(branch)
        picks = self._listed(branch.tip, filter(None, (onto, branch.base, merged_part)))
        try:
            tip = self._copied(branch, picks, onto, onto_name)
        except BranchConflict:
            beneath = replace(
                branch,
                base=merge_base(self._repo, branch.tip, *filter(None, (branch.base, merged_part))),
            )
            held = state.holding(self._repo, self._after, beneath, branch.held) if branch.held else beneath
            self._set(held, "stranded", onto_name)
        else:
            self._set(
                replace(branch, tip=tip, base="" if branch.parent else onto, has_commits=tip != onto),
                "rebased",
                onto_name,
            )

    def _new_base(self, branch: Branch) -> tuple[str, str]:
        """A branch that was put on others' unpushed commits stays on them."""
        if branch.parent and (
            tip := self._branch(branch.parent).tip or commit_of(self._repo.root, branch.parent)
        ):
            return tip, branch.parent
        if any(each.id == branch.base for each in starting.unpushed(self._repo, self.before.head)):
            return self.head, self._repo.branch()
        owner = branch.owners[-1] if branch.owners else self.caller
        return starting.point_for(self.workspace, self.head, owner).commit, self.head_name

    def _lies_on(self, branch: Branch, picks: Sequence[GitCommit], onto: str) -> bool:
        """Copies of the owner's unpushed commits get new ids each time, so the trees are compared."""
        first, wanted = (
            commits.named(self._repo, [picks[0].parents[0] if picks else branch.tip]),
            commits.named(self._repo, [onto]),
        )
        return first[0].id == onto or (first[0].tree == wanted[0].tree and first[0].is_copy_of(wanted[0]))

    def _listed(self, tip: str, without: Iterable[str]) -> list[GitCommit]:
        return list(commits.listed(self._repo, [tip], without, ["--topo-order"]))[::-1]

    def _copied(self, branch: Branch, picks: Sequence[GitCommit], onto: str, onto_name: str) -> str:
        try:
            return copying.copied(self._repo, picks, onto)
        except CopyFailed as failure:
            ids = tuple(each.id for each in picks if len(each.parents) == 1)
            tip = (self.before.named(branch.name) or branch).tip
            raise BranchConflict(
                PlannedRebase(branch.name, tip, ids, onto, onto_name, branch.parent), failure
            ) from None

    def _set(self, branch: Branch, change: str, source: str) -> None:
        push = force_push(self.workspace, self.config, branch)
        was, is_merged = self._branch(branch.name).tip, branch.name in self.merged
        self.changes.append(BranchChange(branch.name, change, was, branch.tip, source, push, is_merged))
        self._after = self._after.with_branches([branch])


def force_push(workspace: Workspace, config: Config, branch: Branch) -> str:
    """The command that replaces the remote's copy of a branch; empty if an ordinary push will do."""
    remote = published.counterpart(workspace.repo, config, branch.name, branch.parent)
    theirs = commit_of(workspace.repo.root, remote.ref) if remote else ""
    if not remote or not theirs or is_ancestor(workspace.repo, theirs, branch.tip):
        return ""
    refspec = branch.name if remote.branch == branch.name else f"{branch.name}:{remote.branch}"
    return f"git push --force-with-lease {shell_word(remote.remote)} {shell_word(refspec)}"
