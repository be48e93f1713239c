"""The commits that have been made between two states of the refs, and who made each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, partial

from dibs.branches import commits, makers, refs
from dibs.branches.commits import GitCommit
from dibs.branches.interval import Interval
from dibs.branches.makers import MadeCommit
from dibs.git import reflog
from dibs.git.repo import Repo

_MOST_PUSHED = 20  # if more remote-tracking branches than this move at once, they were fetched
_COMMITTING = ("commit", "merge", "cherry-pick", "revert", "rebase", "am", "pull", "commit-tree")


class CommitSource(Enum):
    COMMAND = auto()  # an agent's command made it
    DIBS = auto()  # dibs made it, and has recorded it
    COPY = auto()  # a rebase or a cherry-pick made it from a recorded commit
    OUTSIDE = auto()  # the person made it, so it has a maker only if it amends an agent's


@dataclass(frozen=True)
class NewCommit:
    made: MadeCommit
    origin: CommitSource


def find(interval: Interval) -> Iterator[NewCommit]:
    """Oldest first. Copies of commits that no agent made are left out."""
    known, added = makers.load(interval.view), _added(interval)
    replaced: dict[int, list[GitCommit]] = defaultdict(list)
    for old in _replaced(interval, list(added)):
        replaced[old.authored_at].append(old)
    committed_on = cache(partial(_committed_on, interval.repo))
    for commit, ref in added.items():
        checkout = interval.after.checkout_of(ref)
        root, branch = (checkout.root, checkout.branch) if checkout else ("", refs.short_name(ref))
        rewritten = list(filter(commit.is_rewrite_of, replaced[commit.authored_at]))
        if commit.id in known.by_id:
            yield NewCommit(known.by_id[commit.id], CommitSource.DIBS)
        elif original := known.of(commit):
            yield NewCommit(replace(original, commit=commit, branch=branch), CommitSource.COPY)
        elif not any(map(commit.is_copy_of, rewritten)):
            found = interval.explain(_COMMITTING, root, commit.subject[:40])
            is_fresh = all(commit.committed_at >= int(call.started_at) for call in found.commands[:1])
            by = found.actors if is_fresh or commit.id in committed_on(ref) else ()
            earlier = (maker for old in filter(None, map(known.of, rewritten)) for maker in old.makers)
            everyone = tuple({actor.key: actor for actor in (*by, *earlier)}.values())
            made = MadeCommit(commit, everyone, bool(by) and found.is_unsure, branch, root)
            yield NewCommit(made, CommitSource.COMMAND if by else CommitSource.OUTSIDE)


def was_pushed(repo: Repo, ref: str) -> bool:
    """Whether a remote-tracking branch was last moved by a push, and not by a fetch."""
    return [entry.action for entry in reflog.entries(repo, ref, most=1)] == ["update by push"]


def _added(interval: Interval) -> dict[GitCommit, str]:
    """The commits that no ref had before and no fetch has brought, each with a local ref that has it now."""
    repo, had = interval.repo, set(interval.before.tips.values())
    moved = {ref: tip for ref, tip in interval.after.tips.items() if tip not in had}
    local = {tip: ref for ref, tip in moved.items() if not refs.is_remote(ref)}
    remote = {ref: tip for ref, tip in moved.items() if refs.is_remote(ref)} if local else {}
    fetched = {tip for ref, tip in remote.items() if len(remote) > _MOST_PUSHED or not was_pushed(repo, ref)}
    listed = commits.listed(repo, local.keys() - fetched, had | fetched)
    return {commit: local[tip] for commit, tip in reversed(listed.items())}


def _replaced(interval: Interval, added: Sequence[GitCommit]) -> list[GitCommit]:
    """The commits that local refs have lost meanwhile, of which the added ones may be rewrites."""
    before, after = interval.before.tips, interval.after.tips
    left = {tip for ref, tip in before.items() if not refs.is_remote(ref) and after.get(ref) != tip}
    # A rebase in progress has not moved its branch yet.
    rebasing = (each.branch for each in interval.after.checkouts.values() if each.operation == "rebase")
    left |= {after[refs.HEADS + branch] for branch in rebasing if refs.HEADS + branch in after}
    left -= {parent for commit in added for parent in commit.parents}
    return list(commits.listed(interval.repo, left, [commit.id for commit in added])) if added else []


def _committed_on(repo: Repo, ref: str) -> set[str]:
    """What ``git commit`` has lately put on a ref. A script may give its commit any date."""
    return {entry.commit for entry in reflog.entries(repo, ref) if entry.action.startswith("commit")}
