"""Two entries that take one number in a numbered folder, such as migrations. Git merges those without a word."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations_with_replacement

from dibs.conflicts import history, numbered_names
from dibs.conflicts.model import SAME_NUMBER, ConflictingFile, MergeConflict
from dibs.conflicts.numbered_names import entries_in, namesakes
from dibs.conflicts.work import WorktreeState
from dibs.git.ancestry import commit_of, merge_base
from dibs.git.repo import Repo
from dibs.git.run import split_z, try_git

Makers = Mapping[str, str]  # by path, the agent that has lately created each file


def after_creating(repo: Repo, entry: str, makers: Makers) -> list[tuple[Repo, str]]:
    """The entries of any worktree that have this one's number. Git runs only if the names on disk suggest one."""
    folder, _, name = entry.rpartition("/")
    worktrees = (repo, *repo.other_checkouts())
    return [
        (other, rival) for other in worktrees for _, rival in _clashes(repo, other, folder, [name], makers)
    ]


def among(works: Sequence[WorktreeState], makers: Makers) -> list[MergeConflict]:
    """For each pair of worktrees, and for each by itself, the numbers that new entries share."""
    pairs = list(combinations_with_replacement(works, 2))
    heads = [(ours.head, theirs.head) for ours, theirs in pairs if ours.head != theirs.head]
    committed = history.since_merge_base(works[0].repo.root, heads, {}) if heads else {}
    conflicts, listed = [], set[tuple[str, str]]()
    for ours, theirs in pairs:
        since_base = committed.get((ours.head, theirs.head))
        if not since_base and ours.head != theirs.head:
            continue
        new: dict[str, set[str]] = defaultdict(set)
        added = makers if ours == theirs else since_base.added if since_base else ()
        for path in ours.uncommitted.added.union(added):
            for folder, _, name in (entry.rpartition("/") for entry in entries_in(path)):
                new[folder].add(name)
        found = [
            pair
            for folder in sorted(new)
            for pair in _clashes(ours.repo, theirs.repo, folder, new[folder], makers)
        ]
        if ours == theirs:  # a pair that is committed may be in every worktree
            found = [pair for pair in found if pair not in listed]
            listed.update(found)
        clashes = [
            ConflictingFile(a, SAME_NUMBER, their_path=b) for a, b in found if a < b or (b, a) not in found
        ]
        conflicts += [MergeConflict(ours.side, theirs.side, tuple(clashes))] if clashes else []
    return conflicts


def next_free(repo: Repo, entry: str) -> str:
    """The number after the highest that any worktree has in this entry's folder, spelled like the entry's."""
    folder, _, name = entry.rpartition("/")
    names = {each for there in (repo, *repo.other_checkouts()) for each in _on_disk(there, folder)}
    return numbered_names.next_free(name, names)


def _clashes(
    ours: Repo, theirs: Repo, folder: str, names: Iterable[str], makers: Makers
) -> Iterator[tuple[str, str]]:
    """The paths of each of our new entries and its rival. Between worktrees, each must be missing from the other."""
    here, there = _on_disk(ours, folder), _on_disk(theirs, folder)
    if ours != theirs:
        here, there = here - there, there - here
    new = here.intersection(names)
    if not namesakes(new, there) or (established := _in_merge_base(ours, theirs, folder)) is None:
        return
    if ours != theirs:  # what the base has and we lack, we have renamed or deleted
        there -= established
    for name, rival in numbered_names.clashes(
        new, there, established, _by_entry(ours, folder, established, makers)
    ):
        yield f"{folder}/{name}".lstrip("/"), f"{folder}/{rival}".lstrip("/")


def _by_entry(repo: Repo, folder: str, names: Iterable[str], makers: Makers) -> dict[str, str]:
    """The maker of each of these names that is recent. An entry that is a folder must hold only recent files."""
    found = {}
    for name in names:
        path = f"{folder}/{name}".lstrip("/")
        inside = [path] if path in makers else [f"{path}/{each}" for each in sorted(_on_disk(repo, path))]
        if inside and all(each in makers for each in inside):
            found[name] = makers[inside[0]]
    return found


def _on_disk(repo: Repo, folder: str) -> set[str]:
    try:
        return set(os.listdir(repo.file(folder)))
    except OSError:
        return set()


def _in_merge_base(ours: Repo, theirs: Repo, folder: str) -> set[str] | None:
    """The folder's names in the last commit that both worktrees have. None if they have none."""
    if not (base := merge_base(ours, "HEAD", commit_of(theirs.root, "HEAD"))):
        return None
    return set(split_z(try_git(ours.root, "ls-tree", "-z", "--name-only", f"{base}:{folder}") or b""))
