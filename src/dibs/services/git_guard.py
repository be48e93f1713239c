"""Git commands in a shared checkout: refused only when they would drop or take another actor's work."""

import os
import re
import shlex

from dibs.git import landing, status
from dibs.git.status import INDEX, Entry
from dibs.rules.authorship import Author, Finding, Life, may_commit, may_discard
from dibs.rules.text import clip, listing
from dibs.services import changes, stashes
from dibs.services.workspace import Workspace
from dibs.shell.effects import GitAction

_NARROWER = {
    "reset_hard": "To drop only your own changes: git restore --staged --worktree -- {}",
    "restore": "To drop only your own changes: git restore -- {}",
    "force_switch": "Switch without forcing, or take a checkout of your own with `git worktree add`. "
    "To drop only your own changes first: git restore --staged --worktree -- {}",
    "clean": "To delete only your own files: git clean -f -- {}",
    "stash": "To stash only your own changes: git stash push -u -- {}",
    "add": "Stage your own files by name: git add -- {}",
    "commit": "Commit your own files by name (`git add` new ones first): git commit -m MESSAGE -- {}",
}
_UNSTAGES = r"\bgit\b[^;&|\n]*\b(?:reset|restore[^;&|\n]* (?:--staged|-S)|rm[^;&|\n]* --cached)\b"


def judge(workspace: Workspace, writer: Life, action: GitAction, command: str, staging: set[str]) -> Finding:
    """``staging`` collects the files that earlier parts of the same command stage by name."""
    settled = action.settled(bool(action.ambiguous and status.commit_of(action.cwd, action.ambiguous)))
    if settled is None:
        return Finding()
    if settled.kind == "unstash":
        return Finding(stashes.judge(workspace, writer, settled))
    if settled.kind in ("add", "commit"):
        return _judge_sweep(workspace, writer, settled, command, staging)
    return _judge_discard(workspace, writer, settled)


def _judge_discard(workspace: Workspace, writer: Life, action: GitAction) -> Finding:
    kept_in = ["HEAD"]
    if "keep-index" in action.options or (action.kind == "restore" and not {"staged"} & action.options):
        kept_in.append(action.revision if action.kind == "restore" and action.revision else INDEX)
    source = INDEX if action.kind == "stash" and "staged" in action.options else changes.WORKTREE
    found = changes.authors(workspace, _discarded(workspace, action), of=source, missing_from=kept_in)
    theirs = {
        path: [each for each in authors if not may_discard(writer, each)] for path, authors in found.items()
    }
    return _refusal(workspace, action, "discard", theirs, [path for path in found if not theirs[path]])


def _discarded(workspace: Workspace, action: GitAction) -> list[str]:
    entries = status.uncommitted(action.cwd, () if action.kind == "clean" else action.pathspecs)
    if action.kind == "clean":
        doomed = tuple(os.path.join(path, "") for path in status.would_clean(action.cwd, action.arguments))
        files = ((entry, os.path.normpath(workspace.repo.file(entry.path))) for entry in entries)
        return [
            entry.path
            for entry, file in files
            if entry.untracked and os.path.join(file, "").startswith(doomed)
        ]
    untracked_too = action.kind == "stash" and {"include-untracked", "all"} & action.options
    return [entry.path for entry in entries if untracked_too or not entry.untracked]


def _judge_sweep(
    workspace: Workspace, writer: Life, action: GitAction, command: str, staging: set[str]
) -> Finding:
    landing_work = landing.in_progress(workspace.repo)
    named = {os.path.normpath(os.path.join(action.cwd, spec)) for spec in action.pathspecs}
    taken = [entry.path for entry in _swept(action) if not entry.unmerged]
    found = changes.authors(
        workspace, taken, missing_from=["HEAD", INDEX] if action.kind == "add" or landing_work else ["HEAD"]
    )
    by_name = {path for path in taken if os.path.normpath(workspace.repo.file(path)) in named}
    takes_index = action.kind == "commit" and ("include" in action.options or not action.pathspecs)
    if takes_index and not ("only" in action.options or landing_work or re.search(_UNSTAGES, command)):
        staged = [entry.path for entry in status.uncommitted(action.cwd) if entry.staged]
        in_index = changes.authors(
            workspace, [path for path in staged if path not in {*taken, *staging}], of=INDEX
        )
        found |= in_index
        by_name |= set(
            in_index
        )  # whoever staged a file with their own work in it has been through this check
    own = [path for path, authors in found.items() if any(may_commit(writer, each) for each in authors)]
    mine = {
        path for path, authors in found.items() if any(each.actor.key == writer.actor.key for each in authors)
    }
    others = {
        path: [each for each in authors if not may_commit(writer, each)] for path, authors in found.items()
    }
    joint = by_name & mine
    staging |= by_name
    finding = _refusal(
        workspace, action, "take", {path: others[path] for path in others if path not in joint}, own
    )
    return finding._replace(shared=[(each.actor, path) for path in sorted(joint) for each in others[path]])


def _swept(action: GitAction) -> list[Entry]:
    """The files that the command takes from the working tree."""
    if not action.pathspecs and not {"all", "update"} & action.options:
        return []
    entries = status.uncommitted(action.cwd, action.pathspecs)
    if action.kind == "commit":
        return [entry for entry in entries if not entry.untracked]
    return [
        entry for entry in entries if entry.unstaged and not (entry.untracked and "update" in action.options)
    ]


def _refusal(
    workspace: Workspace, action: GitAction, verb: str, theirs: dict[str, list[Author]], own: list[str]
) -> Finding:
    by_author: dict[str, list[str]] = {}
    for path, authors in theirs.items():
        for author in authors:
            by_author.setdefault(author.actor.shown, []).append(path)
    if not by_author:
        return Finding()
    relative = [os.path.relpath(workspace.repo.file(path), action.cwd).replace(os.sep, "/") for path in own]
    files = " ".join(shlex.quote(clip(path, 300)) for path in relative[:30]) + " ..." * (len(own) > 30)
    lines = [
        f"This git command would {verb} uncommitted work that is not yours:",
        *(f"  {name}: {listing(paths)}" for name, paths in list(by_author.items())[:5]),
        _NARROWER[action.kind].format(files or "YOUR_FILES"),
        "Repeating the command will not help. `dibs changes` shows whose each file is.",
    ]
    if verb == "discard":
        lines[-1] += " In a file that you share, undo your own lines by editing them."
    return Finding("\n".join(lines), [path for path, authors in theirs.items() if authors])
