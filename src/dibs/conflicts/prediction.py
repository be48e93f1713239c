"""Merging worktrees in memory, uncommitted work included.

Most pairs changed nothing in common, which two runs of git show for all of them. For the rest, each
worktree's files become a scratch commit, and git's own merge decides.
"""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from dibs.conflicts import clashes, history, merge_tree, numbering
from dibs.conflicts.changes import Changes, contested, within
from dibs.conflicts.merge_tree import OURS, Failure
from dibs.conflicts.model import ConflictingFile, MergeConflict, Side
from dibs.conflicts.scratch import Scratch, scratch_for
from dibs.conflicts.work import Warn, WorktreeState, for_each, read_worktrees
from dibs.git.repo import Repo
from dibs.git.run import try_git


class _Party:
    """One worktree in a prediction, with the paths at which it may conflict with the others."""

    def __init__(self, work: WorktreeState, tip: str) -> None:
        self.work, self.tip = work, tip
        self.places: set[str] = set()  # where it may conflict with some other
        self.deletes = False
        self._changes: dict[int, Changes] = {}

    def changes(self, committed: Changes) -> Changes:
        """The worktree's committed and uncommitted changes together, remembered for each merge base."""
        if id(committed) not in self._changes:
            self._changes[id(committed)] = committed | self.work.uncommitted
        return self._changes[id(committed)]

    def commit(self, scratch: Scratch) -> str:
        """Commit, in the scratch store, the uncommitted files that can conflict. After a deletion that is all."""
        work = self.work
        matter = {path for path in work.uncommitted.paths if self.deletes or within(path, self.places)}
        if not matter:
            return self.tip
        return scratch.snapshot(work, self.tip, sorted((matter & work.unstaged) | work.unresolved))


@dataclass(frozen=True)
class _Merge:
    ours: WorktreeState
    theirs: WorktreeState
    commits: history.Pair
    failures: list[Failure]


def predict(repo: Repo, warn: Warn | None = None, makers: Mapping[str, str] = {}) -> list[MergeConflict]:
    """The merge conflicts of every pair of worktrees. Those of ``repo`` come first, with ``repo`` as ``ours``.

    Worktrees that share no history are never merged, so they have no conflict. ``warn`` hears of a
    worktree that git cannot read. ``makers`` is as in ``numbering``.
    """
    works = read_worktrees([repo, *repo.other_checkouts()], warn=warn)
    found = []
    if pairs := list(combinations(works, 2)):
        git_version = merge_tree.version(repo.root)
        with scratch_for(repo) as scratch:
            found = _describe(scratch, _merge(scratch, pairs, git_version, warn))
    by_pair: dict[tuple[Side, Side], tuple[ConflictingFile, ...]] = defaultdict(tuple)
    for each in (*found, *numbering.among(works, makers)):
        by_pair[each.ours, each.theirs] += each.files
    conflicts = (MergeConflict(*pair, files) for pair, files in by_pair.items())
    return sorted(conflicts, key=lambda each: each.ours.root != repo.root)


def predict_file(repo: Repo, others: Sequence[Repo], path: str) -> list[MergeConflict]:
    """The conflicts of one of our files, under whatever name the merge gives it."""
    git_version = merge_tree.version(repo.root)
    works = read_worktrees([repo, *others])
    if not works or works[0].repo != repo:
        return []
    with scratch_for(repo) as scratch:
        merges = _merge(scratch, [(works[0], other) for other in works[1:]], git_version, None)
        return _describe(scratch, [_narrow(scratch, merge, path) for merge in merges])


def _merge(
    scratch: Scratch,
    pairs: list[tuple[WorktreeState, WorktreeState]],
    git_version: tuple[int, int],
    warn: Warn | None,
) -> list[_Merge]:
    rivals = _rivals(scratch, pairs)
    parties = list(dict.fromkeys(party for pair in rivals for party in pair))
    made = for_each(lambda party: party.commit(scratch), parties, warn)
    commit = {party: name for party, name in zip(parties, made, strict=True) if name}
    ready = [(a.work, b.work, (commit[a], commit[b])) for a, b in rivals if a in commit and b in commit]
    if not ready:
        return []
    outcomes = merge_tree.merge(scratch, [commits for _, _, commits in ready], git_version)
    return [_Merge(*pair, failures) for pair, failures in zip(ready, outcomes, strict=True) if failures]


def _rivals(
    scratch: Scratch, pairs: list[tuple[WorktreeState, WorktreeState]]
) -> list[tuple[_Party, _Party]]:
    """The pairs of worktrees whose changed paths overlap, which are the only ones worth merging."""
    works = {work.repo: work for pair in pairs for work in pair}
    parties = {repo: _Party(work, scratch.tip(work)) for repo, work in works.items()}
    matched = [(parties[a.repo], parties[b.repo]) for a, b in pairs]
    tips = [tips for a, b in matched for tips in ((a.tip, b.tip), (b.tip, a.tip))]
    committed = history.since_merge_base(scratch.root, tips, scratch.env)
    rivals = []
    for a, b in matched:
        if (a.tip, b.tip) not in committed:
            continue
        ours, theirs = a.changes(committed[a.tip, b.tip]), b.changes(committed[b.tip, a.tip])
        if places := contested(ours, theirs):
            rivals.append((a, b))
            for party, changes in ((a, ours), (b, theirs)):
                party.places |= places
                party.deletes |= bool(changes.deleted)
    return rivals


def _narrow(scratch: Scratch, merge: _Merge, path: str) -> _Merge:
    """The merge with only the failures of one file, which is found by its content if the other side renamed it."""
    if all(failure.path == path for failure in merge.failures):
        return merge
    name = f"{merge.commits[0]}:{path}"
    blob = (try_git(scratch.root, "rev-parse", "--verify", name, env=scratch.env) or b"").decode().strip()

    def is_the_file(failure: Failure) -> bool:
        moved = failure.blobs.get(OURS) == blob and not os.path.lexists(merge.ours.repo.file(failure.path))
        return moved or within(path, {failure.path})

    return replace(merge, failures=list(filter(is_the_file, merge.failures)))


def _describe(scratch: Scratch, merges: list[_Merge]) -> list[MergeConflict]:
    failed = [merge for merge in merges if merge.failures]
    found = clashes.describe(scratch.root, scratch.env, [(merge.commits, merge.failures) for merge in failed])
    return [
        MergeConflict(merge.ours.side, merge.theirs.side, each)
        for merge, each in zip(failed, found, strict=True)
    ]
