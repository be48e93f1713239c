"""What ended agents have left uncommitted, stashed or unmerged, with the commands that deal with it."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from dibs.agents.identity import Actor
from dibs.fleet import work
from dibs.fleet.branch_list import BranchSummary
from dibs.fleet.unmerged import UnmergedBranch
from dibs.fleet.work import AgentStash, Lines, Survey
from dibs.ownlines import owners
from dibs.store import records
from dibs.store.records import Json
from dibs.text import count, listing, shell_word
from dibs.worklog.storage.revisions import NOBODY, PERSON, shown
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Leftover:
    """Uncommitted ``lines``, unmerged ``commits`` on a branch, or with neither a stash."""

    owner: Actor
    task: str
    branch: str
    at: float
    lines: Lines | None = None
    commits: int = 0
    commands: Mapping[str, str] = field(default_factory=dict)  # by what each does; for the viewer's shell
    is_pushed: bool = False

    @property
    def kind(self) -> str:
        return "uncommitted" if self.lines else "unmerged" if self.commits else "stashed"

    @property
    def summary(self) -> str:
        if self.lines:
            return f"{work.summary([self.lines])} uncommitted"
        if not self.commits:
            return "a stash"
        return f"{count(self.commits, 'commit')} {'pushed but ' if self.is_pushed else ''}unmerged"

    @property
    def caution(self) -> str:
        if not (self.lines and (others := self.lines.entangled_with)):
            return ""
        return (
            f"Some cannot be parted from the lines of {listing(map(shown, others))}, "
            "so `--with` takes all of theirs in these files too."
        )

    def to_json(self) -> Json:
        lines = self.lines or Lines()
        return {
            "v": records.VERSION,
            "kind": self.kind,
            "agent": self.owner.name,
            "label": self.owner.label,
            "task": self.task,
            **lines_json(lines),
            "branch": self.branch,
            "commits": self.commits,
            "pushed": self.is_pushed,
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
            has_own = any(
                each.owner.key == viewer.key and each.worktree == lines.worktree for each in found.lines
            )
            commands = _for_lines(workspace, viewer, lines, has_ended, viewer_has_lines=has_own)
            if found.branch_named(lines.branch) and not owners.is_person(viewer):
                del commands["commit"]  # it would go to the viewer's branch
                commands["adopt"] += f" && {_switch(workspace, lines.branch, lines.worktree)}"
            yield Leftover(lines.owner, task_of(lines.owner), lines.branch, lines.at, lines, 0, commands)
        for each in (each for each in found.unmerged if has_ended(each.maker)):
            own = found.branch_named(each.name)
            commands = _for_own_branch(workspace, own) if own else _for_branch(workspace, each)
            is_pushed = each.is_pushed and not (own and own.unpushed.commits)
            task = task_of(each.maker)
            yield Leftover(each.maker, task, each.name, each.at, None, each.commits, commands, is_pushed)
        for stash in (each for each in found.stashes if has_ended(each.owner)):
            commands = _for_stash(workspace, stash)
            yield Leftover(stash.owner, task_of(stash.owner), stash.branch, stash.at, commands=commands)

    return sorted(every(), key=lambda each: -each.at)


def _for_lines(
    workspace: Workspace,
    viewer: Actor,
    lines: Lines,
    has_ended: Callable[[Actor], bool],
    *,
    viewer_has_lines: bool,
) -> dict[str, str]:
    """An agent may not commit in another's place, nor undo what a live agent or the person has written."""
    name, others, is_person = owners.name_of(lines.owner), lines.entangled_with, owners.is_person(viewer)
    along = [word for other in others for word in ("--with", owners.name_of(other))]

    def line(*words: str, takes_more: bool) -> str:
        """A command that takes others' lines too names the files, to leave their work elsewhere alone."""
        paths = ["--", *lines.paths] if takes_more else []
        here = workspace.cwd if paths else workspace.repo.root
        return " ".join(map(shell_word, ["dibs", *words, *_going_to(lines.worktree, here), *paths]))

    # The message is not made from the task, since a commit may leave this machine.
    commit = ("commit", "--by" if is_person else "--with", name, *along, "-m", f"Work of {name}")
    commands = {
        "see": line("diff", "--by", name, *along, takes_more=bool(others)),
        "commit": line(*commit, takes_more=bool(others) or (viewer_has_lines and not is_person)),
        "adopt": line("adopt", name, takes_more=False),
    }
    if is_person or all(each == NOBODY or (each != PERSON and has_ended(each)) for each in others):
        commands["undo"] = line("undo", name, *along, takes_more=bool(others))
    return commands


def _for_branch(workspace: Workspace, branch: UnmergedBranch) -> dict[str, str]:
    """A branch that is pushed gets merged by its review, and not from here."""
    there = _going_to(workspace.repo.main_root(), workspace.repo.root)
    commands = {"see": shlex.join(["git", *there, "log", "--patch", f"HEAD..{branch.name}", "--"])}
    if not branch.is_pushed:
        commands["merge"] = shlex.join(["dibs", "sync", "--merge", branch.name, *there])
    return commands


def _for_own_branch(workspace: Workspace, branch: BranchSummary) -> dict[str, str]:
    """The commands to offer for an ended agent's branch. Merging it here is offered only if there is no remote."""
    there = _going_to(branch.worktree, workspace.repo.root)
    commands = {"see": shlex.join(["dibs", "diff", "--branch", branch.name, *there])}
    remote, _, name = branch.remote.partition("/")
    if not remote:
        commands["merge"] = shlex.join(["dibs", "sync", "--merge", branch.name, *there])
    elif not branch.is_published:
        commands["push"] = shlex.join(["git", *there, "push", "-u", remote, f"{branch.name}:{name}"])
    commands["resume"] = _switch(workspace, branch.name, branch.worktree)
    if branch.applied:
        commands["shelve"] = shlex.join(["dibs", "shelve", branch.name, *there])
    return commands


def _switch(workspace: Workspace, branch: str, worktree: str) -> str:
    return shlex.join(["dibs", "switch", branch, *_going_to(worktree, workspace.repo.root)])


def _for_stash(workspace: Workspace, stash: AgentStash) -> dict[str, str]:
    there = _going_to(stash.worktree, workspace.repo.root)
    return {
        "see": f"git stash show --patch {stash.commit}",  # a short id may be all digits, and read as a position
        "apply": shlex.join(["git", *there, "stash", "pop", stash.name]),
    }


def _going_to(folder: str, here: str) -> list[str]:
    return [] if folder == here else ["-C", folder.replace(os.sep, "/")]
