"""Asking git whether a change that has been noticed was only the checkout moving to another commit."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from dibs.git import landing, reflog, status
from dibs.git.reflog import Move
from dibs.worklog import contents
from dibs.worklog.content import Content
from dibs.worklog.facts import Fact
from dibs.worklog.tracking import Drift
from dibs.workspace import Workspace

_QUOTED = r"""(['"]).*?\1"""
_GIT_VERB = r"\bgit\b(?:\s+-[Cc]\s+\S+)*\s+([\w-]+)"
# What these leave to be committed comes from other commits.
_LANDS = {"merge", "pull", "cherry-pick", "rebase"}


class Hindsight:
    """For the changed files of one worktree. Git is asked once for all, and only if need be."""

    def __init__(self, workspace: Workspace, drifts: Sequence[Drift]) -> None:
        self._workspace, self._repo = workspace, workspace.repo
        self._paths = [drift.place.path for drift in drifts]
        self._versions: dict[str, Mapping[str, bytes | None]] = {}

    @cached_property
    def dirty(self) -> set[str]:
        return {entry.path for entry in status.uncommitted(self._repo.root)}

    def only_moved_away(self, drift: Drift, lost: dict[int, Fact], earlier: Content) -> bool:
        """Whether what has gone from the file is safe in a commit that a switch, a pull or a merge has left."""
        versions = (each for each in self._in(self._left(drift), drift) if each.exists == earlier.exists)
        if all(contents.undone(lost, earlier, version) for version in versions):
            return False
        own_commits = (self._in([move.before, move.after], drift) for move in self._commits_made(drift))
        return not any(contents.undone(lost, before, after) for before, after in own_commits)

    def was_committed(self, drift: Drift) -> bool:
        """Whether the file held nothing uncommitted before."""
        earlier = contents.of_id(self._workspace.state, drift.before.content)
        rebased = [move.before for move in self._moves_during(drift) if move.action.endswith("(start)")]
        versions = self._in([*self._left(drift), *rebased], drift)
        return any((each.exists, each.keys) == (earlier.exists, earlier.keys) for each in versions)

    def _left(self, drift: Drift) -> list[str]:
        moved = drift.place.path not in self.dirty or landing.in_progress(self._repo)
        return self._lasting if moved else []

    def _commits_made(self, drift: Drift) -> list[Move]:
        """Only by a command that says so: of a script's commits, or a person's, nothing is known."""
        verbs = {
            verb
            for call in drift.suspects
            for verb in re.findall(_GIT_VERB, re.sub(_QUOTED, "_", call.command, flags=re.DOTALL))
        }
        if verbs & _LANDS or not verbs & {"commit", "revert"}:
            return []
        return [
            move
            for move in self._moves_during(drift)
            if move.action in ("commit", "commit (amend)", "revert")
        ]

    def _moves_during(self, drift: Drift) -> list[Move]:
        starts = [int(call.started_at) for call in drift.suspects]
        return [move for move in self._moves if move.second >= min(starts)] if starts else []

    def _in(self, commits: Sequence[str], drift: Drift) -> list[Content]:
        for commit in set(commits) - self._versions.keys():
            self._versions[commit] = status.contents(self._repo, commit, self._paths)
        return [contents.of_bytes(self._versions[commit][drift.place.path]) for commit in commits]

    @cached_property
    def _lasting(self) -> list[str]:
        return status.lasting_commits(self._repo)

    @cached_property
    def _moves(self) -> list[Move]:
        return reflog.moves(self._repo)
