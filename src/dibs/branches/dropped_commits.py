"""Which of other actors' commits are lost when refs move from one state to another."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from dibs.agents.identity import Actor
from dibs.branches import commits, makers, refs
from dibs.branches.commits import GitCommit
from dibs.branches.refs import HEADS, Refs
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.store import Snapshot

_SQUASHES_TRIED = 8  # commits that may hold a dropped commit's changes


@dataclass(frozen=True)
class Drop:
    commit: GitCommit
    owners: tuple[Actor, ...]
    ref: str  # that had it
    old_tip: str
    new_tip: str  # empty if the ref is deleted


@dataclass(frozen=True)
class Moves:
    """How the refs have moved, or how they will."""

    before: Refs
    after: Refs
    carried: Collection[str] = ()  # commits that a rebase or a cherry-pick is yet to copy
    env: Mapping[str, str] = field(default_factory=dict)  # in which git finds commits that are yet to be made


Movers = Callable[[str], Sequence[Actor]]  # who has moved a ref, or is about to


def dropped(repo: Repo, view: Snapshot, moves: Moves, movers: Movers) -> list[Drop]:
    """The commits that no branch has any longer, oldest first, if they are live actors' other than the mover.

    Each remote is judged apart from the local branches: a copy here does not make up for one that was published.
    """
    known, tips = makers.load(view), moves.after.tips
    groups: dict[tuple[str, bool], dict[str, str]] = defaultdict(dict)
    for ref, old in moves.before.tips.items():
        # Leaving out a ref that has only gained recorded commits spares most commits and pushes a git call.
        if tips.get(ref) != old and not known.leads_back(tips.get(ref, ""), old):
            groups[refs.remote_and_branch(ref)[0], ref in tips][ref] = old
    found = []
    for (remote, _), left in groups.items() if groups and makers.any_of_others(view, ()) else ():
        keeping = _keeping_on_remote(repo, moves, left, remote) if remote else _keeping_locally(moves, left)
        found += _DropSearch(repo, moves, left, keeping).drops(view, cache(movers))
    return found


def has_changes_of(repo: Repo, ours: str, theirs: str, env: Mapping[str, str] | None = None) -> bool:
    """Whether merging ``theirs`` into ``ours`` would change nothing. A git older than 2.38 cannot tell."""
    merged = try_git(repo.root, "merge-tree", "--write-tree", ours, theirs, env=env)
    return merged is not None and merged == try_git(repo.root, "rev-parse", f"{ours}^{{tree}}", env=env)


def _keeping_locally(moves: Moves, left: Mapping[str, str]) -> dict[str, str]:
    """The refs whose commits count as kept here: all but the remote's copy of a branch that is being rewritten."""
    rewritten = {refs.short_name(ref) for ref in left if ref in moves.after.tips}
    tips = moves.after.tips.items()
    return {ref: tip for ref, tip in tips if not refs.is_remote(ref) or _branch(ref) not in rewritten}


def _keeping_on_remote(repo: Repo, moves: Moves, left: Mapping[str, str], remote: str) -> dict[str, str]:
    """The refs whose commits count as kept on a remote: its own branches.

    If a branch is being deleted there, the branches checked out here count too, as it may have been merged into one.
    """
    tips = moves.after.tips
    keeping = {ref: tip for ref, tip in tips.items() if refs.remote_and_branch(ref)[0] == remote}
    if keeping.keys().isdisjoint(left):
        landing = (moves.after.checkouts.get(head) for head in (refs.MAIN_HEAD, refs.head_of(repo)))
        branches = {checkout.branch for checkout in landing if checkout} - {*map(_branch, left)}
        keeping |= {HEADS + branch: tips[HEADS + branch] for branch in branches if HEADS + branch in tips}
    return keeping


def _branch(ref: str) -> str:
    return refs.remote_and_branch(ref)[1]


@dataclass(frozen=True)
class _DropSearch:
    repo: Repo
    moves: Moves
    left: Mapping[str, str]  # the old tips of the refs that are judged
    keeping: Mapping[str, str]  # the tips of the refs that can keep a commit

    def drops(self, view: Snapshot, movers: Movers) -> list[Drop]:
        known, found = makers.load(view), []
        ref_at = {tip: ref for ref, tip in self.left.items()}
        tags = [] if any(map(refs.is_remote, self.left)) else ["--not", "--tags", "--not"]
        for commit, tip in self._listed(ref_at, self.keeping.values(), tags).items():
            made, ref = None if commit.id in self.moves.carried else known.of(commit), ref_at[tip]
            if made and not made.merged_as and (owners := makers.concerned(view, made, movers(ref))):
                found.append(Drop(commit, tuple(owners), ref, tip, self.moves.after.tips.get(ref, "")))
        copies = commits.possible_copies(
            self.repo, [drop.commit for drop in found], self.keeping.values(), self.moves.env
        )
        lost = [drop for drop in found if not any(copy.is_copy_of(drop.commit) for copy in copies)]
        squashes = self._possible_squashes(lost)
        has_changes = cache(partial(has_changes_of, self.repo, env=self.moves.env))
        return [drop for drop in lost[::-1] if not self._has_landed(drop, squashes, has_changes)]

    def _possible_squashes(self, lost: list[Drop]) -> list[GitCommit]:
        """The commits that other branches have gained since the lost ones were written, oldest first."""
        if not lost:
            return []
        rewritten, since = {drop.ref for drop in lost}, min(drop.commit.authored_at for drop in lost)
        others = [tip for ref, tip in self.keeping.items() if ref not in rewritten]
        return list(self._listed(others, {drop.old_tip for drop in lost}, [f"--max-age={since}"]))[::-1]

    def _has_landed(
        self, drop: Drop, squashes: list[GitCommit], has_changes: Callable[[str, str], bool]
    ) -> bool:
        """Whether another branch has the commit's changes under another message, as after a squash merge."""
        commit = drop.commit
        if len(commit.parents) > 1:  # a rebase leaves a merge out, and keeps what it brought
            tips = commits.named(self.repo, filter(None, [drop.new_tip]), self.moves.env)
            return any(tip.parents != commit.parents and has_changes(tip.id, commit.id) for tip in tips)
        likely = list(filter(commit.may_share_paths_with, squashes))[:_SQUASHES_TRIED]
        return any(has_changes(each.id, tip) for each in likely for tip in (drop.old_tip, commit.id))

    def _listed(
        self, tips: Collection[str], without: Collection[str], flags: list[str]
    ) -> dict[GitCommit, str]:
        return commits.listed(self.repo, tips, without, flags, self.moves.env)
