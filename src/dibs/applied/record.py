"""What is written down about a checkout's branches. Reading it starts no git, so hooks may."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from dibs.agents.identity import Actor, is_parent, owns
from dibs.git.blobs import Blob
from dibs.names import fingerprint
from dibs.store import Snapshot, records
from dibs.system import files
from dibs.workspace import Workspace

_KIND = "applied"  # in the local store, which never drops it for its age


@dataclass(frozen=True)
class ChangedBlob:
    """What two versions of the repository hold for one path."""

    path: str = ""
    old: Blob = Blob()
    new: Blob = Blob()


@dataclass(frozen=True)
class Branch:
    """An ordinary git branch that someone has worked for in this checkout."""

    name: str = ""
    tip: str = ""  # where git has it; empty once it has been deleted
    base: str = ""  # the commit above which its changes begin
    held: str = ""  # the commit up to which the files hold those changes; empty while it is shelved
    parent: str = ""  # the branch that it is stacked on
    has_commits: bool = False  # so a branch that HEAD contains is merged, and not just new
    owners: tuple[Actor, ...] = ()  # those who have worked for it, the latest last
    changes: tuple[ChangedBlob, ...] = ()  # from ``base`` to ``held``

    @property
    def is_applied(self) -> bool:
        return bool(self.held and self.tip)

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    def owned_by(self, actor: Actor) -> "Branch":
        others = (each for each in self.owners if each.key != actor.key)
        return replace(self, owners=(*others, replace(actor, process="")))


@dataclass(frozen=True)
class Choice:
    """The branch that an actor has last named; empty for HEAD's."""

    actor: Actor = Actor()
    branch: str = ""


@dataclass(frozen=True)
class Applied:
    """One checkout's branches."""

    head: str = ""  # the commit that they lie on
    branches: tuple[Branch, ...] = ()  # shelved and deleted ones too
    choices: tuple[Choice, ...] = ()
    versions: tuple[ChangedBlob, ...] = ()  # for each file that a branch changes: HEAD's, and the applied one
    serial: int = 0  # how often the record has been written, by which a job knows that its plan still holds

    @cached_property
    def files(self) -> Mapping[str, Blob]:
        """The applied version of each file that an applied branch changes."""
        return {each.path: each.new for each in self.versions}

    def named(self, name: str) -> Branch | None:
        return next((each for each in self.branches if each.name == name), None)

    def branch_of(self, actor: Actor) -> str:
        """The branch that the actor works for; empty for HEAD's. A subagent starts on its parent's."""
        latest = self.choices[::-1]
        own = (each for each in latest if each.actor.key == actor.key)
        inherited = (each for each in latest if is_parent(each.actor, actor))
        by_name = (each for each in latest if actor.named and each.actor.named and owns(actor, each.actor))
        return next((each.branch for some in (own, inherited, by_name) for each in some), "")

    def changing(self, path: str) -> list[Branch]:
        """The applied branches that change a file."""
        applied = (each for each in self.branches if each.is_applied)
        return [branch for branch in applied if any(each.path == path for each in branch.changes)]

    def holding_work_of(self, author: Actor, path: str) -> str:
        """An applied branch that changes the file, and that this author or its parent has worked for."""
        owned = (
            branch
            for branch in self.changing(path)
            if any(each.key == author.key or is_parent(each, author) for each in branch.owners)
        )
        return next((each.name for each in owned), "")

    def stack_of(self, name: str) -> list[Branch]:
        """A branch and those beneath it, the lowest first."""
        stack: list[Branch] = []
        while (branch := self.named(name)) and branch not in stack:
            stack, name = [branch, *stack], branch.parent
        return stack

    def with_branches(self, changed: Iterable[Branch]) -> "Applied":
        by_name = {each.name: each for each in (*self.branches, *changed)}
        return replace(self, branches=tuple(by_name.values()))

    def with_choice(self, actor: Actor, name: str) -> "Applied":
        others = (each for each in self.choices if each.actor.key != actor.key)
        chosen = replace(self, choices=(*others, Choice(replace(actor, process=""), name)))
        return chosen.with_branches(each.owned_by(actor) for each in self.branches if each.name == name)

    def without(self, name: str) -> "Applied":
        """Its workers go back to HEAD's branch, and the branches that were stacked on it move down."""
        below = (self.named(name) or Branch()).parent
        staying = (each for each in self.branches if each.name != name)
        return replace(
            self,
            branches=tuple(replace(each, parent=below) if each.parent == name else each for each in staying),
            choices=tuple(replace(each, branch="") if each.branch == name else each for each in self.choices),
        )


def file_of(workspace: Workspace) -> str:
    return workspace.local.file(_KIND, fingerprint(workspace.repo.name.partition("/")[2]))


def read(workspace: Workspace) -> Applied | None:
    """As the last dibs command left it. ``state.load`` also follows what git has done since."""
    return records.load(Applied, records.read(file_of(workspace)))


def in_view(view: Snapshot, checkout: str) -> Applied:
    """Like ``read``. ``checkout`` is git's name for a linked worktree, and empty for the main one."""
    return records.load(Applied, view.get(_KIND, fingerprint(checkout))) or Applied()


def is_latest(workspace: Workspace, applied: Applied) -> bool:
    return (read(workspace) or Applied()).serial == applied.serial


def write(workspace: Workspace, applied: Applied) -> None:
    """Only the writer calls this, so that the record changes along with the files and the refs."""
    files.write_record(file_of(workspace), records.dump(replace(applied, serial=applied.serial + 1)))
