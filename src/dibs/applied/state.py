"""A checkout's branches as they are now: the record, with whatever git has done to them since.

Nothing here changes a ref, a file or the record. The next command that writes saves what was found.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import replace

from dibs.agents.identity import Actor
from dibs.applied import migration, record, versions
from dibs.applied.record import Applied, Branch, ChangedBlob
from dibs.git import blobs, index
from dibs.git.ancestry import commit_of, is_ancestor, merge_base
from dibs.git.repo import Repo
from dibs.git.run import git, try_git
from dibs.workspace import Workspace


def load(workspace: Workspace, head: str | None = None) -> Applied:
    """``head`` saves asking git for HEAD's commit. With that and no branch on record, no git is started."""
    repo = workspace.repo
    stored = record.read(workspace) or migration.from_side_branches(repo)
    head = commit_of(repo.root, "HEAD") if head is None else head
    if not stored.branches:
        return replace(stored, head=head)
    tips = branch_tips(repo)
    renamed = _with_new_names(repo, _without_pruned_versions(repo, stored), tips)
    now = on_head(repo, renamed, head)
    for branch in now.branches:
        now = now.with_branches([_followed(repo, now, branch, tips.get(branch.name, ""))])
    return versions.recombined(repo, renamed, now)[0]


def branch_of(workspace: Workspace, applied: Applied, actor: Actor) -> str:
    """Like ``Applied.branch_of``, and empty too if the person has checked that branch out since."""
    name = applied.branch_of(actor)
    return "" if name == workspace.repo.branch() else name


def has_own_branch(workspace: Workspace, actor: Actor) -> bool:
    """Whether the actor works for another branch than HEAD's. No git is started."""
    return bool(branch_of(workspace, record.read(workspace) or Applied(), actor))


def holding(repo: Repo, applied: Applied, branch: Branch, commit: str) -> Branch:
    """The branch as it is once the files hold it up to that commit."""
    parent = applied.named(branch.parent) or Branch()
    beneath = filter(None, (applied.head, branch.base, parent.held or parent.tip))
    base = merge_base(repo, commit, *beneath) or merge_base(repo, commit, applied.head)
    if not base and applied.head:  # its history is unrelated, so only what it gains from now on is its own
        base = commit
    differences = blobs.between(repo, index.tree_of(repo, base), commit) if base != commit else {}
    changes = tuple(ChangedBlob(path, each.old, each.new) for path, each in differences.items())
    return replace(branch, base=base, held=commit, changes=changes)


def on_head(repo: Repo, applied: Applied, head: str) -> Applied:
    """The branches on another commit of HEAD's. Their versions are not worked out yet."""
    moved = replace(applied, head=head)
    held = [each for each in applied.branches if each.is_applied and each.name != repo.branch()]
    if held and head != applied.head and _has_gained_their_commits(repo, applied, head):
        for branch in held:
            moved = moved.with_branches([holding(repo, moved, branch, branch.held)])
    return moved


def branch_tips(repo: Repo) -> dict[str, str]:
    listed = git(repo.root, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads/")
    return dict(line.split(" ") for line in os.fsdecode(listed).split("\n")[:-1])


def _followed(repo: Repo, applied: Applied, branch: Branch, tip: str) -> Branch:
    """Lines that a branch has lost by a reset are uncommitted again. Those that it has gained are not in the files."""
    moved = replace(branch, tip=tip)
    if tip and tip != branch.tip:
        moved = replace(moved, has_commits=not is_ancestor(repo, tip, branch.base or applied.head))
    if not moved.is_applied:
        return moved
    if branch.name == repo.branch():
        return replace(moved, changes=())
    if tip != branch.tip and is_ancestor(repo, tip, branch.held):
        return holding(repo, applied, moved, tip)
    was_checked_out = not branch.changes and branch.base != branch.held
    return holding(repo, applied, moved, branch.held) if was_checked_out else moved


def _has_gained_their_commits(repo: Repo, applied: Applied, head: str) -> bool:
    """Whether HEAD has come to contain a commit of some branch. Two gits tell that for any number of branches."""
    held = [each.held for each in applied.branches if each.is_applied]
    gained, theirs = (
        try_git(repo.root, "rev-list", *tips, f"^{applied.head}", "--") for tips in ([head], held)
    )
    return gained is None or theirs is None or not set(gained.split()).isdisjoint(theirs.split())


def _with_new_names(repo: Repo, applied: Applied, tips: Mapping[str, str]) -> Applied:
    """Git moves a branch's reflog along with it, and notes the old name there."""
    missing = {each.name for each in applied.branches if each.tip and each.name not in tips}
    if not missing:
        return applied
    search = ("log", "--walk-reflogs", "--branches", "--grep-reflog=^Branch: renamed ", "--format=%gD %gs")
    noted = os.fsdecode(try_git(repo.root, *search, "--no-show-signature", "--") or b"")
    moves = re.findall(
        r"^(?:refs/heads/)?(\S+)@\{.*\} Branch: renamed refs/heads/(\S+) to ", noted, re.MULTILINE
    )
    names = {old: new for new, old in reversed(moves) if old in missing and not applied.named(new)}
    branches = (
        replace(each, name=names.get(each.name, each.name), parent=names.get(each.parent, each.parent))
        for each in applied.branches
    )
    choices = (replace(each, branch=names.get(each.branch, each.branch)) for each in applied.choices)
    return replace(applied, branches=tuple(branches), choices=tuple(choices))


def _without_pruned_versions(repo: Repo, applied: Applied) -> Applied:
    """No commit has a version that was merged from several, so git prunes it after some weeks."""
    committed = {each.new for branch in applied.branches for each in branch.changes}
    merged = {each.new.id for each in applied.versions if each.new and each.new not in committed}
    pruned = merged - blobs.existing(repo, merged).keys()
    return replace(applied, versions=tuple(each for each in applied.versions if each.new.id not in pruned))
