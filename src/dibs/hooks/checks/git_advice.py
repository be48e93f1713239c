"""The refusal of a git command: whose work is at stake, and a narrower command that works."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence

from dibs.git import ancestry, operations, status
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.guards.stashes import BEFORE_MY_CHANGE
from dibs.shell.effects import GitAction
from dibs.shell.git.submodules import FROM_OUTSIDE
from dibs.text import clip, listing, shell_word
from dibs.worklog.overwrite.protection import Author
from dibs.worklog.storage.revisions import shown

_FILES_SHOWN = 30
_DROPS_LINES = ("restore", "reset_hard", "clean")
_NARROWER = {
    "reset_hard": "To drop only your own changes: git restore --staged --worktree -- {}",
    "abort": "Ask them to stash those files by name (`dibs note --to NAME MESSAGE`), and then run it again.",
    "restore": "To drop only your own changes: git restore -- {}",
    "force_switch": "Switch without forcing, or take a checkout of your own with `git worktree add`. "
    "To drop only your own changes first: git restore --staged --worktree -- {}",
    "clean": "To delete only your own files: git clean -f -- {}",
    "stash": "To stash only your own changes: git stash push -u -- {}",
    "remove_worktree": "Leave that worktree until they have committed, or ask: `dibs note --to NAME MESSAGE`",
    "add": "Stage your own files by name: git add -- {}",
    "commit": "Commit your own files by name (`git add` new ones first): git commit -m MESSAGE -- {}",
}
_SYNC = "To bring in upstream and leave everyone's work in place: `dibs sync`"


def refusal(
    repo: Repo, action: GitAction, theirs: Mapping[str, list[Author]], own: list[str], shared: Sequence[str]
) -> str:
    """``own`` has the files for a narrower git command. Of ``theirs``, the caller has also changed the ``shared``."""
    takes = action.kind in ("add", "commit")
    verb = "take" if takes else "take away" if action.kind == "stash" else "discard"
    ways = [_narrower(repo, action, own, [path for path, authors in theirs.items() if authors])]
    if shared and not _operation(repo):
        files = _spelled(repo, action, [*own, *shared])
        if takes:
            ways = [
                f"To commit only your own lines, also in files that you share: dibs commit {_flags(action)} -- {files}"
            ]
        elif action.kind in _DROPS_LINES and not _elsewhere(repo, action):
            ways = [_undoing(repo, action, [*own, *shared])]
        elif action.kind != "remove_worktree":
            ways.append(_undoing(repo, action, shared))
    return "\n".join(
        [
            f"This git command would {verb} uncommitted work that is not yours:",
            *_by_author(theirs),
            *_from_outside(repo, action),
            *ways,
            *([BEFORE_MY_CHANGE] if action.kind == "stash" else []),
            *_adopting(theirs),
            *([_SYNC] if _may_be_for_a_pull(action) else []),
            "Repeating the command will not help. `dibs changes` shows whose each file is.",
        ]
    )


def refusal_for_the_person(
    repo: Repo, action: GitAction, theirs: Mapping[str, list[Author]], own: list[str], shared: Sequence[str]
) -> str:
    narrower = (
        [_narrower(repo, action, own, list(theirs))] if own and action.kind != "remove_worktree" else []
    )
    if shared and action.kind in _DROPS_LINES and not _elsewhere(repo, action):
        narrower = [_undoing(repo, action, [*own, *shared])]
    is_unsure = all(author.unsure for authors in theirs.values() for author in authors)
    whose = "unsure changes, which may be the person's," if is_unsure else "the person's uncommitted work"
    return "\n".join(
        [
            f"This git command would discard {whose} in {listing(theirs, 10)}.",
            *_from_outside(repo, action),
            *narrower,
            "Unless your user asked for this, ask first. If they did, repeat the command: the content is kept.",
        ]
    )


def refusal_for_shared_files(
    repo: Repo, action: GitAction, theirs: Mapping[str, list[Author]], named: list[str]
) -> str:
    return "\n".join(
        [
            "This git command would take others' uncommitted lines along with yours:",
            *_by_author(theirs),
            f"To commit only your own lines: dibs commit {_flags(action)} -- {_spelled(repo, action, named)}",
            "If you do mean to take theirs too, repeat the command: they are told.",
        ]
    )


def refusal_for_lockfiles(theirs: Mapping[str, list[Author]]) -> str:
    return "\n".join(
        [
            "This git command would discard others' uncommitted changes to a lockfile:",
            *_by_author(theirs),
            "To drop only yours, take them out of the manifest and run the package manager again.",
            "If you do mean to drop theirs too, repeat the command: the content is kept, and they are told.",
        ]
    )


def refusal_in_the_commit_hook(theirs: Mapping[str, list[Author]]) -> str:
    return "\n".join(
        [
            "this commit would take the uncommitted work of agents that are still at it:",
            *_by_author(theirs),
            "To commit only your own lines, also in files that you share: dibs commit -m MESSAGE",
        ]
    )


def warning_in_the_commit_hook(theirs: Mapping[str, list[Author]]) -> str:
    heading = "this commit takes the uncommitted work of agents that are still at it, and they are told:"
    return "\n".join([heading, *_by_author(theirs), "`dibs commit` takes only your own lines."])


def _flags(action: GitAction) -> str:
    """The flags with which ``dibs commit`` would take this action's place."""
    if "amend" not in action.options:
        return "-m MESSAGE"
    return "--amend --no-edit" if "no-edit" in action.options else "--amend -m MESSAGE"


