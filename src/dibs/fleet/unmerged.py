"""The commits of ended agents that have not reached the main line of work."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor, distinct
from dibs.branches import commits, makers
from dibs.fleet import cache
from dibs.git.ancestry import merge_base
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.store import Snapshot
from dibs.workspace import COMMITS, Workspace

_HEADS = "refs/heads/"
_TRUNKS = ("refs/heads/main", "refs/heads/master", "refs/remotes/origin/HEAD")
_PATCHES = ("--patch", "--no-renames", "--full-index", "--unified=0")


@dataclass(frozen=True)
class UnmergedBranch:
    """One agent's unmerged commits on a branch."""

    maker: Actor = Actor()
    name: str = ""  # for a detached HEAD, its commit
    commits: int = 0
    at: float = 0.0  # of the latest
    is_pushed: bool = False  # a remote has a branch of this name, so it may be under review


def find(
    workspace: Workspace, view: Snapshot, has_ended: Callable[[Actor], bool]
) -> Sequence[UnmergedBranch]:
    """A commit is merged once the main checkout, main, master or origin's default branch has it or its changes."""
    if not view.keys(COMMITS):
        return []
    known = makers.load(view)
    left = {
        commit: agents[0]
        for commit, made in known.by_id.items()
        if (agents := [each for each in made.makers if each.session]) and all(map(has_ended, agents))
    }
    if not left:
        return []
    branches, trunks = _tips(workspace.repo)

    def compute() -> list[UnmergedBranch]:
        listed = commits.listed(workspace.repo, branches, trunks) if trunks else {}
        by_tip: dict[str, list[tuple[commits.GitCommit, Actor]]] = defaultdict(list)
        for commit, tip in listed.items():
            if commit.paths and (made := known.of(commit)) and made.commit.id in left:
                by_tip[tip].append((commit, left[made.commit.id]))
        return [
            each
            for tip, own in by_tip.items()
            for each in _on_branch(workspace.repo, tip, branches[tip], own, trunks)
        ]

    found = cache.remembered(workspace, "unmerged", (branches, trunks, sorted(left)), UnmergedBranch, compute)
    on_remotes = ("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/")
    pushed = os.fsdecode(git(workspace.repo.root, *on_remotes)).split("\n") if found else []
    return [replace(each, is_pushed=each.name in pushed) for each in found]


def _tips(repo: Repo) -> tuple[Mapping[str, str], list[str]]:
    """The names of the branches and detached HEADs by their commits, and the commits that they are merged into."""
    listed = git(repo.root, "for-each-ref", "--format=%(refname) %(objectname)", _HEADS, *_TRUNKS)
    tips = dict(line.split(" ") for line in os.fsdecode(listed).split("\n") if line)
    heads = {each.root: each.head().removeprefix("ref: ") for each in repo.worktrees()}
    tips |= {head: head for head in heads.values() if head.isalnum()}
    trunks = {tips[name] for name in (heads.get(repo.main_root(), ""), *_TRUNKS) if name in tips}
    named = {tip: name.removeprefix(_HEADS) for name, tip in reversed(tips.items()) if tip not in trunks}
    return named, sorted(trunks)


def _on_branch(
    repo: Repo, tip: str, name: str, own: "Sequence[tuple[commits.GitCommit, Actor]]", trunks: Sequence[str]
) -> Iterator[UnmergedBranch]:
    """Each maker's commits that no trunk has. Picks, rebases and squashes are recognised by their patch ids."""
    base = merge_base(repo, tip, *trunks)
    landed = set(_patch_ids(repo, _changes_in(repo, tip, trunks)).values()) if base else set()
    if landed:
        squashed = [f"{commit.id} {base}" for commit, _ in own[:1]] + [f"{tip} {base}"]
        if any(landed.intersection(_patch_ids(repo, [pair]).values()) for pair in dict.fromkeys(squashed)):
            return
        patches = _patch_ids(repo, [commit.id for commit, _ in own])
        own = [(commit, maker) for commit, maker in own if patches.get(commit.id) not in landed]
    for maker in distinct(maker for _, maker in own):
        times = [commit.committed_at for commit, each in own if each.key == maker.key]
        yield UnmergedBranch(maker, name, len(times), float(max(times)))


def _changes_in(repo: Repo, tip: str, trunks: Sequence[str]) -> list[str]:
    """The commits that the trunks have gained since the branch left them, in files that the branch changes."""
    paths = {path for commit in commits.listed(repo, [tip], trunks) for path in commit.paths}
    return [each.id for each in commits.listed(repo, trunks, [tip]) if paths.intersection(each.paths)]


def _patch_ids(repo: Repo, changes: Sequence[str]) -> dict[str, str]:
    """Git's patch id for each change, by commit. A change is ``COMMIT``, or ``COMMIT BASE`` to compare with a base."""
    if not changes:
        return {}
    patches = git(repo.root, "diff-tree", "--stdin", *_PATCHES, stdin="\n".join([*changes, ""]).encode())
    lines = git(repo.root, "patch-id", "--stable", stdin=patches).decode().splitlines()
    return {commit: patch for patch, commit in map(str.split, lines)}
