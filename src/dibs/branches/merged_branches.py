"""Which branches upstream has merged: by a merge, a squash or a rebase, and perhaps after a reviewer changed them.

Git records only the first kind. The others show in a commit that has all of the branch's changes. Where a reviewer
changed those unseen, it takes a commit to the same files that names the branch or has most of its lines.
"""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from dibs.applied.record import Applied, Branch
from dibs.branches import commits, published
from dibs.branches.commits import GitCommit
from dibs.git import blobs, conversion
from dibs.git.ancestry import commit_of, is_ancestor, merge_base
from dibs.git.blobs import Blob, Difference
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.textdiff import three_way
from dibs.textdiff.content import Content
from dibs.textdiff.transplant import transplant

Changes = Mapping[str, Difference]

_CANDIDATES = 50  # of upstream's commits that change a branch's files, the latest
_FEWEST_LINES = 3  # that two features would not both write by chance


@dataclass(frozen=True)
class UpstreamMerge:
    up_to: str  # the branch's last commit that upstream has
    is_whole: bool  # the branch has no later one
    into: str  # the commit of upstream's that shows it
    is_kept_elsewhere: bool = True  # upstream has all its changes, or a remote has its commits


def find(repo: Repo, applied: Applied, upstream: str) -> dict[str, UpstreamMerge]:
    """By name, for the branches on record: shelved and deleted ones too."""
    known = [each for each in applied.branches if each.has_commits and each.name != repo.branch()]
    if not known or not upstream:
        return {}
    config = Config(repo)
    there = (each for each in known if commit_of(repo.root, each.tip or each.held or each.ref))
    searches = {each.name: _Search(repo, config, applied, each, upstream) for each in there}
    found = {name: merge for name, search in searches.items() if (merge := search.exact())}
    explained = {each.into for each in found.values()}
    others = ((name, search.reworked(explained)) for name, search in searches.items() if name not in found)
    return found | {name: merge for name, merge in others if merge}


