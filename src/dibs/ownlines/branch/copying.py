"""Copying commits onto another, as a rebase does, with no working tree.

The merges are dibs's own, so lines that stand side by side in the files do not conflict as they would for git.
"""

import os
import re
from collections.abc import Mapping, Sequence

from dibs.applied import versions
from dibs.applied.record import Applied, Branch
from dibs.applied.versions import FileMerger, Version
from dibs.branches import commits
from dibs.branches.commits import GitCommit
from dibs.git import blobs, index
from dibs.git.ancestry import commit_of
from dibs.git.blobs import Blobs, Difference
from dibs.git.config import Config
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.system import temporary


class CopyFailed(Exception):
    """A commit conflicts in these paths."""

    def __init__(self, commit: GitCommit, paths: Sequence[str]) -> None:
        self.commit, self.paths = commit, paths


def commits_of(repo: Repo, applied: Applied, branch: Branch, onto: str) -> list[GitCommit]:
    """The branch's own commits that ``onto`` lacks, oldest first."""
    beneath = filter(
        None, (onto, branch.base, applied.head, branch.parent and commit_of(repo.root, branch.parent))
    )
    return list(commits.listed(repo, [branch.tip], beneath, ["--topo-order"]))[::-1]


def copied(repo: Repo, originals: Sequence[GitCommit], onto: str) -> str:
    """The last copy of commits that come oldest first. Merges are dropped, and so is one whose changes are there."""
    if not originals:
        return onto
    signs = Config(repo).is_on("commit.gpgsign")
    with temporary.folder() as folder:
        scratch = Index(repo.root, {"GIT_INDEX_FILE": os.path.join(folder, "index")})
        scratch.git("read-tree", onto)
        for commit in (each for each in originals if len(each.parents) == 1):
            entries = _merged(repo, commit, onto, originals[-1].id)
            if entries or not commit.paths:
                scratch.git("update-index", "-z", "--index-info", stdin=index.index_info(entries, onto))
                is_in_place = commit.parents == (onto,)
                onto = (
                    commit.id
                    if is_in_place
                    else _commit_like(repo, commit, scratch.write_tree(), onto, signs)
                )
    return onto


def merged_files(
    repo: Repo, changes: Mapping[str, Difference], there: Blobs, last: str
) -> dict[str, Version]:
    """The versions ``there`` with the changes made in them, for each path where they do not clash.

    The working files give the order of lines. They show the changes as the commit ``last`` has them.
    """
    contested = [path for path, each in changes.items() if there[path] not in (each.old, each.new)]
    latest, found = blobs.in_tree(repo, last, contested) if contested else {}, {}
    for path, each in changes.items():
        merger = FileMerger(repo, path, None, joins=False).rewound(latest.get(path, each.new), each.new)
        merged = merger.merge(each.old, each.new, there[path])
        if not merger.clashes:
            found[path] = merged
    return found


def _merged(repo: Repo, commit: GitCommit, onto: str, last: str) -> Blobs:
    """The entries that the commit changes in ``onto``."""
    changes = blobs.between(repo, commit.parents[0], commit.id)
    there = blobs.in_tree(repo, onto, changes)
    merged = merged_files(repo, changes, there, last)
    added = [path for path in merged if merged[path] and not there[path]]
    if clashing := [path for path in changes if path not in merged] or _in_the_way(
        repo, onto, added, changes
    ):
        raise CopyFailed(commit, clashing)
    return versions.store(repo, onto, {path: each for path, each in merged.items() if each != there[path]})


def _in_the_way(repo: Repo, onto: str, added: Sequence[str], changes: Mapping[str, Difference]) -> list[str]:
    """The files that are below a new file's path, or where it needs a folder. An index would drop them silently."""
    if not added:
        return []
    folders = {path[:at] for path in added for at, letter in enumerate(path) if letter == "/"}
    listed = os.fsdecode(git(repo.root, "ls-tree", "-r", "-z", "--name-only", onto)).split("\0")
    below = tuple(f"{path}/" for path in added)
    return [path for path in listed if (path in folders or path.startswith(below)) and path not in changes]


def _commit_like(repo: Repo, original: GitCommit, tree: str, parent: str, signs: bool) -> str:
    header, _, message = git(repo.root, "cat-file", "commit", original.id).partition(b"\n\n")
    [(name, email, date)] = re.findall(r"^author (.*) <(.*)> (.*)$", os.fsdecode(header), re.MULTILINE)
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
    signing = "--gpg-sign" if signs else "--no-gpg-sign"
    return (
        git(repo.root, "commit-tree", signing, "-p", parent, tree, stdin=message, env=author).decode().strip()
    )
