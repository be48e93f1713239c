"""Telling what a commit changes from what it merely carries for a merge, squash, rebase or cherry-pick."""

import os
import re
from collections import Counter
from itertools import takewhile

from dibs.errors import DibsError
from dibs.git import blobs, reflog
from dibs.git.ancestry import commit_of, merge_base
from dibs.git.index import tree_of
from dibs.git.repo import Repo
from dibs.git.run import git, split_z, try_git
from dibs.git.status import unmerged
from dibs.system import files
from dibs.system.environment import Env
from dibs.text import listing

_REBASING = ("rebase-merge", "rebase-apply")
_MARKERS = ("MERGE_HEAD", "MERGE_MSG", "SQUASH_MSG", "CHERRY_PICK_HEAD", *_REBASING)
_NAMES = ("--name-only", "--no-renames", "--no-ext-diff", "--no-relative", "--ignore-submodules=none", "-z")
# What git leaves in a checkout's git folder while an operation waits for the user. The first that exists counts.
OPERATION_MARKERS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "MERGE_MSG": "",  # a cherry-pick, a revert or a squash
}


def in_progress(repo: Repo) -> bool:
    return any(os.path.exists(os.path.join(repo.git_dir, marker)) for marker in _MARKERS)


def is_rebasing(repo: Repo) -> bool:
    return any(os.path.exists(os.path.join(repo.git_dir, marker)) for marker in _REBASING)


def operation(repo: Repo) -> str:
    """The git command that has stopped halfway in this checkout; empty if there is none."""
    marker = next((name for name in OPERATION_MARKERS if os.path.exists(f"{repo.git_dir}/{name}")), None)
    if marker is None or OPERATION_MARKERS[marker]:
        return OPERATION_MARKERS.get(marker or "", "")
    picking = {"cherry-pick": "CHERRY_PICK_HEAD", "revert": "REVERT_HEAD"}
    return next((name for name, ref in picking.items() if commit_of(repo.root, ref)), "")


def require_none_in_progress(repo: Repo, then: str) -> None:
    """Raise DibsError during a merge or the like: what differs from HEAD is nobody's own, and git must commit it."""
    if command := operation(repo):
        raise DibsError(f"a {command} is in progress; finish it with `git {command} --continue`, then {then}")
    if paths := unmerged(repo):
        raise DibsError(
            f"git has left conflicts in {listing(sorted(paths))}; resolve and `git add` them, then {then}"
        )


def working_branch(repo: Repo) -> str:
    """Like ``Repo.branch``, but it is the one being rebased while a rebase has detached HEAD."""
    if (branch := repo.branch()) != "HEAD":
        return branch
    name = os.fsdecode(rebase_state(repo, "head-name"))
    return name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else "HEAD"


def rebase_state(repo: Repo, name: str) -> bytes:
    """One of the files that git keeps for a rebase in progress; empty if there is none."""
    found = (files.read_bytes(os.path.join(repo.git_dir, folder, name)) for folder in _REBASING)
    return next(filter(None, found), b"").strip()


def autostash(repo: Repo) -> str:
    """The commit in which a stopped rebase or merge has parked the uncommitted work; empty if there is none."""
    if not in_progress(repo):
        return ""
    return rebase_state(repo, "autostash").decode() or commit_of(repo.root, "MERGE_AUTOSTASH")


def tips(repo: Repo) -> list[str]:
    """The commits that a merge, squash, rebase or cherry-pick in progress is bringing in."""
    return [tip for _, tip in incoming(repo)] if in_progress(repo) else []


def staged(repo: Repo, env: Env, against: tuple[str, ...] = ()) -> list[str]:
    """The staged paths, both ends of a rename included. ``env`` names the index, since ``commit -a`` has its own."""
    return split_z(git(repo.root, "diff", "--cached", *_NAMES, *against, "--", env=env))


def changed(repo: Repo, base: str, tip: str) -> set[str]:
    return set(split_z(git(repo.root, "diff", *_NAMES, base, tip, "--")))


