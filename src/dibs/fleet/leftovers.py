"""What ended agents have left uncommitted or unmerged, with the commands that deal with it."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from dibs.agents.identity import Actor
from dibs.fleet import work
from dibs.fleet.unmerged import Branch
from dibs.fleet.work import Lines, Survey
from dibs.ownlines import owners
from dibs.store import records
from dibs.store.records import Json
from dibs.text import count, listing
from dibs.worklog.revisions import NOBODY, PERSON, shown
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Leftover:
    """Either uncommitted ``lines``, or unmerged ``commits`` on a branch."""

    owner: Actor
    task: str
    branch: str
    at: float
    lines: Lines | None = None
    commits: int = 0
    commands: Mapping[str, str] = field(default_factory=dict)  # by what each does; for the viewer's shell

    @property
    def summary(self) -> str:
        if self.lines:
            return f"{work.summary([self.lines])} uncommitted"
        return f"{count(self.commits, 'commit')} unmerged"

    @property
    def caution(self) -> str:
        if not (self.lines and (others := self.lines.entangled_with)):
            return ""
        return f"Some cannot be parted from the lines of {listing(map(shown, others))}, which `--with` takes too."

    def to_json(self) -> Json:
        lines = self.lines or Lines()
        return {
            "v": records.VERSION,
            "kind": "uncommitted" if self.lines else "unmerged",
            "agent": self.owner.name,
            "label": self.owner.label,
            "task": self.task,
            **lines_json(lines),
            "branch": self.branch,
            "commits": self.commits,
            "commands": dict(self.commands),
        }


def lines_json(lines: Lines) -> Json:
    return {
        **{key: getattr(lines, key) for key in ("worktree", "branch", "added", "deleted")},
        "paths": list(lines.paths),
        "entangled_with": [owners.name_of(each) for each in lines.entangled_with],
    }


def find(
    workspace: Workspace,
    viewer: Actor,
    found: Survey,
    has_ended: Callable[[Actor], bool],
    task_of: Callable[[Actor], str],
) -> list[Leftover]:
    """The latest first."""

    def every() -> Iterator[Leftover]:
        for lines in (each for each in found.lines if has_ended(each.owner)):
            commands = _run_in(workspace, lines.worktree, _for_lines(viewer, lines, has_ended))
            yield Leftover(lines.owner, task_of(lines.owner), lines.branch, lines.at, lines, 0, commands)
        for each in (each for each in found.unmerged if has_ended(each.maker)):
            commands = _run_in(workspace, workspace.repo.main_root(), _for_branch(each))
            yield Leftover(each.maker, task_of(each.maker), each.name, each.at, None, each.commits, commands)

    return sorted(every(), key=lambda each: -each.at)


def _for_lines(viewer: Actor, lines: Lines, has_ended: Callable[[Actor], bool]) -> dict[str, list[str]]:
    """An agent may not commit in another's place, nor undo what a live agent or the person has written."""
    name, others = owners.name_of(lines.owner), lines.entangled_with
    along = [word for other in others for word in ("--with", owners.name_of(other))]
    is_person = owners.is_person(viewer)
    commands = {
        "see": ["dibs", "diff", "--by", name, *along],
        # The message is not made from the task, since a commit may leave this machine.
        "commit": [
            "dibs",
            "commit",
            "--by" if is_person else "--with",
            name,
            *along,
            "-m",
            f"Work of {name}",
        ],
        "adopt": ["dibs", "adopt", name],
    }
    if is_person or all(each == NOBODY or (each != PERSON and has_ended(each)) for each in others):
        commands["undo"] = ["dibs", "undo", name, *along]
    return commands


def _for_branch(branch: Branch) -> dict[str, list[str]]:
    return {
        "see": ["git", "log", "--patch", f"HEAD..{branch.name}", "--"],
        "merge": ["dibs", "sync", "--merge", branch.name],
    }


def _run_in(workspace: Workspace, root: str, commands: Mapping[str, list[str]]) -> dict[str, str]:
    """Parentheses keep the shell where it is, so that one command can follow another."""
    if root == workspace.repo.root:
        return {verb: shlex.join(words) for verb, words in commands.items()}
    folder = shlex.quote(root.replace(os.sep, "/"))
    return {verb: f"(cd {folder} && {shlex.join(words)})" for verb, words in commands.items()}
