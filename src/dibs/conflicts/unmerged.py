"""What other worktrees have changed and we have not merged."""

from collections.abc import Sequence

from dibs.conflicts.history import since_merge_base
from dibs.conflicts.model import Unmerged
from dibs.conflicts.work import read_worktrees
from dibs.git.ancestry import commit_of
from dibs.git.repo import Repo
from dibs.globs import glob

_PATHSPEC_LENGTH = 8000  # beyond this, looking everywhere is as quick, and fits any command line


def unmerged_under(repo: Repo, patterns: list[str]) -> list[Unmerged]:
    """For each other worktree that has any, its changed files that match a pattern."""
    others = repo.other_checkouts()
    if not others or not patterns:
        return []
    found = []
    for unmerged in changed_in(repo, others, _pathspecs(patterns)):
        worktree, changed = unmerged.worktree, unmerged.paths
        if paths := tuple(path for path in changed if any(glob.matches(one, path) for one in patterns)):
            found.append(Unmerged(worktree, paths))
    return found


def changed_in(repo: Repo, others: Sequence[Repo], under: Sequence[str]) -> list[Unmerged]:
    """For each worktree that git can read: all it has committed since the merge base, and what it has
    uncommitted under these literal paths. One that shares no history with ours has nothing to merge.
    """
    head = commit_of(repo.root, "HEAD")
    works = read_worktrees(others, under) if head else []
    committed = since_merge_base(repo.root, [(work.head, head) for work in works], {})
    found = []
    for work in works:
        changes = committed.get((work.head, head))
        paths = changes.paths | work.uncommitted.paths if changes else set()
        found.append(Unmerged(work.side, tuple(sorted(paths))))
    return found


def _pathspecs(patterns: list[str]) -> list[str]:
    """Literal paths that contain every match; none stands for the whole worktree."""
    specs = set(map(glob.literal_path, patterns))
    return [] if "" in specs or sum(map(len, specs)) > _PATHSPEC_LENGTH else sorted(specs)
