"""The branch that someone's own lines are for, and the commit that they would follow."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Applied, Branch
from dibs.errors import DibsError
from dibs.git.ancestry import commit_of
from dibs.git.repo import Repo
from dibs.git.run import git, try_git
from dibs.ownlines.branch import starting
from dibs.text import printable, shell_word
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Destination:
    tip: str  # empty on an unborn branch
    name: str = ""  # empty for HEAD's branch
    is_new: bool = False  # git has no such branch yet
    note: str = ""  # what a new one leaves out


def of_actor(workspace: Workspace, applied: Applied, actor: Actor) -> Destination:
    """The branch that the actor works for."""
    if not (name := state.branch_of(workspace, applied, actor)):
        return Destination(applied.head)
    if tip := (applied.named(name) or Branch()).tip:
        return Destination(tip, name)
    raise DibsError(
        f"{actor.shown} works for {printable(name)}, which has been deleted. If it was merged, run `dibs sync`. "
        f"Otherwise choose a branch, with `dibs switch -c NAME` or `dibs switch {head_name(workspace.repo)}`"
    )


def named(workspace: Workspace, applied: Applied, actor: Actor, name: str) -> Destination:
    """A branch that is new starts as the actor's would."""
    repo = workspace.repo
    if name == repo.branch() != "HEAD":
        return Destination(applied.head)
    check_name(repo, name)
    if tip := commit_of(repo.root, f"refs/heads/{name}"):
        return Destination(tip, name)
    start = starting.point_for(workspace, applied.head, actor)
    return Destination(start.commit, name, is_new=True, note=start.describe(name))


def check_name(repo: Repo, name: str) -> None:
    if (
        name.startswith("-")
        or name == "HEAD"
        or try_git(repo.root, "check-ref-format", f"refs/heads/{name}") is None
    ):
        raise DibsError(f"{name[:200]!r} is not a name that git allows for a branch; choose another")


def require_not_checked_out(repo: Repo, name: str) -> None:
    if there := next((each for each in repo.other_checkouts() if each.branch() == name), None):
        raise DibsError(
            f"{printable(name)} is checked out in {there.root}; work there, or choose another branch"
        )


def head_name(repo: Repo) -> str:
    """What to type for HEAD's branch."""
    return shell_word(repo.branch())


@contextmanager
def created_if_new(repo: Repo, destination: Destination) -> Iterator[None]:
    """The branch is made before the commit, so that hooks see its name, and is removed if the commit fails."""
    ref, is_made = f"refs/heads/{destination.name}", destination.is_new and bool(destination.tip)
    if is_made:
        git(repo.root, "update-ref", "-m", "branch: Created from HEAD", ref, destination.tip, "")
    try:
        yield
    except BaseException:
        if is_made:
            try_git(repo.root, "update-ref", "-d", ref, destination.tip)
        raise