class _Search:
    def __init__(self, repo: Repo, config: Config, applied: Applied, branch: Branch, upstream: str) -> None:
        self._repo, self._config, self._branch, self._upstream = repo, config, branch, upstream
        self._tip = branch.tip or branch.held
        parent = applied.named(branch.parent) or Branch()
        self._beneath = list(filter(None, (upstream, branch.base, parent.tip)))
        self._content = cache(lambda path, blob: conversion.content_of(repo, path, blob))

    def exact(self) -> UpstreamMerge | None:
        if is_ancestor(self._repo, self._tip, self._upstream):
            return UpstreamMerge(self._tip, True, self._upstream)
        if not self._own or not (self._candidates or self._remote_tips):
            return None
        if into := self._holder_of(self._tip):
            return UpstreamMerge(self._tip, True, into)
        if self._pushed and (remote := self._remote_tips[0]) != self._tip:
            if is_ancestor(self._repo, remote, self._upstream):
                return self._up_to(self._pushed, self._upstream)
            if into := self._holder_of(remote, alone=remote == self._pushed.id):
                return self._up_to(self._pushed, into)
        earlier = ((each, self._holder_of(each.id, alone=True)) for each in self._own[1:])
        return next((self._up_to(each, into) for each, into in earlier if into), None)

    def reworked(self, explained: Collection[str]) -> UpstreamMerge | None:
        """``explained`` are the commits that are known to be other branches' merges."""
        for candidate in (each for each in self._candidates if each.id not in explained):
            made_before = (each for each in self._own if each.committed_at <= candidate.committed_at)
            last = self._pushed if self._remote_tips else next(made_before, None)
            if last and self._is_made_from(candidate, last):
                return UpstreamMerge(last.id, last == self._own[0], candidate.id, bool(self._remote_tips))
        return None

    @cached_property
    def _own(self) -> list[GitCommit]:
        """The latest first."""
        return list(commits.listed(self._repo, [self._tip], self._beneath, ["--topo-order"]))

    @cached_property
    def _candidates(self) -> list[GitCommit]:
        """The oldest first."""
        gained = commits.listed(self._repo, [self._upstream], [self._tip], ["--topo-order"])
        return [each for each in gained if any(own.may_share_paths_with(each) for own in self._own)][
            :_CANDIDATES
        ][::-1]

    @cached_property
    def _remote_tips(self) -> list[str]:
        remote = published.counterpart(self._repo, self._config, self._branch.name, self._branch.parent)
        return published.past_tips(self._repo, remote.ref) if remote else []

    @cached_property
    def _pushed(self) -> GitCommit | None:
        """The last own commit that the remote has had."""
        unpushed = commits.listed(self._repo, [self._tip], [*self._beneath, *self._remote_tips])
        return next((each for each in self._own if each not in unpushed), None)

    def _up_to(self, commit: GitCommit, into: str) -> UpstreamMerge:
        return UpstreamMerge(commit.id, commit == self._own[0], into)

    def _changes(self, tip: str) -> Changes:
        base = merge_base(self._repo, tip, *self._beneath)
        return blobs.between(self._repo, base, tip) if base else {}

    def _holder_of(self, tip: str, *, alone: bool = False) -> str:
        """The first candidate that has all the changes up to this commit. If ``alone``, it changes no other file."""
        changes = self._changes(tip) if self._candidates else {}
        for candidate in self._candidates if changes else ():
            if alone and not changes.keys() >= set(candidate.paths):
                continue
            there = blobs.in_tree(self._repo, candidate.id, changes)
            if all(there[path] != each.old for path, each in changes.items()) and all(
                self._merged(path, each, there[path]) == (True, False) for path, each in changes.items()
            ):
                return candidate.id
        return ""

    def _merged(self, path: str, change: Difference, onto: Blob) -> tuple[bool, bool]:
        """Whether making the change leaves that version as it is, and whether the two clash."""
        if onto in (change.old, change.new):
            return onto == change.new, False
        before, after, target = (self._content(path, each) for each in (change.old, change.new, onto))
        merged = transplant(path, before, after, target)
        return merged.content == target, bool(merged.clashes) or onto.is_submodule

    def _is_made_from(self, candidate: GitCommit, last: GitCommit) -> bool:
        own = self._own[self._own.index(last) :]
        if candidate.is_copy_of(last):  # by a rebase, unless this commit alone was picked
            return all(any(copy.is_copy_of(each) for copy in self._candidates) for each in own if each.paths)
        if len(candidate.parents) != 1:
            return False
        ours, theirs = self._changes(last.id), blobs.between(self._repo, candidate.parents[0], candidate.id)
        shared = ours.keys() & theirs.keys()
        if 2 * len(shared) < len(ours) or not shared:
            return False
        written, landed = (
            Counter(self._added_lines(each)) for each in (ours, {path: theirs[path] for path in shared})
        )
        has_most_lines = 3 * (written & landed).total() >= 2 * written.total() > 0
        if not self._names(candidate, own):
            return has_most_lines and bool(self._remote_tips) and (written & landed).total() >= _FEWEST_LINES
        return has_most_lines or all(any(self._merged(path, ours[path], theirs[path].new)) for path in shared)

    def _names(self, candidate: GitCommit, own: Sequence[GitCommit]) -> bool:
        """Whether its message has the branch's name, or a subject or an id of its commits, as a squash's does."""
        message = os.fsdecode(git(self._repo.root, "cat-file", "commit", candidate.id)).partition("\n\n")[2]
        titles = {_plain(re.sub(r"\([#!]\d+\)\s*$", "", line)) for line in message.splitlines()}
        names = {_plain(each) for each in (self._branch.name, *(commit.subject for commit in own))} - {""}
        return not titles.isdisjoint(names) or own[0].id in message

    def _added_lines(self, changes: Changes) -> Iterator[str]:
        for path, change in changes.items():
            old, new = (_worded_lines(self._content(path, each)) for each in (change.old, change.new))
            yield from (new - old).elements()


def _worded_lines(content: Content | None) -> Counter[str]:
    return Counter(
        line.strip() for line in three_way.text_lines(content) or () if any(map(str.isalnum, line))
    )


def _plain(title: str) -> str:
    """A forge makes "Dark theme" of the branch dark-theme, and lists subjects behind a star."""
    return " ".join(re.findall(r"[^\W_]+", title.lower()))
