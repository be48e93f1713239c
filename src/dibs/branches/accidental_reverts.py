"""Telling a commit that takes lines back by accident from one that is meant to."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from dibs.agents.identity import Actor
from dibs.branches import makers, reverted_lines
from dibs.branches.commits import GitCommit
from dibs.branches.reverted_lines import Drift, Proposal, TakenBack
from dibs.errors import StoreUnavailable
from dibs.git import ignore
from dibs.names import fingerprint
from dibs.store import Snapshot, records
from dibs.system import paths
from dibs.worklog import uncommitted
from dibs.worklog.storage.revisions import Cause
from dibs.workspace import MARKS, Workspace

_REMEMBERED = 200


@dataclass(frozen=True)
class _Name:
    pattern: str = ""  # from the root of the worktree
    at: float = 0.0


@dataclass(frozen=True)
class _Named:
    """The files whose entries in the index an actor has changed by name, as with ``git rm --cached``."""

    names: tuple[_Name, ...] = ()


def note_named(workspace: Workspace, actor: Actor, folder: str, pathspecs: Sequence[str]) -> None:
    spelled = (os.path.normpath(os.path.join(folder, each)) for each in pathspecs)
    if patterns := list(filter(None, (paths.relative(each, workspace.repo.root) for each in spelled))):
        with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
            names = (*_named(transaction, actor), *(_Name(each, transaction.now) for each in patterns))
            transaction.put(MARKS, f"named-{actor.key}", records.dump(_Named(names[-_REMEMBERED:])))


def drift_of(workspace: Workspace, head: str, parent: str = "") -> Drift | None:
    """The last move of HEAD, if it has left the files behind. ``parent`` is the commit that they should be based on.

    Git's reflog does not tell a hard reset from a soft one, and later edits blur the difference. So this is
    asked soon after each move, and remembers when the files have come along.
    """
    repo, key = workspace.repo, f"files-followed-{fingerprint(workspace.repo.git_dir)}"
    drift = reverted_lines.last_drift(repo, head)
    if not drift or drift == records.load(Drift, workspace.local.snapshot().get(MARKS, key)):
        return None
    if reverted_lines.find(repo, Proposal(parent or head, {}, drift, [(repo.root, ())])):
        return drift
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        transaction.put(MARKS, key, records.dump(drift))
    return None


def accidents(
    workspace: Workspace, committer: Actor, proposal: Proposal, *, own_index: bool = False
) -> list[TakenBack]:
    """What the commit takes back of others' commits, with no sign that this is meant.

    ``own_index`` says that the commit is made from a private index.
    """
    found = reverted_lines.find(workspace.repo, proposal)
    if not committer.session and not own_index:
        # No hook has seen what it typed or edited. Taking back part of a commit is likely to be meant.
        found = [
            _keeping(each, lambda _, commit: proposal.changes.keys() >= {*commit.paths}) for each in found
        ]
    judged = (
        _keeping(each, _is_accident(workspace, committer, proposal, each)) for each in found if each.paths
    )
    return [each for each in judged if each.paths]


def _is_accident(
    workspace: Workspace, committer: Actor, proposal: Proposal, found: TakenBack
) -> Callable[[str, GitCommit], bool]:
    view = workspace.local.snapshot()
    known, named = makers.load(view), _named(view, committer)
    if found.base:
        meant = _edited(workspace, committer, proposal.parent, list(found.paths))
    else:  # to ignore a file and take it out of the index is how one stops tracking it
        removed = [path for path in found.paths if not proposal.changes[path].new]
        meant = ignore.among(workspace.repo, removed)

    def is_accident(path: str, commit: GitCommit) -> bool:
        made = known.of(commit)
        is_own = made is not None and all(makers.is_own(view, committer, maker) for maker in made.makers)
        was_named = any(name.at >= commit.committed_at and _covers(name.pattern, path) for name in named)
        return not (is_own or was_named or path in meant)

    return is_accident


def _edited(workspace: Workspace, caller: Actor, base: str, files: list[str]) -> set[str]:
    """Those of the files that differ from ``base`` only by what agents have done to them."""
    return {
        blame.path
        for blame in uncommitted.blame_files(workspace, caller, files, base)
        if all(
            {Cause.TOOL, Cause.COMMAND} & {each.cause for each in line.revisions}
            for line in blame.lines
            if line.changed
        )
    }


def _keeping(found: TakenBack, wanted: Callable[[str, GitCommit], bool]) -> TakenBack:
    kept = {path: [commit for commit in lost if wanted(path, commit)] for path, lost in found.paths.items()}
    return replace(found, paths={path: lost for path, lost in kept.items() if lost})


def _named(view: Snapshot, actor: Actor) -> tuple[_Name, ...]:
    return (records.load(_Named, view.get(MARKS, f"named-{actor.key}")) or _Named()).names


def _covers(pattern: str, path: str) -> bool:
    return f"{path}/".startswith(f"{pattern}/") or fnmatchcase(path, pattern)