def carried(repo: Repo, env: Env, paths: set[str]) -> set[str]:
    """Of these staged paths, those that git put there, or that were conflicts to resolve."""
    return _merged(repo, env, paths) | _squashed(repo, env, paths)


def _squashed(repo: Repo, env: Env, paths: set[str]) -> set[str]:
    """After ``git reset --soft``, what is staged exactly as it had been committed."""
    found = set()
    for move in takewhile(lambda move: move.action == "reset", reflog.moves(repo)):
        # What HEAD has gained since they parted, the commit would revert.
        gained = changed(repo, _parting(repo, move.before), "HEAD")
        found |= paths.difference(staged(repo, env, (move.before,)), gained)
    return found


def _merged(repo: Repo, env: Env, paths: set[str]) -> set[str]:
    # Git's default strategy records its result until the next commit. A fast-forward and an octopus do not.
    recorded = try_git(repo.root, "rev-parse", "--verify", "-q", "AUTO_MERGE")
    resolved = split_z(git(repo.root, "ls-files", "--resolve-undo", "-z", env=env))
    found = {line.partition("\t")[2] for line in resolved}
    if not recorded and not in_progress(repo):
        return _resolved_from_the_stash(repo, sorted(paths & found), resolved)
    if not in_progress(repo):  # such as after `git stash pop`
        return paths & found
    if recorded and not commit_of(repo.root, "REVERT_HEAD"):
        found |= paths - set(staged(repo, env, ("AUTO_MERGE",)))
    sides: Counter[str] = Counter()
    ours: set[str] = set()
    for base, tip in incoming(repo):
        theirs = changed(repo, base, tip)
        found |= theirs - set(staged(repo, env, (tip,)))
        sides.update(theirs)
        ours |= changed(repo, base, "HEAD")
    if not recorded:
        found |= {path for path, count in sides.items() if count + (path in ours) > 1}
    return paths & found


def _resolved_from_the_stash(repo: Repo, paths: list[str], resolved: list[str]) -> set[str]:
    """The conflicts that were between HEAD and the newest stash. An old git leaves no other sign of a pop."""
    sides = {line.partition(" ")[2] for line in resolved}  # each is "ID STAGE<tab>PATH"
    ours, theirs = (blobs.listed(repo, revision, paths) for revision in ("HEAD", "refs/stash"))
    return {path for path in paths if {f"{ours[path].id} 2\t{path}", f"{theirs[path].id} 3\t{path}"} <= sides}


def incoming(repo: Repo) -> list[tuple[str, str]]:
    """The base and the tip of each range of commits that is being brought in."""
    merging = (files.read_bytes(os.path.join(repo.git_dir, "MERGE_HEAD")) or b"").decode().split()
    squash = files.read_bytes(os.path.join(repo.git_dir, "SQUASH_MSG")) or b""
    if squashed := [found.decode() for found in re.findall(rb"(?m)^commit ([0-9a-f]{40,})", squash)[:200]]:
        merging += git(repo.root, "merge-base", "--independent", *squashed).decode().split()
    pairs = [(_parting(repo, tip), tip) for tip in merging]
    picked = list(filter(None, (commit_of(repo.root, name) for name in ("CHERRY_PICK_HEAD", "REBASE_HEAD"))))
    if not pairs and not picked and not try_git(repo.root, "rev-parse", "--verify", "-q", "AUTO_MERGE"):
        picked = _picked_by_message(repo)
    return pairs + [(tree_of(repo, commit_of(repo.root, f"{tip}^")), tip) for tip in picked]


def _picked_by_message(repo: Repo) -> list[str]:
    """The commit being picked, found by its subject.

    Before git 2.34, ``cherry-pick --no-commit`` leaves no other sign.
    """
    subject = os.fsdecode(files.read_bytes(os.path.join(repo.git_dir, "MERGE_MSG")) or b"").partition("\n")[0]
    search = ("--max-count=1", "--fixed-strings", f"--grep={subject}", "--branches", "--remotes", "^HEAD")
    return (try_git(repo.root, "rev-list", *search, "--") or b"").decode().split() if subject else []


def _parting(repo: Repo, tip: str) -> str:
    return tree_of(repo, merge_base(repo, "HEAD", tip))
