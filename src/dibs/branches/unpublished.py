"""The commits that a push makes public, and which of them are live agents' other than the pusher."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.branches import commits, makers, refs
from dibs.branches.commits import GitCommit
from dibs.branches.refs import Refs
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.store import Snapshot

_MOVES_READ = 500


@dataclass(frozen=True)
class UnpublishedCommit:
    commit: GitCommit
    owners: tuple[Actor, ...]


def leading_to(
    repo: Repo, before: Refs, tips: Iterable[str], env: Mapping[str, str] | None = None
) -> list[GitCommit]:
    """The commits that these tips have and no remote had, newest first."""
    return list(commits.listed(repo, tips, _remote_tips(before), env=env))


def of_others(
    repo: Repo, view: Snapshot, before: Refs, pushed: Collection[GitCommit], pushers: Sequence[Actor]
) -> list[UnpublishedCommit]:
    """Whoever asked for a commit may publish it. A copy of a published commit, as after a rebase, is no secret."""
    known, found = makers.load(view), []
    for commit in pushed:
        made = known.of(commit)
        if not made or any(makers.is_own(view, each, first) for each in pushers for first in made.makers[:1]):
            continue
        if owners := makers.concerned(view, made, pushers):
            found.append(UnpublishedCommit(commit, tuple(owners)))
    tips = [*_remote_tips(before), *_former_remote_tips(repo)] if found else []
    public = commits.possible_copies(repo, [each.commit for each in found], tips)
    return [each for each in found if not any(map(each.commit.is_copy_of, public))]


def _former_remote_tips(repo: Repo) -> list[str]:
    """What a forced push has taken off a remote was published all the same."""
    flags = ("--walk-reflogs", "--remotes", "--no-show-signature", "--format=%H %gd", f"-{_MOVES_READ}")
    entries = os.fsdecode(try_git(repo.root, "log", *flags, "--") or b"").splitlines()
    return [entry.split()[0] for entry in entries if not entry.endswith("@{0}")]


def _remote_tips(before: Refs) -> list[str]:
    return [tip for ref, tip in before.tips.items() if refs.is_remote(ref)]
