"""The refusal of a git command: whose work is at stake, and a narrower command that works."""

import os
import shlex
from collections.abc import Mapping

from dibs.git import status
from dibs.git.repo import Repo
from dibs.rules.authorship import Author
from dibs.rules.text import clip, listing
from dibs.shell.effects import GitAction

_FILES_SHOWN = 30
_NARROWER = {
    "reset_hard": "To drop only your own changes: git restore --staged --worktree -- {}",
    "abort": "Ask them with `dibs note` to stash those files by name, and then run it again.",
    "restore": "To drop only your own changes: git restore -- {}",
    "force_switch": "Switch without forcing, or take a checkout of your own with `git worktree add`. "
    "To drop only your own changes first: git restore --staged --worktree -- {}",
    "clean": "To delete only your own files: git clean -f -- {}",
    "stash": "To stash only your own changes: git stash push -u -- {}",
    "remove_worktree": "Leave that worktree until they have committed, or ask them with `dibs note`.",
    "add": "Stage your own files by name: git add -- {}",
    "commit": "Commit your own files by name (`git add` new ones first): git commit -m MESSAGE -- {}",
    "conclude": "Git takes no file names in the commit of a merge. Stage your own first: git add -- {} && git commit",
}


def refusal(repo: Repo, action: GitAction, theirs: Mapping[str, list[Author]], own: list[str]) -> str:
    by_author: dict[str, list[str]] = {}
    for path, authors in theirs.items():
        for author in authors:
            by_author.setdefault(author.actor.shown, []).append(path)
    takes = action.kind in ("add", "commit")
    shared = "" if takes else " In a file that you share, undo your own lines by editing them."
    return "\n".join(
        [
            f"This git command would {'take' if takes else 'discard'} uncommitted work that is not yours:",
            *(f"  {name}: {listing(paths)}" for name, paths in list(by_author.items())[:5]),
            _narrower(repo, action, own),
            f"Repeating the command will not help. `dibs changes` shows whose each file is.{shared}",
        ]
    )


def _narrower(repo: Repo, action: GitAction, own: list[str]) -> str:
    if action.kind == "commit" and any(
        status.commit_of(repo.root, head) for head in ("MERGE_HEAD", "CHERRY_PICK_HEAD")
    ):
        conflicts = sorted(status.unmerged(repo) - {*own})
        return _NARROWER["conclude"].format(_spelled(repo, action, [*own, *conflicts]))
    advice = _NARROWER[action.kind].format(_spelled(repo, action, own))
    if action.kind == "stash":  # it cannot name a file whose removal is staged
        removed = [
            each.path for each in status.uncommitted(repo.root) if each.code == "D " and each.path in own
        ]
        unstaging = f"git restore --staged -- {_spelled(repo, action, removed)} && " if removed else ""
        return advice.replace("git stash", f"{unstaging}git stash", 1)
    return advice


def _spelled(repo: Repo, action: GitAction, paths: list[str]) -> str:
    relative = [os.path.relpath(repo.file(path), action.cwd).replace(os.sep, "/") for path in paths]
    words = [shlex.quote(clip(path, 300)) for path in relative[:_FILES_SHOWN]]
    return " ".join([*words, "..."] if len(paths) > _FILES_SHOWN else words) or "YOUR_FILES"