def _from_outside(repo: Repo, action: GitAction) -> list[str]:
    if FROM_OUTSIDE not in action.options:
        return []
    return [
        f"Those files are in the submodule {clip(repo.root, 300)}, so go there for a narrower command. To leave it "
        "alone, add --no-recurse-submodules, or run `git submodule update` without --force."
    ]


def _adopting(theirs: Mapping[str, list[Author]]) -> list[str]:
    """Advice to adopt the work of each author that has ended, since waiting for its commit would be a dead end."""
    ended = {each.actor.label for some in theirs.values() for each in some if not each.live}
    branches = {shell_word(each.branch) for some in theirs.values() for each in some if each.branch}
    return [
        *(
            f"{name} has ended. If your user wants you to take over its work: `dibs adopt {name}`"
            for name in sorted(ended)[:5]
        ),
        *(
            f"Some of it is committed on {name}. If your user wants that out of the files: `dibs shelve {name}`"
            for name in sorted(branches)[:5]
        ),
    ]


def _may_be_for_a_pull(action: GitAction) -> bool:
    return action.kind == "stash" or (
        action.kind == "reset_hard" and bool(re.search(r"/|@\{u", action.revision))
    )


def _undoing(repo: Repo, action: GitAction, paths: Sequence[str]) -> str:
    files = _spelled(repo, action, paths)
    return f"To drop only your own lines, also in files that you share: dibs undo --mine -- {files}"


def _by_author(theirs: Mapping[str, list[Author]]) -> list[str]:
    by_author: dict[str, dict[str, None]] = {}
    for path, authors in theirs.items():
        for author in authors:
            by_author.setdefault(shown(author.actor), {})[path] = None
    return [f"  {name}: {listing(paths)}" for name, paths in list(by_author.items())[:5]]


def _narrower(repo: Repo, action: GitAction, own: list[str], theirs: list[str]) -> str:
    files, revision = _spelled(repo, action, own), shlex.quote(clip(action.revision, 200))
    match action.kind:
        case "commit" if _operation(repo):
            conflicts = sorted(status.unmerged(repo) - {*own})
            staging = f"git add -- {_spelled(repo, action, [*own, *conflicts])}"
            return f"A merge's commit takes no file names. Stage your own first: {staging} && git commit --no-edit"
        case "commit" if "amend" in action.options:
            return _NARROWER["commit"].format(files).replace("-m MESSAGE", _flags(action), 1)
        case "reset_hard" if operation := _operation(repo):
            if any(each.staged for each in status.uncommitted(repo.root) if each.path in theirs):
                return "That would drop what they have staged too. Ask first: `dibs note --to NAME MESSAGE`"
            return f"To give up the {operation} and leave their files alone: git {operation} --abort"
        case "reset_hard" if "hard" in action.options and (commit := _elsewhere(repo, action)):
            if _commit(repo, "HEAD") and operations.changed(repo, "HEAD", commit) & {*theirs}:
                return "Their files differ there, so take a checkout of your own with `git worktree add`."
            dropping = f"git restore --staged --worktree -- {files} && " if own else ""
            return f"To go there and keep their changes: {dropping}git reset --keep {revision}"
        case "restore" if commit := _elsewhere(repo, action):
            return _taking_the_rest(repo, action, revision, commit, theirs)
        case "reset_hard" | "restore" | "clean" if not own:
            return "Leave those files alone: none of them holds only your work."
        case "stash" if not own:
            return "To run a command without their changes: `dibs try -- COMMAND`"
        case "stash":  # it cannot name a file whose removal is staged
            removed = [
                each.path for each in status.uncommitted(repo.root) if each.code == "D " and each.path in own
            ]
            unstaging = f"git restore --staged -- {_spelled(repo, action, removed)} && " if removed else ""
            return _NARROWER["stash"].format(files).replace("git stash", f"{unstaging}git stash", 1)
        case _:
            return _NARROWER[action.kind].format(files)


def _taking_the_rest(repo: Repo, action: GitAction, revision: str, commit: str, theirs: list[str]) -> str:
    by_hand = f"`git show {revision}:PATH` prints that version of a file of theirs, for you to edit it in."
    rest = [*action.pathspecs, *(f":(exclude,literal){_relative(repo, action, path)}" for path in theirs)]
    if not try_git(action.cwd, "diff", "--name-only", "--no-renames", "--diff-filter=a", commit, "--", *rest):
        return by_hand
    return f"{by_hand} To take the others from there: git checkout {revision} -- {_words(rest)}"


def _elsewhere(repo: Repo, action: GitAction) -> str:
    """The commit that the action names; empty if it names none, or HEAD."""
    commit = _commit(repo, action.revision) if action.revision else ""
    return commit if commit and commit != _commit(repo, "HEAD") else ""


def _operation(repo: Repo) -> str:
    """The merge or cherry-pick that is waiting to be committed; empty if there is none."""
    return operation if (operation := operations.operation(repo)) in ("merge", "cherry-pick") else ""


def _commit(repo: Repo, revision: str) -> str:
    return ancestry.commit_of(repo.root, revision)


def _spelled(repo: Repo, action: GitAction, paths: Sequence[str]) -> str:
    """The paths as words of a command. A long list is cut short, unless the caller typed a long one itself."""
    relative = [_relative(repo, action, path) for path in dict.fromkeys(paths)]
    return _words(relative, max(_FILES_SHOWN, 2 * len(action.pathspecs))) or "YOUR_FILES"


def _relative(repo: Repo, action: GitAction, path: str) -> str:
    return os.path.relpath(repo.file(path), action.cwd).replace(os.sep, "/")


def _words(paths: list[str], most: int = _FILES_SHOWN) -> str:
    words = [shell_word(path) for path in paths[:most]]
    return " ".join([*words, "..."] if len(paths) > most else words)
