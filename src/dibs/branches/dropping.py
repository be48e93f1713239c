"""Which of other actors' commits are lost when refs move from one state to another."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from dibs.agents.identity import Actor
from dibs.branches import commits, makers, refs
from dibs.branches.commits import Commit
from dibs.branches.refs import HEADS, Refs
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.store import Snapshot

_SQUASHES_TRIED = 8  # commits that may hold a dropped commit's changes


@dataclass(frozen=True)
class Drop:
    commit: Commit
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

    def left(self) -> dict[str, str]:
        """The old tip of each ref that has moved or gone."""
        return {ref: tip for ref, tip in self.before.tips.items() if self.after.tips.get(ref) != tip}


def dropped(repo: Repo, view: Snapshot, moves: Moves, callers: Sequence[Actor]) -> list[Drop]:
    """The commits of live actors other than the callers that no branch has any longer, oldest first.

    Each remote is judged apart from the local branches: a copy here does not make up for one that was published.
    """
    left = moves.left()
    if not left or not makers.any_of_others(view, callers):
        return []
    found = []
    for remote in dict.fromkeys(refs.remote_and_branch(ref)[0] for ref in left):
        group = {ref: tip for ref, tip in left.items() if refs.remote_and_branch(ref)[0] == remote}
        keeping = _keeping_on_remote(repo, moves, group, remote) if remote else _keeping_locally(moves, group)
        found += _Search(repo, moves, group, keeping).drops(view, callers)
    return found


def has_changes_of(repo: Repo, ours: str, theirs: str, env: Mapping[str, str] | None = None) -> bool:
    """Whether merging ``theirs`` into ``ours`` would change nothing. A git older than 2.38 cannot tell."""
    merged = try_git(repo.root, "merge-tree", "--write-tree", ours, theirs, env=env)
    return merged is not None and merged == try_git(repo.root, "rev-parse", f"{ours}^{{tree}}", env=env)


def _keeping_locally(moves: Moves, left: Mapping[str, str]) -> dict[str, str]:
    """Every ref keeps a commit, but for the pushed copy of the very branch that is being rewritten."""
    rewritten = {refs.short_name(ref) for ref in left if ref in moves.after.tips}
    tips = moves.after.tips.items()
    return {ref: tip for ref, tip in tips if not refs.is_remote(ref) or _branch(ref) not in rewritten}


def _keeping_on_remote(repo: Repo, moves: Moves, left: Mapping[str, str], remote: str) -> dict[str, str]:
    """The remote's own branches keep a commit. A deleted one may also have been merged here, ahead of a push."""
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
class _Search:
    repo: Repo
    moves: Moves
    left: Mapping[str, str]  # the old tips of the refs that are judged
    keeping: Mapping[str, str]  # the tips of the refs that can keep a commit

    def drops(self, view: Snapshot, callers: Sequence[Actor]) -> list[Drop]:
        known, found = makers.load(view), []
        tags = [] if any(map(refs.is_remote, self.left)) else ["--not", "--tags", "--not"]
        for commit, tip in self._listed(self.left.values(), self.keeping.values(), tags).items():
            made = None if commit.id in self.moves.carried else known.of(commit)
            if made and (owners := makers.concerned(view, made, callers)):
                ref = next(ref for ref, old in self.left.items() if old == tip)
                found.append(Drop(commit, tuple(owners), ref, tip, self.moves.after.tips.get(ref, "")))
        copies = self._possible_copies([drop.commit for drop in found])
        lost = [drop for drop in found if not any(copy.is_copy_of(drop.commit) for copy in copies)]
        squashed: dict[tuple[str, str], bool] = {}
        rewritten = {drop.ref for drop in lost}
        return [drop for drop in lost[::-1] if not self._has_landed(drop, rewritten, squashed)]

    def _possible_copies(self, originals: list[Commit]) -> list[Commit]:
        if not originals:
            return []
        subjects = [f"--grep={subject[:30]}" for subject in {each.subject for each in originals}]
        since = f"--max-age={min(each.authored_at for each in originals)}"
        return list(self._listed(self.keeping.values(), (), ["--fixed-strings", *subjects[:500], since]))

    def _has_landed(self, drop: Drop, rewritten: Collection[str], tried: dict[tuple[str, str], bool]) -> bool:
        """Whether another branch has the commit's changes under another message, as after a squash merge."""
        if len(drop.commit.parents) > 1:  # a rebase leaves a merge out, and keeps what it brought
            return bool(drop.new_tip) and self._is_flattened(drop)
        others = [tip for ref, tip in self.keeping.items() if ref not in rewritten]
        paths = [f":(literal){path}" for path in drop.commit.paths[:1]]
        flags = ["--no-merges", f"--max-age={drop.commit.authored_at}", "--", *paths]
        candidates = list(self._listed(others, [drop.commit.id], flags))[::-1] if paths else []
        for pair in (
            (each.id, tip) for each in candidates[:_SQUASHES_TRIED] for tip in (drop.old_tip, drop.commit.id)
        ):
            if pair not in tried:
                tried[pair] = has_changes_of(self.repo, *pair, self.moves.env)
            if tried[pair]:
                return True
        return False

    def _is_flattened(self, drop: Drop) -> bool:
        [tip] = commits.named(self.repo, [drop.new_tip], self.moves.env)
        return tip.parents != drop.commit.parents and has_changes_of(
            self.repo, tip.id, drop.commit.id, self.moves.env
        )

    def _listed(self, tips: Collection[str], without: Collection[str], flags: list[str]) -> dict[Commit, str]:
        return commits.listed(self.repo, tips, without, flags, self.moves.env)
